package tune_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/tune"
	"github.com/telemd/telemd/telemetry"
)

// game is a made-up one whose only setting is a distance, on a made-up machine.
type game struct {
	distances []float64
	// cost is its true frame time, and asleep the true count of enemies asleep in view.
	cost, asleep func(distance float64) float64
	// noise and asleepNoise are spreads between runs, drift is added by each run, and slow is the share of runs that are a quarter slower.
	noise, asleepNoise, drift, slow float64
	// load is the spread of a slowdown that hits every system of a run alike.
	load float64
	// spells is the chance that a run begins or ends a spell in which the machine is five times as slow.
	spells float64
	// failure says how a run fails, or is nil if it does not.
	failure func(distance float64, repeat int) error
}

var distances = []float64{10, 20, 24, 26, 28, 30, 34, 40, 50, 60}

// crypt costs 2% more at 30 than at 28, which is the least distance that keeps everyone in view awake.
func crypt() game {
	return game{
		distances: distances,
		cost:      func(d float64) float64 { return 7.2 + d/10 },
		asleep:    func(d float64) float64 { return max(28-d, 0) },
	}
}

// onADesk gives a game the noise of a machine that somebody also works at.
func onADesk(g game) game {
	g.noise, g.drift, g.slow = 0.03, 0.002, 0.03
	return g
}

func (g game) options(t testing.TB, seed uint64, keep ...string) tune.Options {
	opts := tune.Options{Keys: []string{"d"}, Metric: command.Metric{Stat: telemetry.FrameStat}, Tolerance: 0.01, MaxRuns: tune.DefaultMaxRuns(len(g.distances))}
	for _, d := range g.distances {
		opts.Candidates = append(opts.Candidates, tune.Candidate{Name: fmt.Sprint("d=", d), Settings: map[string]string{"d": fmt.Sprint(d)}})
	}
	for _, text := range keep {
		limit, err := tune.ParseLimit(text, "")
		testenv.Check(t, err)
		opts.Limits = append(opts.Limits, limit)
	}
	random, played, inSpell := rand.New(rand.NewPCG(seed, 7)), 0, false
	opts.Play = func(_ context.Context, candidate, repeat int) (command.Result, error) {
		d := g.distances[candidate]
		if played++; g.failure != nil && g.failure(d, repeat) != nil {
			return command.Result{}, g.failure(d, repeat)
		}
		machine := math.Exp(g.load*math.Abs(random.NormFloat64()) + g.drift*float64(played))
		if random.Float64() < g.slow {
			machine *= 1.25
		}
		if inSpell = inSpell != (random.Float64() < g.spells); inSpell {
			machine *= 5
		}
		timed := func(ms float64) analysis.Distribution {
			return steady(ms * machine * math.Exp(g.noise*random.NormFloat64()))
		}
		zone := analysis.ZoneSummary{FrameMS: timed(g.cost(d)), Stats: []analysis.StatSummary{
			{StatInfo: telemetry.StatInfo{Name: "asleep", Unit: "count"}, Distribution: steady(g.asleep(d) * math.Exp(g.asleepNoise*random.NormFloat64()))},
			{StatInfo: telemetry.StatInfo{Name: "score", Better: telemetry.BetterHigher}, Distribution: steady(d)},
		}}
		for _, system := range []string{"cpu/audio", "cpu/particles", "cpu/physics"} {
			zone.Stats = append(zone.Stats, analysis.StatSummary{StatInfo: telemetry.StatInfo{Name: system, Unit: "ms", Parent: "game_ms"}, Distribution: timed(1)})
		}
		result := command.Result{Session: 1}
		result.Summary.Zones = []analysis.ZoneSummary{zone}
		return result, nil
	}
	return opts
}

func steady(value float64) analysis.Distribution {
	return analysis.Distribution{Count: 100, Mean: value, Min: value, P50: value, P95: value, P99: value, Max: value}
}

func search(t testing.TB, opts tune.Options) tune.Outcome {
	t.Helper()
	outcome, err := tune.Run(t.Context(), opts)
	testenv.Check(t, err)
	if len(outcome.Runs) > opts.MaxRuns {
		t.Fatalf("played %d runs of at most %d", len(outcome.Runs), opts.MaxRuns)
	}
	return outcome
}
