// Package guards is the scenario of an intruder in a compound whose guards
// look and listen as often as they matter.
package guards

import (
	"math"

	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/perception"
	"github.com/telemd/telemd/sim/internal/render"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

const system = "perception"

type config struct {
	perception.Config
	guards, visualized int
	compound           float64

	passMS, traceMS, rollMS, soundMS, candidateMS float64
	patrolMS, visualizerMS                        float64
}

// Scenario describes the guarded compound.
func Scenario() scene.Scenario {
	return scene.Scenario{
		Name: "guards", About: "perception tiers, traces, a frame budget, the statistical tier",
		Players: 1, Configure: configure,
	}
}

func configure(s *setting.Set, d device.Device, bugs scene.Bugs) scene.Level {
	cost := setting.Cost()
	c := config{
		guards:       s.Int("level.guards", 100, setting.Count(0, 5000), "guards in the compound"),
		compound:     s.Number("level.compound", 29_000, setting.Range{Min: 1000, Max: 1e6, Unit: "units"}, "side of the square that they patrol"),
		patrolMS:     s.Number("guard.patrol_ms", 0.03, cost, "one guard's movement in a frame"),
		Config:       perception.Configure(s),
		passMS:       s.Number("perception.pass_ms", 0.16, cost, "a pass, without its traces"),
		traceMS:      s.Number("perception.trace_ms", 0.012, cost, "one trace"),
		rollMS:       s.Number("perception.roll_ms", 0.005, cost, "a statistical pass"),
		soundMS:      s.Number("perception.sound_ms", 0.01, cost, "considering one player's footsteps"),
		candidateMS:  s.Number("perception.candidate_ms", 0.0008, cost, "looking at one pawn while gathering"),
		visualized:   s.Int("perception.visualized", 0, setting.Count(0, 5000), "guards whose thoughts are drawn for debugging"),
		visualizerMS: s.Number("perception.visualizer_ms", 0.3, cost, "drawing one guard's"),
	}
	c.Scheduler.BySignificance = bugs.RankBySignificance
	// A game promises no less than a second, so that one long frame does not break the promise.
	bound := max(1, c.Scheduler.WaitBound(c.guards, 1/d.TargetFPS))
	s.Record("perception.wait_bound_ms", setting.Format(math.Ceil(1000*bound)))
	s.Record(system+".tiers", "0,1,2,3,4")

	const reach = 4500
	corners := []world.Vec{{X: -reach, Y: -reach}, {X: reach, Y: -reach}, {X: reach, Y: reach}, {X: -reach, Y: reach}}
	return scene.Level{
		Route: world.Circuit([]string{"gate", "yard", "barracks", "vault"}, corners, 12),
		Looks: map[string]render.Look{
			"gate":     {Geometry: 0.8, Foliage: 0.7, Water: 0.3, Lights: 0.9, Fog: 1},
			"yard":     {Geometry: 0.9, Foliage: 0.9, Water: 0.2, Lights: 0.8, Fog: 0.9},
			"barracks": {Geometry: 1, Foliage: 0.1, Water: 0.1, Lights: 1.2, Fog: 0.6},
			"vault":    {Geometry: 0.7, Foliage: 0, Water: 0.1, Lights: 1.4, Fog: 0.5},
		},
		Start: c.start,
	}
}
