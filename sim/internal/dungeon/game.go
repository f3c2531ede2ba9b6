package dungeon

import (
	"math/rand/v2"

	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/tiering"
	"github.com/telemd/telemd/sim/internal/world"
	"github.com/telemd/telemd/telemetry"
)

const (
	blowReach, blowSeconds         = 1500, 0.35
	longShotReach, longShotSeconds = 6200, 9
	corpseSeconds, respawnSeconds  = 1.5, 15
	respawnDistance                = 8000
	examineMS, crowdAgentMS        = 0.001, 0.008
	onScreenCosine                 = 0.5
)

type game struct {
	config
	env     scene.Env
	rng     *rand.Rand
	tiers   *tiering.System
	enemies []*enemy // by id, from 1
	awake   int

	nextBlow, nextLongShot float64

	stats                               *meter.Tiers
	passCost, navigationCost, spawnCost *meter.Cost
	sleeps, wakes, due, crowdAgents     *meter.Value
	spawns, despawns, environmentAlive  *meter.Value
}

func (c config) start(env scene.Env) scene.Game {
	m := env.Meter
	g := &game{
		config: c, env: env, rng: world.Stream(env.Seed, "enemies"),
		stats:    m.Tiers(system, tiering.Names()),
		passCost: m.Cost("cpu/tiering"), navigationCost: m.Cost("cpu/navigation"), spawnCost: m.Cost("spawn/ms"),
		sleeps: m.Value("sleeps/" + system), wakes: m.Value("wakes/" + system), due: m.Value("sleep_due/" + system),
		crowdAgents: m.Value("navigation/agents"), spawns: m.Value("spawn/count"), despawns: m.Value("despawn/count"),
		environmentAlive: m.Value("spawn/environment_alive"),
	}
	g.tiers = tiering.New(c.tiering, g.moved)
	for i, spawner := range c.density.Activate(c.spawners(env), env.LevelSeed) {
		e := &enemy{spawner: spawner, Agent: tiering.Agent{ID: uint64(i + 1), Boss: spawner.Class == classBoss}}
		g.enemies = append(g.enemies, e)
		g.place(e, 0)
	}
	return g
}

func (g *game) place(e *enemy, now float64) {
	e.Pos, e.goal, e.hits = e.spawner.Pos, e.spawner.Pos, 0
	e.enter(idle, now+3*g.rng.Float64())
	g.tiers.Register(&e.Agent, now)
}

func (g *game) moved(a *tiering.Agent, from tiering.Tier) {
	if a.Tier == tiering.Hibernated {
		g.sleeps.Add(1)
		g.passCost.Add(g.sleepMS)
	} else if from == tiering.Hibernated {
		g.wakes.Add(1)
		g.passCost.Add(g.wakeMS)
	}
	e := g.enemies[a.ID-1]
	g.stats.Report(meter.Move{Entity: a.ID, From: int(from), To: int(a.Tier), Reason: a.Reason, State: string(e.state), Class: e.spawner.Class})
}

func (g *game) Step(t scene.Tick) {
	g.passCost.Add(examineMS * float64(g.tiers.Update(t.Now, t.Players)))
	if g.combat {
		g.fight(t)
	}
	g.recycle(t)

	dearer := g.env.Scale.In(t.Zone).EnemyCost
	g.awake = 0
	for _, e := range g.enemies {
		if e.state == gone {
			continue
		}
		g.stats.Count[e.Tier].Add(1)
		if e.spawner.Environment && e.alive() {
			g.environmentAlive.Add(1)
		}
		if e.Tier == tiering.Hibernated {
			continue
		}
		g.awake++
		g.stats.Cost[e.Tier].Add(dearer * g.frameMS(e, t.Players))
		if e.alive() {
			e.think(t, g.combat, g.rng)
			g.crowdAgents.Add(1)
			g.navigationCost.Add(crowdAgentMS)
		}
	}
	g.stats.Ticks.Add(g.awake)
	g.due.Add(g.tiers.Due)
}

func (g *game) frameMS(e *enemy, players []world.Pose) float64 {
	ms := g.tierMS[e.Tier] + g.physicsMS + g.replicatedSenseMS*float64(len(players))
	if e.state != attacking {
		ms += g.idleTraceMS
	}
	if g.unseenPoseMS > 0 {
		if _, ahead := players[0].Bearing(e.Pos); ahead < onScreenCosine {
			ms += g.unseenPoseMS
		}
	}
	return ms
}

// fight has the party strike the nearest enemy, and now and then shoot at a sleeper.
func (g *game) fight(t scene.Tick) {
	if t.Now >= g.nextBlow {
		g.nextBlow = t.Now + blowSeconds*(0.9+0.2*g.rng.Float64())
		g.strike(t, blowReach, (*enemy).alive)
	}
	if t.Now >= g.nextLongShot {
		g.nextLongShot = t.Now + longShotSeconds
		g.strike(t, longShotReach, func(e *enemy) bool { return e.Tier == tiering.Hibernated })
	}
}

func (g *game) strike(t scene.Tick, reach float64, eligible func(*enemy) bool) {
	var target *enemy
	for _, e := range g.enemies {
		if _, distance := world.Nearest(t.Players, e.Pos); distance < reach && eligible(e) {
			target, reach = e, distance
		}
	}
	if target == nil {
		return
	}
	killed := target.hurt(t.Now)
	g.tiers.Damage(&target.Agent, t.Now)
	if killed {
		target.enter(dead, t.Now+corpseSeconds)
		g.tiers.Kill(&target.Agent)
		g.env.Meter.Event(telemetry.EventDeath, system, target.ID, "class", target.spawner.Class)
	}
}

// recycle clears corpses away, and brings back one enemy a frame, out of the party's sight.
func (g *game) recycle(t scene.Tick) {
	for _, e := range g.enemies {
		if e.alive() || t.Now < e.until {
			continue
		}
		if e.state == dead {
			e.enter(gone, t.Now+respawnSeconds)
			g.despawns.Add(1)
			g.env.Meter.Event(telemetry.EventDespawn, system, e.ID, "reason", "death")
		} else if _, distance := world.Nearest(t.Players, e.spawner.Pos); distance > respawnDistance {
			g.place(e, t.Now)
			g.spawns.Add(1)
			g.spawnCost.Add(g.spawnMS)
			g.env.Meter.Event(telemetry.EventSpawn, system, e.ID, "class", e.spawner.Class)
			return
		}
	}
}

func (g *game) Characters() float64 { return float64(g.awake) }

func (g *game) Agents(players []world.Pose) (agents []scene.Agent) {
	for _, e := range g.enemies {
		if e.state != gone {
			_, distance := world.Nearest(players, e.Pos)
			agents = append(agents, scene.Agent{
				ID: e.ID, Class: e.spawner.Class, State: string(e.state), Tier: tiering.Names()[e.Tier], Reason: e.Reason, Distance: distance,
			})
		}
	}
	return agents
}
