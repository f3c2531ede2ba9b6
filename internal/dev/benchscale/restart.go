package main

import (
	"context"
	"fmt"
	"time"

	"github.com/telemd/telemd/internal/dev/madeup"
)

// measureRestart gives main a new build as soon as a restarted daemon is ready.
// Each figure counts from the start of the processes.
func measureRestart(ctx context.Context, b bench, runs int) ([]figure, error) {
	s, err := b.startStudio(ctx, runs)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	ready, build := s.CPUSeconds(), fmt.Sprint("new-", time.Now().Unix())
	s.play("main", build, time.Now(), mainSeries, madeup.Game{})
	if err := s.save(ctx); err != nil {
		return nil, err
	}
	if err := awaitVerdict(ctx, s.Daemon, studioGame, build, mainSeries*runsANight); err != nil {
		return nil, err
	}
	judged := s.CPUSeconds()
	err = s.Settle(ctx)
	return []figure{cpu("until ready", ready), cpu("until a new build's verdict", judged), cpu("until at rest", s.CPUSeconds())}, err
}
