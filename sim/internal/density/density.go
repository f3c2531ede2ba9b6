// Package density decides which of a dungeon's spawners fire.
package density

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// Spawner is a place where an enemy can start.
type Spawner struct {
	// Name is unique, and fixes the order of the rolls.
	Name  string
	Pos   world.Vec
	Class string
	// Environment marks filler. The others belong to content rooms, and always fire.
	Environment bool
}

// Policy thins out environment spawners.
type Policy struct {
	Chance float64
	// Cap is the most that fire, unless it is 0.
	Cap int
	// IgnoreCap is a bug: those that fired are never counted.
	IgnoreCap bool
}

// Configure declares the density settings.
func Configure(s *setting.Set) Policy {
	return Policy{
		Chance: s.Number("spawn.environment_chance", 1, setting.Share(), "chance that an environment spawner fires"),
		Cap:    s.Int("spawn.environment_cap", 36, setting.Count(0, 1e5), "most environment spawners that fire; 0 is no cap"),
	}
}

// Activate returns the spawners that fire, sorted by name. The order in which
// they were loaded makes no difference.
func (p Policy) Activate(spawners []Spawner, seed uint64) (fired []Spawner) {
	rng, environment := world.Stream(seed, "density"), 0
	byName := func(a, b Spawner) int { return cmp.Compare(a.Name, b.Name) }
	for _, spawner := range slices.SortedFunc(slices.Values(spawners), byName) {
		if spawner.Environment {
			if rng.Float64() >= p.Chance || (p.Cap > 0 && environment == p.Cap) {
				continue
			}
			if !p.IgnoreCap {
				environment++
			}
		}
		fired = append(fired, spawner)
	}
	return fired
}
