package openwater

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/significance"
	"github.com/telemd/telemd/sim/internal/spawning"
	"github.com/telemd/telemd/sim/internal/world"
	"github.com/telemd/telemd/telemetry"
)

type creature struct {
	significance.Actor
	stock    *stock
	point    *spawning.Point
	heading  world.Vec
	lastTick float64
	// beat is the share of its interval at which it ticks, which keeps creatures on different frames.
	beat float64
}

type game struct {
	config
	meter    *meter.Meter
	rng      *rand.Rand
	selector *spawning.Selector
	zones    []string
	stocks   []*stock

	ranked    []*significance.Actor
	creatures map[uint64]*creature
	spawned   uint64
	awake     int

	stats                                     *meter.Tiers
	oceanCost, sortCost, despawnCost          *meter.Cost
	spawnCost, conditionsCost, filterCost     *meter.Cost
	spawns, despawns, forced, loadedSublevels *meter.Value
}

func (c config) start(env scene.Env) scene.Game {
	m, kinds := env.Meter, classes()
	g := &game{
		config: c, meter: m, rng: world.Stream(env.Seed, "creatures"), zones: route().Zones(), creatures: map[uint64]*creature{},
		selector:  spawning.New(c.selection, sublevels(kinds, env.LevelSeed), world.Stream(env.Seed, "spawning")),
		stats:     m.Tiers(system, c.bucketNames()),
		oceanCost: m.Cost("cpu/ocean"), sortCost: m.Cost("cpu/significance"), despawnCost: m.Cost("cpu/despawn"),
		spawnCost: m.Cost("spawn/ms"), conditionsCost: m.Cost("spawn/conditions_ms"), filterCost: m.Cost("spawn/filter_ms"),
		spawns: m.Value("spawn/count"), despawns: m.Value("despawn/count"), forced: m.Value("despawn/forced"),
		loadedSublevels: m.Value("spawn/sublevels"),
	}
	for i, kind := range kinds {
		g.stocks = append(g.stocks, c.newStock(m, kind, c.modifiers[i]))
	}
	return g
}

func (c config) bucketNames() (names []string) {
	for bucket := range len(c.buckets.Sizes) - 1 {
		names = append(names, strconv.Itoa(bucket))
	}
	return append(names, "dormant")
}

func (g *game) Step(t scene.Tick) {
	g.oceanCost.Add(g.oceanMS)
	g.populate(t)
	g.sortCost.Add(g.scoreMS * float64(len(g.ranked)))
	g.ranked = g.buckets.Sort(g.ranked, t.Players, g.despawn)

	g.awake = 0
	for _, actor := range g.ranked {
		g.stats.Count[actor.Bucket].Add(1)
		if c := g.creatures[actor.ID]; g.buckets.Dormant(c.Bucket) {
			c.lastTick = t.Now
		} else {
			g.awake++
			g.tick(c, t.Now)
		}
	}
	for _, s := range g.stocks {
		s.report()
	}
}

func (g *game) tick(c *creature, now float64) {
	elapsed, interval := now-c.lastTick, g.buckets.Step*float64(c.Bucket)
	if interval > 0 && math.Floor(now/interval+c.beat) == math.Floor(c.lastTick/interval+c.beat) {
		return
	}
	c.lastTick = now
	g.stats.Ticks.Add(1)
	g.stats.Cost[c.Bucket].Add(g.tickMS)
	if c.Bucket < g.buckets.NoNavigation {
		g.stats.Cost[c.Bucket].Add(g.navigationMS)
		c.Pos = c.Pos.Add(c.heading.Scale(c.stock.speed * elapsed))
	}
}

// populate spawns toward the number of creatures that the zone wants.
func (g *game) populate(t scene.Tick) {
	_, timeOfDay := math.Modf(t.Now / g.daySeconds)
	at := spawning.Situation{Now: t.Now, Players: t.Players, Day: timeOfDay < 0.5, Progress: t.Now / g.storySeconds}
	for _, actor := range g.ranked {
		if g.creatures[actor.ID].stock.list.KeepApart {
			at.Apart = append(at.Apart, actor.Pos)
		}
	}
	wanted := int(g.zoneShares[slices.Index(g.zones, t.Zone)] * float64(g.population))
	work := g.selector.Update(at, wanted-len(g.ranked))
	g.conditionsCost.Add(g.conditionMS * float64(work.Conditions))
	g.filterCost.Add(g.pointMS * float64(work.Points))
	g.loadedSublevels.Add(g.selector.Loaded())
	for _, spawn := range work.Spawns {
		g.spawn(spawn, t.Now)
	}
}

func (g *game) spawn(spawn spawning.Spawn, now float64) {
	from := g.stocks[slices.IndexFunc(g.stocks, func(s *stock) bool { return &s.list == spawn.List })]
	g.spawned++
	c := &creature{
		Actor: significance.Actor{ID: g.spawned, Pos: spawn.Point.Pos, Modifier: from.modifier},
		stock: from, point: spawn.Point, heading: world.Heading(2 * math.Pi * g.rng.Float64()), lastTick: now, beat: g.rng.Float64(),
	}
	g.creatures[c.ID], g.ranked = c, append(g.ranked, &c.Actor)

	reused := from.take()
	if !reused {
		g.spawnCost.Add(g.buildMS * from.size)
	}
	g.spawnCost.Add(g.resetMS * from.size)
	g.spawns.Add(1)
	g.meter.Event(telemetry.EventSpawn, system, c.ID, "class", from.list.Class, "pooled", strconv.FormatBool(reused))
}

func (g *game) despawn(actor *significance.Actor, reason string) {
	const forgottenEvery = 5
	c := g.creatures[actor.ID]
	delete(g.creatures, c.ID)
	c.point.Resting = false
	if c.stock.release(g.losesPooled && c.ID%forgottenEvery == 0) {
		g.despawnCost.Add(g.destroyMS)
	} else {
		g.despawnCost.Add(g.stasisMS)
	}
	g.despawns.Add(1)
	if reason == significance.ReasonOverflow {
		g.forced.Add(1)
	}
	g.meter.Event(telemetry.EventDespawn, system, c.ID, "class", c.stock.list.Class, "reason", reason)
}

func (g *game) Characters() float64 { return float64(g.awake) }

func (g *game) Agents(players []world.Pose) (agents []scene.Agent) {
	names := g.bucketNames()
	for rank, actor := range g.ranked {
		state := "navigating"
		if actor.Bucket >= g.buckets.NoNavigation || g.buckets.Dormant(actor.Bucket) {
			state = "still"
		}
		_, distance := world.Nearest(players, actor.Pos)
		agents = append(agents, scene.Agent{
			ID: actor.ID, Class: g.creatures[actor.ID].stock.list.Class, State: state, Tier: names[actor.Bucket],
			Reason: "rank " + strconv.Itoa(rank+1) + ", score " + strconv.Itoa(int(actor.Score)), Distance: distance,
		})
	}
	return agents
}
