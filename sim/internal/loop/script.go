package loop

import (
	"math"

	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/world"
	"github.com/telemd/telemd/telemetry"
)

// bootSeconds is how long the loading screen at the start of a run stays up.
const bootSeconds = 0.25

// Script says where the players go, and for how long.
type Script struct {
	// Warmup seconds come before Seconds of capture.
	Warmup, Seconds float64
	// Tour, if set, is the zones to stand in, each with a warm-up and a capture.
	// Otherwise the players follow the level's route.
	Tour []string
}

// Length is the whole run's seconds.
func (s Script) Length() float64 { return (s.Warmup + s.Seconds) * float64(max(len(s.Tour), 1)) }

// advance fills in the players' poses at a time, and returns the leader's zone and the phase.
func (s Script) advance(level scene.Level, now float64, players []world.Pose) (zone, phase string) {
	var leg world.Leg
	sinceArrival := now
	if len(s.Tour) > 0 {
		stop := min(int(now/(s.Warmup+s.Seconds)), len(s.Tour)-1)
		sinceArrival -= float64(stop) * (s.Warmup + s.Seconds)
		leg.Zone, players[0] = s.Tour[stop], level.Route.Viewpoint(s.Tour[stop])
	} else {
		leg, players[0] = level.Route.At(now)
	}
	for i := 1; i < len(players); i++ {
		if level.Lag > 0 && len(s.Tour) == 0 {
			_, players[i] = level.Route.At(now - level.Lag*float64(i))
			continue
		}
		const elbowRoom = 150
		side := world.Heading(math.Pi/2 + 2*math.Pi*float64(i-1)/float64(len(players)-1))
		players[i] = world.Pose{Pos: players[0].Pos.Add(side.Scale(elbowRoom)), Facing: players[0].Facing}
	}
	switch {
	case now < bootSeconds || leg.Loading:
		return leg.Zone, telemetry.PhaseLoading
	case sinceArrival < s.Warmup:
		return leg.Zone, telemetry.PhaseWarmup
	}
	return leg.Zone, telemetry.PhasePlay
}
