package meter

import (
	"math"
	"math/rand/v2"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// Noise is how much the same work varies. Each spread is a standard deviation, as a share.
type Noise struct {
	Frame, Run, Machine, Build float64
	WildChance, WildSlowdown   float64
	StallRate, StallMaxMS      float64
}

// ConfigureNoise declares the noise settings.
func ConfigureNoise(s *setting.Set) Noise {
	spread := setting.Range{Max: 0.3, Unit: "share"}
	return Noise{
		Frame:        s.Number("noise.frame", 0.03, spread, "spread of each thread's speed from frame to frame"),
		Run:          s.Number("noise.run", 0.005, spread, "spread of speed from run to run"),
		Machine:      s.Number("noise.machine", 0.005, spread, "spread of speed between machines, fixed by the machine's name"),
		Build:        s.Number("noise.build", 0, spread, "spread of speed that all the runs of a build share"),
		WildChance:   s.Number("noise.wild_chance", 0, setting.Share(), "chance that a whole run is slow, as on a hot or busy machine"),
		WildSlowdown: s.Number("noise.wild_slowdown", 0.2, setting.Range{Max: 10, Unit: "share"}, "how much slower such a run is"),
		StallRate:    s.Number("noise.stall_rate", 0.4, setting.Range{Max: 100, Unit: "per s"}, "how often a thread stalls for no reason of the game's"),
		StallMaxMS:   s.Number("noise.stall_max_ms", 16, setting.Range{Max: 10_000, Unit: "ms"}, "longest stall; most are 1 or 2 ms"),
	}
}

// Slowness is how long work takes throughout one run, against the device's norm.
func (n Noise) Slowness(seed uint64, machine, build string) float64 {
	run := world.Stream(seed, "run")
	slowness := math.Exp(n.Run*run.NormFloat64() +
		n.Machine*world.Stream(0, "machine "+machine).NormFloat64() +
		n.Build*world.Stream(0, "build "+build).NormFloat64())
	if run.Float64() < n.WildChance {
		slowness *= 1 + n.WildSlowdown
	}
	return slowness
}

// stall draws the milliseconds lost in a frame of some length, from a Pareto tail.
func (n Noise) stall(rng *rand.Rand, frameMS float64) float64 {
	const tailIndex = 1.3
	if rng.Float64() >= n.StallRate*frameMS/1000 {
		return 0
	}
	return min(math.Pow(1-rng.Float64(), -1/tailIndex), n.StallMaxMS)
}

// drift moves a thread's standard normal wobble on by a frame. Neighbouring frames resemble each other.
func drift(rng *rand.Rand, wobble float64) float64 {
	const kept, fresh = 0.6, 0.8
	return kept*wobble + fresh*rng.NormFloat64()
}
