package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	// studioRuns make a year of two lasting branches, and 240 pull requests.
	studioRuns                = 18_000
	studioGame                = "keep"
	mainSeries, releaseSeries = 8, 2
	pullBuilds, runsANight    = 10, 3
)

// studio is a daemon over one game's nightly history. Its runs are written
// straight to the store, as records and summaries, since history reads nothing else.
type studio struct {
	*benchrig.Daemon
	db            *store.Store
	nights, pulls int
	random        *rand.Rand
	unsaved       []store.RunRecord
	summaries     map[string]analysis.Summary
}

// startStudio starts a daemon over a judged history of about that many runs, which the cases share.
func (b bench) startStudio(ctx context.Context, runs int) (*studio, error) {
	dir := filepath.Join(b.shared, fmt.Sprint("studio-", runs))
	s := &studio{nights: max(runs/50, 2), pulls: max(runs/75, 1), random: rand.New(rand.NewPCG(1, 2)), summaries: map[string]analysis.Summary{}}
	if _, err := os.Stat(dir); err != nil {
		if err := s.start(ctx, b.telemd, dir); err != nil {
			return nil, err
		}
		spent, err := s.Cost(func() error { return s.fill(ctx) })
		if s.stop(); err != nil {
			return nil, err
		}
		log.Printf("%d runs on %d branches were stored and judged in %.1f CPU seconds", runs, s.pulls+2, spent)
	}
	return s, s.start(ctx, b.telemd, dir)
}

func (s *studio) start(ctx context.Context, binary, dir string) (err error) {
	if s.Daemon, err = benchrig.StartDaemon(ctx, binary, dir); err != nil {
		return err
	}
	if s.db, err = store.Open(ctx, store.Options{DSN: s.DSN}); err != nil {
		s.Stop()
	}
	return err
}

func (s *studio) stop() {
	_ = s.db.Close()
	s.Stop()
}

func nightName(night int) string { return fmt.Sprint("n", night) }

// fill stores the history as if it had just been imported, so that no branch is idle.
// The second half of every tenth pull request is slower.
func (s *studio) fill(ctx context.Context) error {
	day := func(night int) time.Time { return time.Now().AddDate(0, 0, night-s.nights) }
	for night := range s.nights {
		s.play("main", nightName(night), day(night), mainSeries, madeup.Game{})
		s.play("release", fmt.Sprint("r", night), day(night), releaseSeries, madeup.Game{})
	}
	for pull := range s.pulls {
		for build := range pullBuilds {
			var game madeup.Game
			if pull%10 == 0 && build >= pullBuilds/2 {
				game.Add = map[string]float64{"gpu/Water": 3}
			}
			built := day(pull * s.nights / s.pulls).Add(time.Duration(build) * time.Hour)
			s.play(fmt.Sprint("pr-", pull), fmt.Sprint("pr-", pull, "-", build), built, 1, game)
		}
	}
	if err := s.save(ctx); err != nil {
		return err
	}
	// The daemon keeps the verdicts of a branch's newest 240 builds.
	want := uint64(2*min(s.nights, 240) + s.pulls*pullBuilds)
	err := benchrig.WaitFor(ctx, func() (bool, error) {
		judged, err := benchrig.QueryNumber(ctx, s.DSN, "SELECT count() FROM builds")
		return judged >= want, err
	})
	if err != nil {
		return err
	}
	return s.Settle(ctx)
}

// play makes up a build's runs: three zones and 15 stats each.
func (s *studio) play(branch, build string, built time.Time, series int, game madeup.Game) {
	now := time.Now()
	for i := range series * runsANight {
		summary := game.Run(s.random)
		run := model.Run{State: model.RunEnded, Frames: 4500, DurationS: 90, FrameMS: summary.Zones[0].FrameMS, Arrived: now, Updated: now, Run: telemetry.Run{
			ID: fmt.Sprintf("r-%016x", rand.Uint64()), Game: studioGame, Branch: branch, Build: build, BuildTime: built, Started: built,
			Kind: telemetry.KindNightly, Role: telemetry.RoleClient, Source: model.SourceSDK, TargetFPS: 30,
			Device: []string{"pc", "deck"}[i%series%2], Scenario: fmt.Sprint("tour-", i%series/2),
		}}
		s.unsaved, s.summaries[run.ID] = append(s.unsaved, store.RunRecord{Run: run, Ended: built, LastArrived: now, Version: 1}), summary
	}
}

func (s *studio) save(ctx context.Context) error {
	if err := s.db.PutSummaries(ctx, s.summaries); err != nil {
		return err
	}
	records := s.unsaved
	s.unsaved, s.summaries = nil, map[string]analysis.Summary{}
	return s.db.PutRuns(ctx, records)
}

// awaitVerdict returns once a build is listed with all its runs.
func awaitVerdict(ctx context.Context, d *benchrig.Daemon, game, build string, runs int) error {
	return benchrig.WaitFor(ctx, func() (bool, error) {
		builds, err := client.Get[[]model.Build](ctx, d.Client, "/builds", model.BuildFilter{Game: []string{game}, Build: []string{build}})
		return len(builds) == 1 && builds[0].Runs == runs, err
	})
}
