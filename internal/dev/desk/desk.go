// Package desk is a made-up desk machine, on which ab and bisect are tested and scored.
package desk

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/experiment/speed"
)

// Machine says how runs vary. All its shares are fractions.
type Machine struct {
	// Noise is the deviation between runs, and Memory its correlation from one run to the next.
	Noise, Memory float64
	// Drift slows each run against the one before.
	Drift float64
	// SlowShare of the runs are a quarter slower.
	SlowShare float64
	// Hog slows every run from a random one of the first 40 on.
	Hog float64
	// SystemNoise, if set, gives runs four systems, which follow the machine's speed to within this.
	SystemNoise float64
}

// Usual has 3% of noise, a drift of 0.2% a run, and 3 slow runs in 100.
func Usual() Machine { return Machine{Noise: 0.03, Drift: 0.002, SlowShare: 0.03} }

// Play gives the next run of a build that costs this many times the usual.
type Play func(cost float64) speed.Run

// Start returns the machine's runs. The seed alone decides how fast the machine is in each.
func (m Machine) Start(seed uint64) Play {
	const frameMS, systems = 16, 4
	random := rand.New(rand.NewPCG(seed, 1))
	played, hogFrom, noise := 0, random.IntN(40), random.NormFloat64()
	return func(cost float64) speed.Run {
		noise = m.Memory*noise + math.Sqrt(1-m.Memory*m.Memory)*random.NormFloat64()
		slowdown := math.Exp(m.Noise*noise) * (1 + m.Drift*float64(played))
		if random.Float64() < m.SlowShare {
			slowdown *= 1.25
		}
		if played++; played > hogFrom {
			slowdown *= 1 + m.Hog
		}
		if m.SystemNoise == 0 {
			return speed.Run{Value: frameMS * cost * slowdown}
		}
		run := speed.Run{CPU: map[string]float64{}}
		for system := range systems {
			ms := frameMS / systems * slowdown * math.Exp(m.SystemNoise*random.NormFloat64())
			if system == 0 {
				ms *= 1 + systems*(cost-1)
			}
			run.CPU[fmt.Sprint("cpu/", system)], run.Value = ms, run.Value+ms
		}
		return run
	}
}

// Player plays builds that cost what a function says, unless that gives an error.
func (play Play) Player(cost func(build string) (float64, error)) paired.Player {
	played := 0
	return func(_ context.Context, build, _ string) (paired.Played, error) {
		factor, err := cost(build)
		if err != nil {
			return paired.Played{}, err
		}
		played++
		return paired.Played{Run: play(factor), Session: 1, Ref: played - 1}, nil
	}
}
