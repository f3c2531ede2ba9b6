package main

import (
	"context"
	"fmt"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
)

// measureGate judges main's newest build, and a pull request against main.
func measureGate(ctx context.Context, b bench, runs int) ([]figure, error) {
	s, err := b.startStudio(ctx, runs)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	if err := s.Settle(ctx); err != nil {
		return nil, err
	}
	gate := func(request api.GateRequest, series int) error {
		verdict, err := client.Get[api.Verdict](ctx, s.Client, "/gate", request)
		if err == nil && len(verdict.Series) != series {
			err = fmt.Errorf("%d series were judged: %s", len(verdict.Series), verdict.Headline)
		}
		return err
	}
	figures, err := firstAndAgain(s.Daemon, "main, 8 series", func() error {
		return gate(api.GateRequest{Game: studioGame, Build: nightName(s.nights - 1)}, mainSeries)
	})
	if err != nil {
		return nil, err
	}
	pull, err := s.Cost(func() error {
		return gate(api.GateRequest{Game: studioGame, Build: fmt.Sprint("pr-", s.pulls-1, "-0"), Against: "main"}, 1)
	})
	return append(figures, cpu("a pull request against main", pull)), err
}
