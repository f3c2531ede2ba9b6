package analysis

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

// bySorting is the definition that Distribute must match.
func bySorting(values []float32) Distribution {
	var sorted []float64
	total := 0.0
	for _, v := range values {
		if v := float64(v); !math.IsNaN(v) && !math.IsInf(v, 0) {
			sorted, total = append(sorted, v), total+v
		}
	}
	if len(sorted) == 0 {
		return Distribution{}
	}
	slices.Sort(sorted)
	at := func(share float64) float64 {
		rank := share * float64(len(sorted)-1)
		low, high := sorted[int(rank)], sorted[min(int(rank)+1, len(sorted)-1)]
		return low + (high-low)*(rank-math.Floor(rank))
	}
	return Distribution{len(sorted), total / float64(len(sorted)), at(0), at(0.5), at(0.95), at(0.99), at(1)}
}

// shapes are the kinds of stat that games send, and some that none should.
func shapes(r *rand.Rand) map[string]func() float32 {
	return map[string]func() float32{
		"cost":     func() float32 { return float32(6 * math.Exp(0.05*r.NormFloat64())) },
		"count":    func() float32 { return float32(20 + r.IntN(12)) },
		"rare":     func() float32 { return float32(r.IntN(100) / 97 * r.IntN(9)) },
		"constant": func() float32 { return 0.25 },
		"position": func() float32 { return float32(9000 * r.NormFloat64()) },
		"outliers": func() float32 { return float32(16 + r.Float64()/1000 + 1e9*float64(r.IntN(500)/499)) },
		"any bits": func() float32 { return math.Float32frombits(r.Uint32()) },
	}
}

func TestDistributeMatchesSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, next := range shapes(r) {
		for _, n := range []int{0, 1, 2, 3, 20, 23, 24, 25, 100, 101, 777, 5000, 40_000} {
			values := make([]float32, n)
			for i := range values {
				values[i] = next()
			}
			original := slices.Clone(values)
			if got, want := Distribute(values), bySorting(values); got != want {
				t.Errorf("%d of %s: got %+v, want %+v", n, name, got, want)
			}
			if !slices.EqualFunc(values, original, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
				t.Errorf("%d of %s: the input changed", n, name)
			}
		}
	}
}

func TestAbsentIsNeverZero(t *testing.T) {
	got := Distribute([]float32{telemetry.Absent(), 8, float32(math.Inf(1)), telemetry.Absent()})
	if want := (Distribution{1, 8, 8, 8, 8, 8, 8}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
