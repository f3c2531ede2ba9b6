package changepoint_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis/changepoint"
)

// dwell draws how many builds a series stays on a level.
type dwell func(*rand.Rand) int

func between(least, most int) dwell {
	return func(r *rand.Rand) int { return least + r.IntN(most-least+1) }
}

func averaging(mean float64) dwell {
	return func(r *rand.Rand) int { return 1 + int(r.ExpFloat64()*(mean-0.5)) }
}

// edit changes the value of build i.
type edit func(i int, value float64) float64

func scale(from, to int, factor float64) edit {
	return func(i int, value float64) float64 {
		if i >= from && i < to {
			return value * factor
		}
		return value
	}
}

func add(from int, amount float64) edit {
	return func(i int, value float64) float64 {
		if i >= from {
			return value + amount
		}
		return value
	}
}

func trend(slope float64) edit {
	return func(i int, value float64) float64 { return value + slope*float64(i) }
}

// drift stands for a drift among the wanted changes.
const drift = -1

// generated is a kind of series on the level 10, and the changes that it has.
type generated struct {
	name   string
	builds int
	// noise is a share of each value, and spikes the share of builds that are 1.5 to 2.5 times as slow.
	noise, spikes float64
	// The series flips to 10+gap and back if it has dwell times.
	gap       float64
	low, high dwell
	edits     []edit

	want []int
	// slack is how many builds off a step may be, and misses how many seeds in 100 may be wrong.
	slack, misses int
}

func (g generated) values(seed uint64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 3)), make([]float64, g.builds)
	side, left, dwells := random.IntN(2), 0, []dwell{g.low, g.high}
	for i := range values {
		if left == 0 && g.gap != 0 {
			side = 1 - side
			left = dwells[side](random)
		}
		left--
		value := 10 + g.gap*float64(side)
		for _, change := range g.edits {
			value = change(i, value)
		}
		// A spike next to a step would leave the step's place in doubt.
		nearStep := slices.ContainsFunc(g.want, func(at int) bool { return i >= at-3 && i < at+3 })
		if random.Float64() < g.spikes && !nearStep {
			value *= 1.5 + random.Float64()
		}
		values[i] = value * (1 + g.noise*random.NormFloat64())
	}
	return values
}

func (g generated) matches(got changepoint.Change, want int) bool {
	if want == drift {
		return got.End > got.Index
	}
	return got.End == got.Index && max(got.Index-want, want-got.Index) <= g.slack
}

func checkGenerated(t *testing.T, kinds []generated) {
	for _, g := range kinds {
		t.Run(g.name, func(t *testing.T) {
			var wrong [][]changepoint.Change
			for seed := range uint64(100) {
				if got := changepoint.Detect(g.values(seed), changepoint.Options{}); !slices.EqualFunc(got, g.want, g.matches) {
					wrong = append(wrong, got)
				}
			}
			t.Logf("right in %d of 100", 100-len(wrong))
			if len(wrong) > g.misses {
				t.Errorf("want %v; one seed gave %.4v", g.want, wrong[0])
			}
		})
	}
}

func TestTwoLevelNoiseIsNoChange(t *testing.T) {
	short := between(1, 5)
	checkGenerated(t, []generated{
		{name: "stays of 1 to 5", builds: 200, noise: 0.01, gap: 3, low: short, high: short},
		{name: "30 builds", builds: 30, noise: 0.01, gap: 3, low: short, high: short},
		{name: "1000 builds", builds: 1000, noise: 0.01, gap: 3, low: short, high: short},
		{name: "no other noise", builds: 200, gap: 3, low: short, high: short},
		{name: "every build or two", builds: 200, noise: 0.01, gap: 3, low: between(1, 2), high: between(1, 2)},
		{name: "five times as slow", builds: 200, noise: 0.02, gap: 40, low: short, high: short},
		{name: "half as slow", builds: 200, noise: 0.02, gap: -5, low: short, high: short},
		{name: "levels close together", builds: 300, noise: 0.01, gap: 0.5, low: between(1, 10), high: between(1, 10)},
		{name: "noisy levels", builds: 300, noise: 0.05, gap: 3, low: between(1, 10), high: between(1, 10)},
		{name: "with spikes", builds: 300, noise: 0.01, spikes: 0.03, gap: 3, low: short, high: short},
		{name: "stays of 5 to 15", builds: 100, noise: 0.01, gap: 3, low: between(5, 15), high: between(5, 15)},
		{name: "stays of 10 to 30", builds: 400, noise: 0.01, gap: 3, low: between(10, 30), high: between(10, 30)},
		{name: "stays averaging 10", builds: 300, noise: 0.01, gap: 3, low: averaging(10), high: averaging(10), misses: 5},
		{name: "bursts every 20", builds: 300, noise: 0.01, gap: 3, low: between(10, 30), high: short},
		{name: "bursts every 40", builds: 400, noise: 0.01, gap: 3, low: averaging(40), high: short, misses: 15},
	})
}

