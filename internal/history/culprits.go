package history

import (
	"context"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
)

// addHitches gives runs what it takes to tell a new culprit.
func (s *Service) addHitches(ctx context.Context, runs []*judge.Run) error {
	scoped, err := s.opts.Store.ScopedRuns(ctx, idsOf(runs))
	if err != nil {
		return err
	}
	for _, run := range runs {
		run.Scoped = slices.Contains(scoped, run.Record.ID)
	}
	return s.addHitchesIfScoped(ctx, runs)
}

// addHitchesIfScoped reads nothing where no run has scopes, as there is then no culprit to tell.
func (s *Service) addHitchesIfScoped(ctx context.Context, runs []*judge.Run) error {
	if !slices.ContainsFunc(runs, func(run *judge.Run) bool { return run.Scoped }) {
		return nil
	}
	findings, err := s.opts.Store.Findings(ctx, model.FindingFilter{Run: idsOf(runs), Rule: []string{model.RuleHitch}})
	byRun := map[string][]analysis.Finding{}
	for _, f := range findings {
		byRun[f.Run] = append(byRun[f.Run], f.Finding)
	}
	for _, run := range runs {
		run.Hitches = byRun[run.Record.ID]
	}
	return err
}
