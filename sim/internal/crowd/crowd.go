// Package crowd is the scenario of a few viewers who walk through a city of ten thousand.
package crowd

import (
	"math"
	"strings"

	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/lod"
	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/render"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

const (
	system = "crowd"
	// Only one entity in so many reports its changes of level.
	sampled   = 100
	walkSpeed = 90
	citySide  = 60_000
)

type config struct {
	lod        lod.Config
	entities   int
	sightShare float64
	tickMS     []float64
	collectMS  float64
}

// Scenario describes the crowd.
func Scenario() scene.Scenario {
	return scene.Scenario{
		Name: "crowd", About: "level of detail by viewer, caps on each level, variable ticks by chunk",
		Players: 3, Configure: configure,
	}
}

func configure(s *setting.Set, _ device.Device, _ scene.Bugs) scene.Level {
	c := config{
		entities:   s.Int("crowd.entities", 10_000, setting.Count(0, 1e6), "entities in the city"),
		sightShare: s.Number("crowd.visibility_share", 0.7, setting.Share(), "share with the visibility collector; the rest have the distance collector"),
		tickMS:     s.Numbers("crowd.tick_ms", []float64{0.03, 0.012, 0.004, 0.0005}, setting.Cost(), "one entity's tick in high, medium, low and off"),
		collectMS:  s.Number("crowd.collect_ms", 0.0002, setting.Cost(), "measuring one entity against one viewer"),
		lod:        lod.Configure(s),
	}
	s.Record(system+".tiers", strings.Join(lod.Names(), ","))

	const reach = 3600
	corners := []world.Vec{{X: -reach, Y: -reach}, {X: reach, Y: -reach}, {X: reach, Y: reach}, {X: -reach, Y: reach}}
	return scene.Level{
		Route: world.Circuit([]string{"plaza", "market", "avenue", "stadium"}, corners, 12),
		Looks: map[string]render.Look{
			"plaza":   {Geometry: 0.7, Foliage: 0.3, Water: 0.5, Lights: 0.7, Fog: 0.5},
			"market":  {Geometry: 0.9, Foliage: 0.1, Water: 0.1, Lights: 1, Fog: 0.6},
			"avenue":  {Geometry: 0.8, Foliage: 0.6, Water: 0.1, Lights: 0.8, Fog: 0.7},
			"stadium": {Geometry: 0.7, Foliage: 0.7, Water: 0, Lights: 1.2, Fog: 0.4},
		},
		Lag: 14, Start: c.start,
	}
}

type walker struct {
	velocity world.Vec
	lastTick float64
}

type game struct {
	config
	crowd   *lod.System
	walkers []walker

	stats       *meter.Tiers
	collectCost *meter.Cost
}

func (c config) start(env scene.Env) scene.Game {
	layout, rng := world.Stream(env.LevelSeed, "city"), world.Stream(env.Seed, "crowd")
	corner := world.Vec{X: citySide / 2, Y: citySide / 2}
	city, shift := world.Rect{Min: corner.Scale(-1), Max: corner}, world.Vec{X: layout.Float64(), Y: layout.Float64()}
	entities, walkers := make([]lod.Entity, c.entities), make([]walker, c.entities)
	for i := range entities {
		entities[i].Pos = city.Scatter(i, shift)
		if layout.Float64() < c.sightShare {
			entities[i].Collector = lod.ByVisibility
		}
		walkers[i].velocity = world.Heading(2 * math.Pi * rng.Float64()).Scale(walkSpeed)
	}
	return &game{
		config: c, crowd: lod.New(c.lod, entities, rng), walkers: walkers,
		stats: env.Meter.Tiers(system, lod.Names()), collectCost: env.Meter.Cost("cpu/lod"),
	}
}

func (g *game) Step(t scene.Tick) {
	ticks := 0
	g.crowd.Update(t.Now, t.Players, func(i int, from lod.Level) {
		e, w := &g.crowd.Entities[i], &g.walkers[i]
		ticks++
		g.stats.Cost[e.Level].Add(g.tickMS[e.Level])
		e.Pos, w.lastTick = e.Pos.Add(w.velocity.Scale(t.Now-w.lastTick)), t.Now
		w.velocity = world.Vec{X: turnBack(e.Pos.X, w.velocity.X), Y: turnBack(e.Pos.Y, w.velocity.Y)}
		if from != e.Level && i%sampled == 0 {
			g.stats.Report(meter.Move{Entity: uint64(i + 1), From: int(from), To: int(e.Level), Reason: reason(e), State: "walking", Class: class(e)})
		}
	})
	g.stats.Ticks.Add(ticks)
	g.collectCost.Add(g.collectMS * float64(ticks*len(t.Players)))
	for level, count := range g.crowd.Counts {
		g.stats.Count[level].Add(count)
	}
}

// turnBack reverses a speed that leads out of the city.
func turnBack(at, speed float64) float64 {
	if math.Abs(at) > citySide/2 && at*speed > 0 {
		return -speed
	}
	return speed
}

func reason(e *lod.Entity) string {
	switch {
	case e.Capped:
		return "count-cap"
	case e.Visible:
		return "visible-distance"
	}
	return "base-distance"
}

func class(e *lod.Entity) string {
	if e.Collector == lod.ByVisibility {
		return "pedestrian"
	}
	return "courier"
}

// Characters counts entities as fractions, since they are drawn as instances.
func (g *game) Characters() float64 {
	return float64(g.crowd.Counts[lod.High])/8 + float64(g.crowd.Counts[lod.Medium])/50
}

func (g *game) Agents(players []world.Pose) (agents []scene.Agent) {
	names := lod.Names()
	for i := range g.crowd.Entities {
		e := &g.crowd.Entities[i]
		_, distance := world.Nearest(players, e.Pos)
		agents = append(agents, scene.Agent{ID: uint64(i + 1), Class: class(e), State: "walking", Tier: names[e.Level], Reason: reason(e), Distance: distance})
	}
	return agents
}
