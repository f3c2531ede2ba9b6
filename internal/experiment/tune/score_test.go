package tune_test

import (
	"flag"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/telemd/telemd/internal/experiment/tune"
)

var (
	trials    = flag.Int("trials", 20, "searches for each case of TestScore")
	firstSeed = flag.Uint64("seed", 0, "the seed of TestScore's first search")
)

// TestScore searches made-up games whose answer is known. With -v it prints the table of docs/tuning.md.
func TestScore(t *testing.T) {
	const bound = 0.5
	with := func(change func(*game)) game {
		g := onADesk(crypt())
		change(&g)
		return g
	}
	for _, c := range []struct {
		name       string
		game       game
		leastRight float64
	}{
		{"cost rises, 2% a step near the answer", with(func(*game) {}), 0.9},
		{"the same, with load that slows runs by up to 3 times", with(func(g *game) { g.load = 0.5 }), 0.8},
		{"the same, with spells that slow runs 5 times", with(func(g *game) { g.spells = 0.1 }), 0.8},
		{"a valley, 2% and 4% below its neighbours", with(func(g *game) {
			g.cost = func(d float64) float64 { return 10 * (1 + 0.9*math.Pow(math.Log(d/40), 2)) }
		}), 0.8},
		{"one value is 10% off the trend", with(func(g *game) {
			g.cost = func(d float64) float64 { return crypt().cost(d) * map[bool]float64{true: 0.9, false: 1}[d == 34] }
		}), 0.7},
		{"no trend: costs jump about", with(func(g *game) {
			costs := []float64{10.5, 12, 9, 11, 10.9, 10.3, 12, 10, 11.4, 10.6}
			g.cost = func(d float64) float64 { return costs[slices.Index(distances, d)] }
		}), 0.7},
		{"the limit's figure varies by 30%", with(func(g *game) {
			g.asleepNoise, g.asleep = 0.3, func(d float64) float64 { return 0.35 * math.Exp((28-d)/3) }
		}), 0.7},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, least := c.game, math.Inf(1)
			for _, d := range g.distances {
				if g.asleep(d) <= bound {
					least = min(least, g.cost(d))
				}
			}
			var right, broken, runs, excess, evenRight float64
			isRight := func(d float64) bool { return g.asleep(d) <= bound && g.cost(d) <= 1.01*least }
			for seed := range uint64(*trials) {
				outcome := search(t, g.options(t, *firstSeed+seed, "asleep<=0.5"))
				d, _ := strconv.ParseFloat(outcome.Best["d"], 64)
				right, broken = right+count(isRight(d)), broken+count(g.asleep(d) > bound)
				runs, excess = runs+float64(len(outcome.Runs)), excess+max(g.cost(d)/least-1, 0)
				evenRight += count(isRight(g.distances[evenSplit(t, g.options(t, *firstSeed+seed), len(outcome.Runs), bound)]))
			}
			n := float64(*trials)
			t.Logf("right %.1f%%, breaks the limit %.1f%%, %.2f%% dearer on average, %.1f runs; as many runs split evenly: right %.1f%%",
				100*right/n, 100*broken/n, 100*excess/n, runs/n, 100*evenRight/n)
			if right < c.leastRight*n || broken > 0.04*n {
				t.Errorf("of %v searches, %v are right and %v break the limit", n, right, broken)
			}
		})
	}
}

func count(holds bool) float64 { return map[bool]float64{true: 1}[holds] }

// evenSplit is what one would do by hand: play every candidate in turn, at least so many runs in all, and take the lowest mean that keeps the limit.
func evenSplit(t *testing.T, opts tune.Options, runs int, bound float64) (best int) {
	rounds := (runs + len(opts.Candidates) - 1) / len(opts.Candidates)
	costs, asleep := make([]float64, len(opts.Candidates)), make([]float64, len(opts.Candidates))
	for round := range rounds {
		for i := range opts.Candidates {
			result, _ := opts.Play(t.Context(), i, round)
			zone := result.Summary.Zones[0]
			costs[i], asleep[i] = costs[i]+zone.FrameMS.Mean, asleep[i]+zone.Stats[0].Mean/float64(rounds)
		}
	}
	for i := range costs {
		if asleep[i] > bound {
			costs[i] = math.Inf(1)
		}
	}
	return slices.Index(costs, slices.Min(costs))
}
