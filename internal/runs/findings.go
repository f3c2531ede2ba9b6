package runs

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// observe shows newly stored batches to their runs' rules, and stores the
// provisional findings that result.
func (m *Manager) observe(ctx context.Context, now time.Time, group []admitted) error {
	var changed []model.Finding
	for i, a := range group {
		r, b := a.run, a.arrival.Batch
		b.Run = r.record.Run.Run
		switch a.place {
		case disordered:
			r.needReplay()
		case extended:
			r.exact = false
		default:
		}
		r.guessReadings(b)
		if r.job != nil {
			r.job.hold(b)
		}
		if r.rules == nil && r.exact {
			r.rules = newObserver(b.Run, m.opts.Rules)
		}
		if r.rules == nil || !m.owns(r) {
			continue
		}
		// The record may have been saved ahead of this batch, and so without its frame times.
		if !r.complete() {
			r.unsaved = max(r.unsaved, saveLater)
		}
		err := guarded(func() error {
			r.rules.Observe(b)
			if i == len(group)-1 || group[i+1].run != r {
				found := r.rules.Changed()
				if err := checkEncodes(found); err != nil {
					return err
				}
				changed = append(changed, place(found, b.Run, now)...)
			}
			return nil
		})
		if err != nil {
			m.opts.Log.Error("the live rules failed", "run", r.id(), "error", err)
			r.rules, r.exact = nil, false
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return m.retry(ctx, func(ctx context.Context) error {
		// By the time of a retry, the run's next owner may have made its findings final.
		changed = slices.DeleteFunc(changed, func(f model.Finding) bool { return !m.owns(m.runs[f.Run]) })
		return m.opts.Store.PutFindings(ctx, changed)
	})
}

// bugError is a panic in analysis. Left alone, one odd run would bring the
// daemon down, and again after every restart.
type bugError struct {
	cause any
	stack []byte
}

func (e *bugError) Error() string { return fmt.Sprintf("%v\n%s", e.cause, e.stack) }

func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &bugError{cause: cause, stack: debug.Stack()}
		}
	}()
	return work()
}

// place puts findings on the wall clock.
func place(found []analysis.Finding, run telemetry.Run, now time.Time) []model.Finding {
	placed := make([]model.Finding, len(found))
	for i, f := range found {
		placed[i] = model.Finding{Finding: f, Time: model.WallTime(run.Started, f.StartMS), EndTime: model.WallTime(run.Started, f.EndMS), Updated: now}
	}
	return placed
}

// reconcile makes the stored findings of each run those given for it, and
// withdraws the rest. One that has not changed is left alone, so that nothing
// downstream hears of it again.
func (m *Manager) reconcile(ctx context.Context, now time.Time, byRun map[string][]model.Finding) error {
	if len(byRun) == 0 {
		return nil
	}
	var ids []string
	writes := map[string]model.Finding{}
	for id, findings := range byRun {
		ids = append(ids, id)
		for _, f := range findings {
			writes[f.ID] = f
		}
	}
	stored, err := m.opts.Store.Findings(ctx, model.FindingFilter{Run: ids})
	if err != nil {
		return err
	}
	for _, old := range stored {
		switch f, found := writes[old.ID]; {
		// A regression names a run, but comes from the history of builds.
		case !found && old.Rule != model.RuleRegression:
			old.State, old.Updated = analysis.StateWithdrawn, now
			writes[old.ID] = old
		case found && model.SameJSON(f.Finding, old.Finding) && f.Time.Sub(old.Time).Abs() < 2*time.Millisecond:
			delete(writes, old.ID)
		}
	}
	changed := make([]model.Finding, 0, len(writes))
	for _, f := range writes {
		changed = append(changed, f)
	}
	return m.opts.Store.PutFindings(ctx, changed)
}
