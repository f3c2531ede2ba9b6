package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/model"
)

// measureRetire retires a pull request's branch, and counts until its regression is closed and the daemon is at rest.
func measureRetire(ctx context.Context, b bench, runs int) ([]figure, error) {
	s, err := b.startStudio(ctx, runs)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	const restSeconds = 4
	if err := s.Settle(ctx); err != nil {
		return nil, err
	}
	rest, err := s.Cost(func() error { return wait.For(ctx, restSeconds*time.Second) })
	if err != nil {
		return nil, err
	}
	spent, err := s.Cost(func() error { return s.retire(ctx, false, analysis.StateClosed) })
	if err != nil {
		return nil, err
	}
	return []figure{cpu("one branch, until at rest", spent), cpu("a second at rest", rest/restSeconds)}, s.retire(ctx, true, analysis.StateOpen)
}

func (s *studio) retire(ctx context.Context, undo bool, state string) error {
	if _, err := client.Post[[]api.SeriesStatus](ctx, s.Client, "/series/retire", api.Retirement{Game: studioGame, Branch: "pr-0", Undo: undo}); err != nil {
		return err
	}
	err := benchrig.WaitFor(ctx, func() (bool, error) {
		found, err := s.Findings(ctx, model.FindingFilter{Build: []string{"pr-0-5"}, Rule: []string{model.RuleRegression}})
		if err == nil && len(found) == 0 {
			err = errors.New("the planted regression was not found")
		}
		return slices.ContainsFunc(found, func(f model.Finding) bool { return f.State == state }), err
	})
	if err != nil {
		return err
	}
	return s.Settle(ctx)
}
