package query

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/analysis"
)

func TestABusyCellsP95IsClose(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, centre := range []float64{16, -300} {
		bin := heatBin{least: math.MaxFloat32, greatest: -math.MaxFloat32}
		values := make([]float32, 10*mostExact+7)
		for i := range values {
			values[i] = float32(centre * math.Exp(0.3*random.NormFloat64()))
			bin.add(values[i], 16)
			bin.keep(values[i])
		}
		if got, want := bin.p95(), analysis.Distribute(values).P95; math.Abs(got/want-1) > 0.004 || cap(bin.values) > 2*mostExact {
			t.Errorf("p95 is %v, want %v; it kept %d values", got, want, cap(bin.values))
		}
	}
}
