package main

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/telemd/telemd/internal/dev/benchrig"
)

// measureBuilds opens the Builds page, with no branch chosen.
func measureBuilds(ctx context.Context, b bench, runs int) ([]figure, error) {
	s, err := b.startStudio(ctx, runs)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	if err := s.Settle(ctx); err != nil {
		return nil, err
	}
	figures, err := firstAndAgain(s.Daemon, "/builds", func() error {
		page, err := benchrig.Call(ctx, http.MethodGet, s.URL()+"/builds?game="+studioGame, nil)
		if err == nil && !strings.Contains(page, `class="trend`) {
			err = errors.New("the page has no trend")
		}
		return err
	})
	return append(figures, figure{"listed", float64(mainSeries + releaseSeries + s.pulls), "series"}), err
}
