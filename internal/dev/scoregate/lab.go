package main

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math/rand/v2"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/bench"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

const (
	// lapSeconds takes a run through all four zones of the dungeon.
	lapSeconds    = 48
	runsPerNight  = 3
	historyNights = 20
)

type settings = map[string]string

// game is a version of the simulated game on a device.
type game struct {
	device string
	set    settings
	// tour plays it room by room, and reads it back from a folder of CSV files.
	tour bool
}

func (g game) with(changes settings) game {
	set := settings{}
	maps.Copy(set, g.set)
	maps.Copy(set, changes)
	g.set = set
	return g
}

// night is the runs of one build.
type night []analysis.Summary

// lab plays each night of each game once, and lends it to many trials.
type lab struct {
	ctx     context.Context
	seed    uint64
	trials  int
	seconds float64
	played  map[string]night
	err     error
	// details, if set, is told of single verdicts.
	details io.Writer
}

func newLab(ctx context.Context, seed uint64, trials int, seconds float64) *lab {
	return &lab{ctx: ctx, seed: seed, trials: trials, seconds: seconds, played: map[string]night{}}
}

func (l *lab) trace(format string, args ...any) {
	if l.details != nil {
		_, _ = fmt.Fprintf(l.details, format+"\n", args...)
	}
}

// night returns some runs of one of a game's builds.
func (l *lab) night(g game, build, runs int) night {
	key := fmt.Sprint(g, build)
	for len(l.played[key]) < runs {
		hash := fnv.New64a()
		_, _ = fmt.Fprint(hash, l.seed, key, " run ", len(l.played[key]))
		opts := sim.Options{
			Scenario: "dungeon", Device: g.device, Seconds: l.seconds, Seed: hash.Sum64(),
			Set: game{set: settings{"noise.run": "0.01", "noise.wild_chance": "0.05", "noise.wild_slowdown": "0.2"}}.with(g.set).set,
			// The name of a build decides the noise that its runs share.
			Run: telemetry.Run{Build: fmt.Sprint(l.seed, key), Machine: "bench"},
		}
		summary, err := play(l.ctx, opts, g.tour)
		l.played[key], l.err = append(l.played[key], summary), cmp.Or(l.err, err)
	}
	return l.played[key][:runs]
}

func play(ctx context.Context, opts sim.Options, tour bool) (analysis.Summary, error) {
	if tour {
		opts.Tour, opts.Seconds = true, opts.Seconds/8
	}
	r, err := bench.Record(ctx, opts)
	if tour && err == nil {
		*r, err = throughFolder(ctx, r)
	}
	return r.Summarize(analysis.SummaryOptions{}), err
}

// past draws a history from the first builds of a game, leaving one of them out.
func (l *lab) past(random *rand.Rand, g game, nights, runs, except int) []night {
	var past []night
	for _, build := range random.Perm(max(l.trials, 2*nights)) {
		if build != except && len(past) < nights {
			past = append(past, l.night(g, build, runs))
		}
	}
	return past
}

func (l *lab) random(trial int) *rand.Rand { return rand.New(rand.NewPCG(l.seed, uint64(trial))) }

func buildName(night int) string { return fmt.Sprintf("n%02d", night+1) }

// label makes a series of some nights.
func label(g game, config string, nights []night) []judge.Run {
	var runs []judge.Run
	for n, summaries := range nights {
		for i, summary := range summaries {
			runs = append(runs, judge.Run{Summary: summary, Record: model.Run{State: model.RunEnded, Run: telemetry.Run{
				ID: fmt.Sprintf("%s-%d-%d", config, n, i), Game: "sim", Kind: telemetry.KindNightly, Device: g.device, Config: config,
				Build: buildName(n), BuildTime: time.Unix(1.8e9, 0).AddDate(0, 0, n),
			}}})
		}
	}
	return runs
}

// verdictOn is the gate's verdict on the last of some nights.
func verdictOn(g game, nights []night) api.Verdict {
	return judge.Gate(label(g, "default", nights), buildName(len(nights)-1))
}
