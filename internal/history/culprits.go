package history

import (
	"context"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
)

// addHitches gives runs what it takes to tell a new culprit. Where none has scopes there is nothing to tell.
func (s *Service) addHitches(ctx context.Context, runs []*judge.Run) error {
	scoped, err := s.opts.Store.ScopedRuns(ctx, idsOf(runs))
	if err != nil || len(scoped) == 0 {
		return err
	}
	findings, err := s.opts.Store.Findings(ctx, model.FindingFilter{Run: idsOf(runs), Rule: []string{model.RuleHitch}})
	byRun := map[string][]analysis.Finding{}
	for _, f := range findings {
		byRun[f.Run] = append(byRun[f.Run], f.Finding)
	}
	for _, run := range runs {
		run.Scoped, run.Hitches = slices.Contains(scoped, run.Record.ID), byRun[run.Record.ID]
	}
	return err
}
