// Package spawning selects where creatures appear: it streams sublevels,
// merges their volumes, checks list conditions, filters points and picks one.
package spawning

import (
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// Config is the spawn policy. Distances are in units and times in seconds.
type Config struct {
	// The sublevels within StreamDistance are loaded, up to MaxSublevels.
	StreamDistance float64
	MaxSublevels   int
	Merge          bool
	// A point is valid from Sight to Sight+Band away, and within ArcDegrees of straight ahead.
	Sight, Band, ArcDegrees float64
	CacheSeconds            float64
	// MaxRefreshes bounds the stale caches that are refreshed in one frame.
	MaxRefreshes int
	// MaxPerFrame bounds spawns, unless it is 0.
	MaxPerFrame int
	// Spacing is how far apart a list with KeepApart stays.
	Spacing float64
}

// Configure declares the spawn selection settings.
func Configure(s *setting.Set) Config {
	return Config{
		StreamDistance: s.Number("spawn.stream_distance", 9000, setting.Units(), "spawn sublevels this near are loaded"),
		MaxSublevels:   s.Int("spawn.max_sublevels", 3, setting.Count(1, 100), "most spawn sublevels loaded at once"),
		Merge:          s.Switch("spawn.merge_volumes", true, "volumes with the same list share one check of its conditions"),
		Sight:          s.Number("spawn.sight_distance", 4000, setting.Units(), "spawns are further away than this"),
		Band:           s.Number("spawn.band", 1500, setting.Units(), "depth of the band beyond sight in which they appear"),
		ArcDegrees:     s.Number("spawn.arc_degrees", 40, setting.Range{Max: 180, Unit: "degrees"}, "how far off straight ahead they appear"),
		CacheSeconds:   s.Number("spawn.cache_s", 0.5, setting.Seconds(), "about how long filtered points are reused; 0 filters in every frame"),
		MaxRefreshes:   s.Int("spawn.max_refreshes", 1, setting.Count(1, 1000), "most stale caches refreshed in one frame"),
		MaxPerFrame:    s.Int("spawn.max_per_frame", 1, setting.Count(0, 1000), "most spawns in one frame; 0 is no limit"),
		Spacing:        s.Number("spawn.boat_spacing", 1500, setting.Units(), "least distance between a new boat and another"),
	}
}

// List is a kind of thing to spawn, and when it may be.
type List struct {
	Class string
	// Weight is how often it is picked against the other lists that have a point.
	Weight float64
	// DayOnly and MinProgress are its conditions.
	DayOnly     bool
	MinProgress float64
	// Rests takes a point out of use until what spawned there is gone.
	Rests     bool
	KeepApart bool
}

// Point is a place where something can spawn.
type Point struct {
	Pos world.Vec
	// Resting is cleared by the game when what spawned here is gone.
	Resting bool
}

// Volume is points that share a list.
type Volume struct {
	List   *List
	Points []Point
}

// Sublevel is volumes that are loaded together.
type Sublevel struct {
	Area    world.Rect
	Volumes []Volume
}

// Situation is what conditions and filters look at.
type Situation struct {
	Now      float64
	Players  []world.Pose
	Day      bool
	Progress float64
	// Apart is the places of the living things whose list has KeepApart.
	Apart []world.Vec
}

// Spawn is a decision to put something at a point.
type Spawn struct {
	List  *List
	Point *Point
}

// Work is what one frame's selection did.
type Work struct {
	Conditions, Points int
	Spawns             []Spawn
}
