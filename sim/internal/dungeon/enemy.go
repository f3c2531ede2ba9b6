package dungeon

import (
	"math"
	"math/rand/v2"

	"github.com/telemd/telemd/sim/internal/density"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/tiering"
	"github.com/telemd/telemd/sim/internal/world"
)

type state string

const (
	idle            state = "idle"
	airborne        state = "airborne"
	engaged         state = "engaged"
	attacking       state = "attacking"
	hitReact        state = "hit-react"
	phaseTransition state = "phase-transition"
	dead            state = "dead"
	gone            state = "gone"
)

// Distances are in units, speeds in units a second, and times in seconds.
const (
	gruntNotice, archerNotice = 1400, 3400
	loseDistance, meleeReach  = 3800, 300
	strollRadius              = 150
	strollSpeed, chaseSpeed   = 60, 450

	memorySeconds, attackSeconds, reactSeconds = 0.6, 0.5, 0.3
	jumpSeconds, phaseSeconds                  = 0.7, 1.2

	hitsToKill, hitsPerPhase = 3, 10
)

type enemy struct {
	tiering.Agent
	spawner density.Spawner
	state   state
	// until is when the state ends or, for one who is engaged, when the players are forgotten.
	until float64
	goal  world.Vec
	hits  int
}

func (e *enemy) alive() bool { return e.state != dead && e.state != gone }

func (e *enemy) enter(s state, until float64) {
	e.state, e.until = s, until
	e.Airborne = s == airborne
	e.Fighting = s == engaged || s == attacking || s == hitReact || s == phaseTransition
}

// think moves a living, awake enemy on by one frame.
func (e *enemy) think(t scene.Tick, hostile bool, rng *rand.Rand) {
	nearest, distance := world.Nearest(t.Players, e.Pos)
	notice := float64(gruntNotice)
	if e.spawner.Class != classGrunt {
		notice = archerNotice
	}
	switch {
	case e.state == idle && hostile && distance < notice:
		e.enter(engaged, t.Now+memorySeconds)
	case e.state == idle:
		e.wander(t, rng)
	case e.state == engaged && distance < meleeReach:
		e.enter(attacking, t.Now+attackSeconds)
	case e.state == engaged && distance < loseDistance:
		e.until = t.Now + memorySeconds
		if e.spawner.Class == classGrunt {
			e.Pos = e.Pos.Toward(t.Players[nearest].Pos, chaseSpeed*t.DT)
		}
	case t.Now < e.until:
	case e.state == engaged || e.state == airborne:
		e.enter(idle, t.Now+1)
	default:
		e.enter(engaged, t.Now+memorySeconds)
	}
}

func (e *enemy) wander(t scene.Tick, rng *rand.Rand) {
	const jumpChance = 0.15
	e.Pos = e.Pos.Toward(e.goal, strollSpeed*t.DT)
	if t.Now < e.until {
		return
	}
	if rng.Float64() < jumpChance {
		e.enter(airborne, t.Now+jumpSeconds)
		return
	}
	e.goal = e.spawner.Pos.Add(world.Heading(2 * math.Pi * rng.Float64()).Scale(strollRadius * rng.Float64()))
	e.until = t.Now + 3 + 3*rng.Float64()
}

// hurt lands a blow, and reports whether it killed. The boss only changes phase.
func (e *enemy) hurt(now float64) (killed bool) {
	e.hits++
	switch {
	case e.Boss && e.hits%hitsPerPhase == 0:
		e.enter(phaseTransition, now+phaseSeconds)
	case e.state != phaseTransition:
		e.enter(hitReact, now+reactSeconds)
	}
	return !e.Boss && e.hits >= hitsToKill
}
