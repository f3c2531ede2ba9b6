package runs

import (
	"cmp"
	"context"
	"net/http"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// command is a change to a run that only its owner may make.
type command struct {
	Op   string      `json:"op"`
	Run  string      `json:"run"`
	Edit api.RunEdit `json:"edit,omitzero"`
}

const (
	opEdit    = "edit"
	opAnalyse = "analyse"
	opExpire  = "expire"
	opDelete  = "delete"
)

func (m *Manager) execute(ctx context.Context, c command) error {
	defer m.wakeAnalysis()
	var r *run
	err := m.withLock(ctx, func() error {
		if err := m.loadStored(ctx, []string{c.Run}); err != nil {
			return err
		}
		r = m.runs[c.Run]
		if r == nil {
			return model.NotFound("there is no run %.80q", c.Run)
		}
		if !m.owns(r) {
			return api.Errorf(http.StatusServiceUnavailable, "run %s is being deleted, or passing to another daemon; try again in a moment", c.Run)
		}
		if err := m.apply(r, c); err != nil {
			return err
		}
		return m.save(ctx, m.opts.Now(), saveFirst)
	})
	if err != nil || c.Op != opDelete {
		return err
	}
	return m.delete(ctx, r)
}

func (m *Manager) apply(r *run, c command) error {
	out := &r.record.Run
	switch c.Op {
	case opEdit:
		return r.edit(c.Edit)
	case opAnalyse:
		if out.Expired {
			return api.Errorf(http.StatusConflict, "the frames of run %s have expired, so it cannot be analysed again", c.Run)
		}
		r.Settled = r.Settled || !r.live()
		r.reopen()
		r.needReplay()
	case opExpire:
		// It may have been pinned, or revived, since it was chosen.
		if !out.Pinned && !r.live() {
			out.Expired, r.unsaved = true, saveFirst
			m.opts.Quota.forget(out.Run)
		}
	case opDelete:
		r.deleting = true
	default:
		return model.Invalid("unknown command %.40q; are all daemons the same version?", c.Op)
	}
	return nil
}

func (r *run) edit(edit api.RunEdit) error {
	out := &r.record.Run
	if edit.Pinned != nil && *edit.Pinned && out.Expired {
		return api.Errorf(http.StatusConflict, "the frames of run %s have already expired; its summary and findings are kept for good without a pin", out.ID)
	}
	moves := edit.Game != "" && edit.Game != out.Game
	if moves && out.Expired {
		return api.Errorf(http.StatusConflict, "the frames of run %s have expired, so its findings cannot be made anew for another game", out.ID)
	}
	if edit.Relabel != nil || moves {
		relabel := model.Overlay(r.Relabel, *cmp.Or(edit.Relabel, new(telemetry.Run)))
		if moves {
			first := map[string]string{model.LabelFirstGame: cmp.Or(out.Labels[model.LabelFirstGame], out.Game)}
			relabel = model.Overlay(relabel, telemetry.Run{Labels: first})
			relabel.Game = edit.Game
		}
		if err := model.Overlay(telemetry.Run{ID: out.ID, Game: cmp.Or(relabel.Game, out.Game)}, relabel).Validate(); err != nil {
			return model.Invalid("%v", err)
		}
		before := *out
		r.Relabel = relabel
		r.describe()
		if out.Expired {
			// With no frames to analyse again, its figures stand.
			out.State, out.FrameMS = before.State, before.FrameMS
		} else if r.live() && before.State != model.RunLive {
			r.Settled = true
		}
	}
	if edit.Pinned != nil {
		out.Pinned = *edit.Pinned
	}
	if edit.Excluded != nil {
		out.Excluded = *edit.Excluded
	}
	r.unsaved = saveFirst
	return nil
}

// delete works outside the lock, since it can take long. Meanwhile the run's batches are refused.
func (m *Manager) delete(ctx context.Context, r *run) error {
	err := m.reconcile(ctx, m.opts.Now(), map[string][]model.Finding{r.id(): nil})
	if err == nil {
		err = m.opts.Store.DeleteRun(ctx, r.id())
	}
	_ = m.withLock(context.WithoutCancel(ctx), func() error {
		m.opts.Quota.forget(r.record.Run.Run)
		r.deleting = false
		if err == nil || !r.live() {
			delete(m.runs, r.id())
		}
		return nil
	})
	return err
}
