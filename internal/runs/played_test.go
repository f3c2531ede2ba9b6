package runs

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

func TestPlayedFramesAreCloseToTheExactFigures(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 2))
		var tally playedFrames
		var played []float32
		for first := uint64(0); first < 60*(1+seed); first += 60 {
			b := &telemetry.Batch{FirstFrame: first, Phase: telemetry.PhaseLoading}
			for range 60 {
				b.FrameMS = append(b.FrameMS, float32(16*math.Exp(random.NormFloat64())))
			}
			playFrom := random.IntN(60)
			b.Events = []telemetry.Event{{Frame: first + uint64(playFrom), Kind: telemetry.EventPhase, Name: telemetry.PhasePlay}}
			played = append(played, b.FrameMS[playFrom:]...)
			// A repeat counts once.
			tally.add(b)
			tally.add(b)
		}
		got, want := tally.distribution(), analysis.Distribute(played)
		off := func(got, want float64) float64 { return math.Abs(got/want - 1) }
		if got.Count != want.Count || got.Min != want.Min || got.Max != want.Max || off(got.Mean, want.Mean) > 1e-6 ||
			max(off(got.P50, want.P50), off(got.P95, want.P95), off(got.P99, want.P99)) > 0.008 {
			t.Errorf("seed %d: got %+v, want %+v", seed, got, want)
		}
	}
}
