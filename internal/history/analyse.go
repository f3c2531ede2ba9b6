package history

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// judgedBuilds is how far back a branch's stored verdicts are kept up to date.
const judgedBuilds = 4 * judge.Window

// branch is one branch in a round of analysis.
type branch struct {
	*progress
	histories []*judge.SeriesHistory
	gate      judge.GateContext
	// fresh is false if an earlier round has begun on the same inputs.
	fresh bool
}

func keysOf(branches []*branch) []model.BranchKey {
	return lists.Map(branches, func(b *branch) model.BranchKey { return b.BranchKey })
}

// analyse brings some branches' findings up to date, and then their newest verdicts that are not.
// They share each query, since for a small branch the queries cost far more than the judging.
func (w *watcher) analyse(ctx context.Context, now time.Time, catalog *store.Catalog, round []*progress) error {
	branches := lists.Map(round, func(p *progress) *branch { return &branch{progress: p, fresh: p.begun != p.seen} })
	if err := catalog.Load(ctx, keysOf(branches)); err != nil {
		return err
	}
	for _, b := range branches {
		if b.fresh {
			// Half-done work must be taken up again, even if the inputs go back to what they were.
			b.begun, b.mark.Inputs = "", ""
		}
		if err := w.open(ctx, catalog, b); err != nil {
			return err
		}
	}
	if err := w.readShifts(ctx, branches); err != nil {
		return err
	}
	if err := w.findShifts(ctx, now, branches); err != nil {
		return err
	}
	if err := w.judgeBuilds(ctx, branches); err != nil {
		return err
	}
	marks := lists.Map(branches, func(b *branch) store.BranchMark {
		mark := store.BranchMark{BranchKey: b.BranchKey, Method: w.method}
		if len(b.left) == 0 {
			mark.Inputs = b.seen
		}
		return mark
	})
	if err := w.opts.Store.PutBranchMarks(ctx, marks); err != nil {
		return err
	}
	for i, b := range branches {
		b.begun, b.mark = b.seen, marks[i]
	}
	return nil
}

// open gives a branch its series, and what bears on them alone.
func (s *Service) open(ctx context.Context, catalog *store.Catalog, b *branch) (err error) {
	b.histories, err = historiesIn(ctx, catalog, store.HistoryFilter{Builds: judgedBuilds + judge.Window, Runs: model.RunFilter{
		Game: []string{b.Game}, Branch: []string{b.Branch}, Kind: []string{telemetry.KindNightly},
	}})
	b.gate = s.gateContext(catalog)
	b.gate.Retired = slices.DeleteFunc(slices.Clone(b.gate.Retired), func(r model.Retirement) bool {
		return !slices.ContainsFunc(b.histories, func(l *judge.SeriesHistory) bool { return l.Series.ID == r.Series })
	})
	return err
}

func (s *Service) readShifts(ctx context.Context, branches []*branch) error {
	stored, err := s.opts.Store.BranchShifts(ctx, keysOf(branches)...)
	for _, b := range branches {
		b.gate.Stored = stored[b.BranchKey]
	}
	return err
}

// evidenceOf changes when any of some runs does, other than by a live one's progress.
func evidenceOf(runs []*judge.Run) string {
	parts := make([]string, 0, 3*len(runs))
	for _, run := range runs {
		parts = append(parts, run.Record.ID, strconv.FormatInt(run.Record.BuildTime.UnixMilli(), 10))
		if run.Record.State != model.RunLive {
			parts = append(parts, strconv.FormatInt(run.Record.Updated.UnixMicro(), 10))
		}
	}
	return digest.Of(parts...)
}
