package guards

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/perception"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/world"
)

const (
	scoreMS, fileMS = 0.0005, 0.0004
	drawDistance    = 8000
	captainEvery    = 25
)

type game struct {
	config
	rng      *rand.Rand
	all      []*guard
	turns    []*perception.Turn
	nextGrid float64
	near     int

	stats                                  *meter.Tiers
	patrolCost, visualizerCost, workerCost *meter.Cost
	passes, traces, deferred, longestWait  *meter.Value
}

func (c config) start(env scene.Env) scene.Game {
	m := env.Meter
	w := &game{
		config: c, rng: world.Stream(env.Seed, "guards"),
		stats:      m.Tiers(system, []string{"0", "1", "2", "3", "4"}),
		patrolCost: m.Cost("cpu/patrol"),
		passes:     m.Value("perception/passes"), traces: m.Value("perception/traces"),
		deferred: m.Value("perception/deferred"), longestWait: m.Value("perception/max_wait_ms"),
	}
	if c.visualized > 0 {
		w.visualizerCost = m.Cost("cpu/visualizer")
	}
	if c.TracesAsync() {
		w.workerCost = m.Cost("worker/traces")
	}
	layout, corner := world.Stream(env.LevelSeed, "compound"), world.Vec{X: c.compound / 2, Y: c.compound / 2}
	area, shift := world.Rect{Min: corner.Scale(-1), Max: corner}, world.Vec{X: layout.Float64(), Y: layout.Float64()}
	for i := range c.guards {
		g := &guard{post: area.Scatter(i, shift), angle: 2 * math.Pi * w.rng.Float64(), quality: c.Near}
		g.ID, g.Captain = i+1, i%captainEvery == 0
		if c.Stagger {
			// Whatever the interval turns out to be, this spreads the beats evenly over it.
			const longerThanAnyInterval = 600
			g.Beat = -longerThanAnyInterval * w.rng.Float64()
			g.nextSwap = c.SwapInterval * w.rng.Float64()
		}
		w.all, w.turns = append(w.all, g), append(w.turns, &g.Turn)
	}
	return w
}

func (w *game) Step(t scene.Tick) {
	w.near = 0
	for _, g := range w.all {
		g.patrol(t.DT)
		w.rank(g, t)
		w.stats.Count[g.tier].Add(1)
		if g.Distance < drawDistance {
			w.near++
		}
	}
	w.patrolCost.Add(w.patrolMS * float64(len(w.all)))
	w.stats.System.Add(scoreMS * float64(len(w.all)))
	if w.visualizerCost != nil {
		w.visualizerCost.Add(w.visualizerMS * float64(min(w.visualized, len(w.all))))
	}
	if t.Now >= w.nextGrid {
		w.nextGrid = t.Now + gatherSeconds
		w.rebuildGrid(t.Players)
	}

	frame := w.Scheduler.Next(w.turns, t.Now)
	for _, turn := range frame.Run {
		g := w.all[turn.ID-1]
		w.stats.Cost[g.tier].Add(w.perceive(g, t))
	}
	w.stats.Ticks.Add(len(frame.Run))
	w.passes.Add(len(frame.Run))
	w.deferred.Add(frame.Deferred)
	w.longestWait.Set(1000 * frame.LongestWait)
}

// rank lets a guard's beliefs fade, which they do in every tier, and gives it its tier and interval.
func (w *game) rank(g *guard, t scene.Tick) {
	_, g.Distance = world.Nearest(t.Players, g.Pos)
	g.Awareness = max(g.Awareness-fadeRate*t.DT, 0)
	g.Engaged = g.Awareness > 0.9 && g.Distance < engageDistance
	if w.Swap && t.Now >= g.nextSwap {
		g.nextSwap, g.quality = t.Now+w.SwapInterval, w.Near
		if g.Distance >= w.SwapDistance {
			g.quality = w.Far
		}
	}
	g.Significance = w.Policy(g.GuardState)
	if tier := perception.TierOf(g.Significance); tier != g.tier {
		w.stats.Report(meter.Move{Entity: uint64(g.ID), From: g.tier, To: tier, Reason: "significance", State: g.state(), Class: g.class()})
		g.tier = tier
	}
	g.Interval = w.IntervalOf(g.tier, g.quality)
}

func (w *game) rebuildGrid(players []world.Pose) {
	pawns := make([]world.Vec, 0, len(w.all)+len(players))
	for _, g := range w.all {
		pawns = append(pawns, g.Pos)
	}
	for _, player := range players {
		pawns = append(pawns, player.Pos)
	}
	w.Grid.Rebuild(pawns)
	w.stats.System.Add(fileMS * float64(len(pawns)))
}

func (w *game) Characters() float64 { return float64(w.near) }

func (w *game) Agents([]world.Pose) (agents []scene.Agent) {
	for _, g := range w.all {
		agents = append(agents, scene.Agent{
			ID: uint64(g.ID), Class: g.class(), State: g.state(), Tier: strconv.Itoa(g.tier), Distance: g.Distance,
			Reason: fmt.Sprintf("significance %.2f, awareness %.2f", g.Significance, g.Awareness),
		})
	}
	return agents
}
