package history

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

// judgeBuilds stores a new verdict for each build whose runs, triage or
// config changed, and for the builds that have it in their history.
func (s *Service) judgeBuilds(ctx context.Context, key branchKey, b judge.GateContext, histories []*judge.SeriesHistory) error {
	stored, err := s.opts.Store.Builds(ctx, model.BuildFilter{Game: []string{key.game}, Branch: []string{key.branch}, Limit: 2 * judgedBuilds})
	if err != nil {
		return err
	}
	settings, err := json.Marshal([]any{b.Config, b.Rules})
	if err != nil {
		return err
	}
	builds := judge.BuildsOf(histories)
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
		inputs := string(settings)
		if i == len(builds)-1 && len(b.Expected) > 0 {
			// Marking a problem as expected can clear a new rule. Older builds keep the verdict of their day.
			inputs += fmt.Sprint(slices.Sorted(maps.Keys(b.Expected)))
		}
		records[i] = buildRecord(b, key, histories, ref, inputs)
		if !slices.ContainsFunc(stored, func(r store.BuildRecord) bool { return r.Evidence == records[i].Evidence }) {
			markStale(ref)
		}
	}
	var writes []store.BuildRecord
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
			writes = append(writes, old)
		}
	}
	var due []store.BuildRecord
	for i, record := range slices.Backward(records) {
		if stale[i] {
			due = append(due, record)
		}
	}
	// Newest first, so that a change is marked as dealt with only after the builds that follow it are.
	for chunk := range slices.Chunk(due, judge.Window) {
		if err := s.judgeChunk(ctx, b, histories, chunk); err != nil {
			return err
		}
	}
	return s.opts.Store.PutBuilds(ctx, writes)
}

// buildRecord is a build's row, without its verdict.
func buildRecord(b judge.GateContext, key branchKey, histories []*judge.SeriesHistory, ref model.BuildRef, settings string) store.BuildRecord {
	var runs []*judge.Run
	for _, l := range histories {
		if n := l.Find(ref.Build); n != nil {
			runs = append(runs, n.Runs...)
		}
	}
	parts := []string{evidenceOf(runs), settings}
	for _, r := range b.Stored {
		if b.Expected[r.Shift.Finding] && r.Series.Branch == key.branch && !r.Shift.FirstBad.Time.After(ref.Time) {
			parts = append(parts, r.Shift.Finding)
		}
	}
	for _, r := range b.Retired {
		if r.Game == key.game && (r.Zone != "" || !r.Through.After(ref.Time)) {
			parts = append(parts, fmt.Sprint(r.Series, r.Zone, r.Through.UnixMilli()))
		}
	}
	return store.BuildRecord{Build: model.Build{BuildRef: ref, Game: key.game, Branch: key.branch, Runs: len(runs)}, Evidence: digest.Of(parts...)}
}

func (s *Service) judgeChunk(ctx context.Context, b judge.GateContext, histories []*judge.SeriesHistory, records []store.BuildRecord) error {
	checks := make([]*judge.BuildCheck, len(records))
	for i, record := range records {
		checks[i] = judge.NewBuildCheck(b, histories, record.BuildRef)
	}
	for _, l := range histories {
		var runs []*judge.Run
		wanted := map[*judge.Run]bool{}
		for _, t := range checks {
			for _, run := range t.Reads(l) {
				if !wanted[run] {
					runs, wanted[run] = append(runs, run), true
				}
			}
		}
		err := s.withSummaries(ctx, runs, func() {
			for _, t := range checks {
				t.JudgeSeries(l)
			}
		})
		if err != nil {
			return err
		}
	}
	for i, t := range checks {
		v := t.Finish()
		records[i].Verdict, records[i].Headline, records[i].Deck, records[i].Regressions = v.Verdict, v.Headline, judge.DeckOf(v), len(v.Regressions)
	}
	return s.opts.Store.PutBuilds(ctx, records)
}
