// Package scene is the contract between the frame loop and a scenario.
package scene

import (
	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/render"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// Scenario is one small game.
type Scenario struct {
	Name, About string
	// Players is how many play by default.
	Players int
	// Enemies says that it answers to the enemy parts of a Scale.
	Enemies bool
	// Configure declares the scenario's settings, and returns its level with them applied.
	Configure func(*setting.Set, device.Device, Bugs) Level
}

// Level is a scenario that is ready to be played.
type Level struct {
	Route world.Route
	Looks map[string]render.Look
	// Lag, if set, is how many seconds each player trails the one before.
	// Otherwise they keep together.
	Lag   float64
	Start func(Env) Game
}

// Env is what a game starts from.
type Env struct {
	Meter *meter.Meter
	// LevelSeed lays the level out, and Seed decides what happens in it.
	LevelSeed, Seed uint64
	Scale           Scale
}

// Game is a level being played.
type Game interface {
	// Step plays one frame, and charges its work to the meter.
	Step(Tick)
	// Characters is how many there were to draw or replicate in the last frame.
	Characters() float64
	Agents(players []world.Pose) []Agent
}

// Tick is one frame's input. Times are in seconds, and DT is how long the frame before took.
type Tick struct {
	Now, DT float64
	Zone    string
	Players []world.Pose
}

// Agent is a line of a dump.
type Agent struct {
	ID                         uint64
	Class, State, Tier, Reason string
	Distance                   float64
}

// Bugs are mistakes in the systems' code. Unlike settings, a run never reports them.
type Bugs struct {
	IgnoreCombat, IgnoreDensityCap bool
	LosePooled, RankBySignificance bool
	KeepGarbage, Crash             bool
	// BlockedVent is the machine's fault, and not the game's.
	BlockedVent bool
	// These cause hitches that no stat accounts for in full.
	WaitForNavTiles, CompileLate, LoadInPlay bool
}

// Scale makes a build dearer or cheaper than the one before. 1 changes nothing.
type Scale struct {
	All, Shadows, Props, EnemyCount, EnemyCost float64
	// Zone confines the change, unless it is Everywhere.
	Zone string
}

// Everywhere is the Zone of a Scale that is not confined.
const Everywhere = "all"

// In returns the scale that holds in a zone.
func (s Scale) In(zone string) Scale {
	if s.Zone == Everywhere || s.Zone == zone {
		return s
	}
	return Scale{All: 1, Shadows: 1, Props: 1, EnemyCount: 1, EnemyCost: 1, Zone: zone}
}
