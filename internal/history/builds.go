package history

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

const (
	// A branch's first round judges about firstJudgements builds times series, so that a new
	// build's verdict is soon stored. Each later round judges laterBuilds.
	firstJudgements = 12
	laterBuilds     = judge.Window / 2
)

// verdicts is a branch's share of a round.
type verdicts struct {
	*branch
	records []store.BuildRecord
	checks  []*judge.BuildCheck
	// removed are the builds that have no runs left.
	removed []store.BuildRecord
	later   map[string]bool
}

// judgeBuilds stores new verdicts for the newest of each branch's builds that are due one.
func (s *Service) judgeBuilds(ctx context.Context, branches []*branch) error {
	stored, err := s.opts.Store.BranchBuilds(ctx, keysOf(branches), 2*judgedBuilds)
	if err != nil {
		return err
	}
	settings, err := s.settings()
	if err != nil {
		return err
	}
	var shares []verdicts
	var needed []*judge.Run
	for _, b := range branches {
		share := b.share(stored[b.BranchKey], settings)
		for _, l := range b.histories {
			needed = append(needed, share.reads(l)...)
		}
		shares = append(shares, share)
	}
	if err := s.readAhead(ctx, needed); err != nil {
		return err
	}
	var writes []store.BuildRecord
	for _, share := range shares {
		if err := s.judge(ctx, share); err != nil {
			return err
		}
		writes = append(append(writes, share.records...), share.removed...)
	}
	if err := s.opts.Store.PutBuilds(ctx, writes); err != nil {
		return err
	}
	for _, share := range shares {
		share.left = share.later
	}
	return nil
}

// share chooses what to judge in this round. The newest go first, which also means that a
// change is marked as dealt with only after the builds that follow it are.
func (b *branch) share(stored []store.BuildRecord, settings string) verdicts {
	due, removed := b.due(stored, settings)
	most := laterBuilds
	if b.fresh {
		most = max(firstJudgements/max(len(b.histories), 1), 1)
	}
	most = min(most, len(due))
	share := verdicts{branch: b, records: due[:most], later: map[string]bool{}}
	for _, record := range due[most:] {
		share.later[record.Build.Build] = true
	}
	if len(share.later) == 0 {
		share.removed = removed
	}
	for _, record := range share.records {
		share.checks = append(share.checks, judge.NewBuildCheck(b.gate, b.histories, record.BuildRef))
	}
	return share
}

// due lists, newest first, the builds whose runs, triage or config changed, those that have such a
// build in their history, and those that were left. After a branch's first round, only those count.
func (b *branch) due(stored []store.BuildRecord, settings string) (due, removed []store.BuildRecord) {
	builds := judge.BuildsOf(b.histories)
	truncated := len(builds) > judgedBuilds
	builds = builds[max(len(builds)-judgedBuilds, 0):]

	records, stale := make([]store.BuildRecord, len(builds)), make([]bool, len(builds))
	markStale := func(ref model.BuildRef) {
		from, _ := slices.BinarySearchFunc(builds, ref, model.CompareBuilds)
		for i := from; i < min(from+judge.Window, len(builds)); i++ {
			stale[i] = true
		}
	}
	for i, ref := range builds {
		inputs := settings
		if i == len(builds)-1 && len(b.gate.Expected) > 0 {
			// Marking a problem as expected can clear a new rule. Older builds keep the verdict of their day.
			inputs += fmt.Sprint(slices.Sorted(maps.Keys(b.gate.Expected)))
		}
		records[i] = b.buildRecord(ref, inputs)
		if !slices.ContainsFunc(stored, func(r store.BuildRecord) bool { return r.Evidence == records[i].Evidence }) {
			markStale(ref)
		}
	}
	for _, old := range stored {
		if truncated && model.CompareBuilds(old.BuildRef, builds[0]) < 0 {
			continue
		}
		i := slices.IndexFunc(builds, func(ref model.BuildRef) bool { return ref.Build == old.Build.Build })
		if i < 0 || !builds[i].Time.Equal(old.Time) {
			markStale(old.BuildRef)
		}
		old.Runs = 0
		if i < 0 {
			removed = append(removed, old)
		}
	}
	for i, record := range slices.Backward(records) {
		if b.fresh && stale[i] || b.left[record.Build.Build] {
			due = append(due, record)
		}
	}
	return due, removed
}

// buildRecord is a build's row, without its verdict.
func (b *branch) buildRecord(ref model.BuildRef, settings string) store.BuildRecord {
	var runs []*judge.Run
	for _, l := range b.histories {
		if n := l.Find(ref.Build); n != nil {
			runs = append(runs, n.Runs...)
		}
	}
	parts := []string{evidenceOf(runs), settings}
	for _, r := range b.gate.Stored {
		if b.gate.Expected[r.Shift.Finding] && !r.Shift.FirstBad.Time.After(ref.Time) {
			parts = append(parts, r.Shift.Finding)
		}
	}
	for _, r := range b.gate.Retired {
		if r.Zone != "" || !r.Through.After(ref.Time) {
			parts = append(parts, fmt.Sprint(r.Series, r.Zone, r.Through.UnixMilli()))
		}
	}
	return store.BuildRecord{Build: model.Build{BuildRef: ref, Game: b.Game, Branch: b.Branch, Runs: len(runs)}, Evidence: digest.Of(parts...)}
}

// reads lists the runs of a series that any of the checks will need.
func (v verdicts) reads(l *judge.SeriesHistory) (runs []*judge.Run) {
	wanted := map[*judge.Run]bool{}
	for _, t := range v.checks {
		for _, run := range t.Reads(l) {
			if !wanted[run] {
				runs, wanted[run] = append(runs, run), true
			}
		}
	}
	return runs
}

// judge fills in the records' verdicts.
func (s *Service) judge(ctx context.Context, share verdicts) error {
	for _, l := range share.histories {
		err := s.withEvidence(ctx, share.reads(l), func() {
			for _, t := range share.checks {
				t.JudgeSeries(l)
			}
		})
		if err != nil {
			return err
		}
	}
	for i, t := range share.checks {
		v, record := t.Finish(), &share.records[i]
		record.Verdict, record.Headline, record.Deck, record.Regressions = v.Verdict, v.Headline, judge.DeckOf(v), len(v.Regressions)
	}
	return nil
}