func TestChangesUnderTwoLevelNoise(t *testing.T) {
	flipping := func(name string, change edit, slack, misses int, want ...int) generated {
		return generated{
			name: name, builds: 200, noise: 0.01, gap: 3, low: between(1, 5), high: between(1, 5),
			edits: []edit{change}, want: want, slack: slack, misses: misses,
		}
	}
	stuck := func(i int, value float64) float64 {
		if i >= 130 {
			return 13
		}
		return value
	}
	checkGenerated(t, []generated{
		flipping("doubles", scale(100, 200, 2), 0, 0, 100),
		flipping("halves", scale(100, 200, 0.5), 0, 0, 100),
		flipping("rises by less than the gap", add(100, 1), 1, 0, 100),
		flipping("rises by the gap", add(100, 3), 10, 0, 100),
		flipping("stays on the high level", stuck, 5, 0, 130),
		flipping("doubles for 7", scale(100, 107, 2), 0, 0, 100, 107),
		flipping("doubles for 15", scale(100, 115, 2), 0, 0, 100, 115),
		flipping("doubles in the newest 3", scale(197, 200, 2), 0, 5, 197),
		flipping("doubles in the newest 20", scale(180, 200, 2), 0, 0, 180),
		flipping("drifts", trend(0.01), 0, 0, drift),
		flipping("drifts steeply", trend(0.04), 0, 10, drift),
	})
}

func TestShortShifts(t *testing.T) {
	shifted := func(name string, builds int, noise, spikes, factor float64, misses int, want ...int) generated {
		g := generated{name: name, builds: builds, noise: noise, spikes: spikes, want: want, misses: misses}
		for span := range slices.Chunk(want, 2) {
			g.edits = append(g.edits, scale(span[0], append(span, builds)[1], factor))
		}
		return g
	}
	checkGenerated(t, []generated{
		shifted("doubles for 7", 330, 0.01, 0, 2, 0, 180, 187),
		shifted("doubles for 7 in 5% noise", 330, 0.05, 0, 2, 0, 180, 187),
		shifted("doubles for 7 in 10% noise", 330, 0.1, 0, 2, 10, 180, 187),
		shifted("doubles for 7 among spikes", 330, 0.01, 0.03, 2, 0, 180, 187),
		shifted("doubles for 7 twice", 330, 0.01, 0, 2, 0, 80, 87, 180, 187),
		shifted("doubles for 7 three times", 330, 0.01, 0, 2, 0, 80, 87, 180, 187, 260, 267),
		shifted("doubles twice in 60 builds", 60, 0.01, 0, 2, 0, 10, 20, 35, 45),
		shifted("halves for 7", 330, 0.02, 0, 0.5, 0, 180, 187),
		shifted("30% slower for 4", 1000, 0.01, 0, 1.3, 0, 180, 184),
		shifted("doubles in the newest 3", 200, 0.01, 0, 2, 0, 197),
		shifted("doubles in the newest 3 in 5% noise", 200, 0.05, 0, 2, 0, 197),
		shifted("doubles in the newest 3 among spikes", 200, 0.01, 0.015, 2, 0, 197),
		shifted("doubles in the newest 3 of 15", 15, 0.02, 0, 2, 0, 12),
		shifted("halves in the newest 3", 1000, 0.02, 0, 0.5, 0, 997),
		shifted("ten times as slow and as noisy", 200, 0.02, 0, 10, 2, 130),
	})
}

func TestSpikesAndTrendsAreNoShifts(t *testing.T) {
	checkGenerated(t, []generated{
		{name: "a lone spike", builds: 200, noise: 0.01, edits: []edit{scale(100, 101, 10)}},
		{name: "a lone dip", builds: 200, noise: 0.01, edits: []edit{scale(100, 101, 0.1)}},
		{name: "two spikes in a row", builds: 200, noise: 0.01, edits: []edit{scale(100, 102, 3)}},
		{name: "a spike in the newest", builds: 20, noise: 0.01, edits: []edit{scale(19, 20, 3)}},
		{name: "5% of builds spike", builds: 300, noise: 0.01, spikes: 0.05},
		{name: "15% of builds spike", builds: 300, noise: 0.01, spikes: 0.15},
		{name: "a rising trend", builds: 200, noise: 0.01, edits: []edit{trend(0.03)}, want: []int{drift}},
		{name: "a falling trend", builds: 200, noise: 0.01, edits: []edit{trend(-0.03)}, want: []int{drift}},
		{name: "a steep trend", builds: 60, noise: 0.01, edits: []edit{trend(0.3)}, want: []int{drift}},
		{name: "a trend with no noise", builds: 100, edits: []edit{trend(0.1)}, want: []int{drift}},
	})
}

func TestTwoLevelNoiseIsReportedAtItsMean(t *testing.T) {
	g := generated{builds: 400, noise: 0.01, gap: 3, low: between(3, 9), high: between(1, 5), edits: []edit{scale(200, 400, 2)}}
	got := changepoint.Detect(g.values(1), changepoint.Options{})
	if len(got) != 1 || math.Abs(got[0].Before-11) > 0.2 || math.Abs(got[0].After-22) > 0.4 {
		t.Errorf("got %+v, want a step from 11 to 22", got)
	}
}
