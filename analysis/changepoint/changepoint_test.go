package changepoint_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis/changepoint"
)

// noisy follows a curve with 1% noise.
func noisy(seed uint64, n int, curve func(i float64) float64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]float64, n)
	for i := range values {
		values[i] = curve(float64(i)) + random.NormFloat64()
	}
	return values
}

func stairs(every float64, levels ...float64) func(float64) float64 {
	return func(i float64) float64 { return levels[int(i/every)] }
}

func TestSteps(t *testing.T) {
	check := func(values []float64, want ...int) {
		t.Helper()
		var got []int
		for _, c := range changepoint.Detect(values, changepoint.Options{}) {
			got = append(got, c.Index)
			if c.End != c.Index {
				t.Errorf("%+v is a drift", c)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("changes at %v, want %v", got, want)
		}
	}
	check(nil)
	check([]float64{3})
	check(make([]float64, 50))
	check(noisy(1, 2000, stairs(2000, 100)))
	check(noisy(2, 120, stairs(40, 100, 110, 100)), 40, 80)
	check(noisy(3, 120, stairs(30, 100, 110, 120, 130)), 30, 60, 90)
	check(noisy(4, 80, stairs(40, -100, -120)), 40)
	check(slices.Concat(make([]float64, 30), slices.Repeat([]float64{2}, 10)), 30)

	spiky := noisy(5, 200, stairs(100, 100, 108))
	for i := 7; i < len(spiky); i += 11 {
		spiky[i] *= 3
	}
	check(spiky, 100)
	if c := changepoint.Detect(spiky, changepoint.Options{})[0]; math.Abs(c.Before-100) > 0.5 || math.Abs(c.After-108) > 0.5 {
		t.Errorf("spikes moved the levels: %+v", c)
	}
}

func TestDriftIsOneChange(t *testing.T) {
	check := func(n int, from, to, slope float64) {
		t.Helper()
		for seed := range uint64(10) {
			values := noisy(seed, n, func(i float64) float64 { return 100 + slope*(min(max(i, from), to)-from) })
			got := changepoint.Detect(values, changepoint.Options{})
			slack := (to - from) / 4
			if len(got) != 1 || math.Abs(float64(got[0].Index)-from) > slack || math.Abs(float64(got[0].End)-to) > slack ||
				math.Abs(got[0].After-got[0].Before-slope*(to-from)) > 2 {
				t.Errorf("seed %d: a ramp of %v from %v to %v gave %+v", seed, slope, from, to, got)
			}
		}
	}
	check(100, 0, 99, 0.3)
	check(100, 50, 99, 0.3)
	check(200, 60, 140, -0.3)
	check(2000, 500, 1500, 0.1)
}

func TestOneFirmValueMakesALevel(t *testing.T) {
	values := append(noisy(1, 20, stairs(20, 100)), 110)
	opts := changepoint.Options{Noise: slices.Repeat([]float64{1}, len(values))}
	if got := changepoint.Detect(values, opts); len(got) != 0 {
		t.Errorf("a last value that may be a spike gave %+v", got)
	}
	opts.Firm = slices.Repeat([]bool{true}, len(values))
	if got := changepoint.Detect(values, opts); len(got) != 1 || got[0].Index != 20 {
		t.Errorf("a firm last value gave %+v", got)
	}
}

func TestChangesAreOrderedAndFinite(t *testing.T) {
	for seed := range uint64(200) {
		random, level := rand.New(rand.NewPCG(seed, 2)), 0.0
		values := make([]float64, 2+random.IntN(150))
		for i := range values {
			level += random.NormFloat64() * math.Pow(10, float64(random.IntN(4)-2))
			values[i] = math.Round(level * float64(1+seed%3))
		}
		previous := 0
		for _, c := range changepoint.Detect(values, changepoint.Options{}) {
			if c.Index <= previous || c.End < c.Index || c.End >= len(values) || math.IsNaN(c.Before+c.After) {
				t.Fatalf("seed %d: %+v follows a change that ended at %d, in %d values", seed, c, previous, len(values))
			}
			previous = c.End
		}
	}
}

func BenchmarkDetect(b *testing.B) {
	values := noisy(1, 10_000, stairs(2500, 100, 130, 90, 150))
	for b.Loop() {
		changepoint.Detect(values, changepoint.Options{})
	}
}
