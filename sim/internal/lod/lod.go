// Package lod gives thousands of entities a level of detail by their viewers,
// under a cap for each level, and ticks them a chunk at a time.
package lod

import (
	"math"
	"math/rand/v2"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// Level is an entity's level of detail.
type Level uint8

// The levels, best first.
const (
	High Level = iota
	Medium
	Low
	Off
	levels
)

// Names returns the levels' names, best first.
func Names() []string { return []string{"high", "medium", "low", "off"} }

// Collector is how an entity is measured against the viewers. It has one, never both.
type Collector uint8

// ByDistance ignores where viewers look. ByVisibility has longer distances while a viewer sees it.
const (
	ByDistance Collector = iota
	ByVisibility
)

// Config is the LOD policy. Lists run from High on.
type Config struct {
	// Base and Visible hold the distance at which each of the first three levels ends.
	Base, Visible []float64
	// Hysteresis is the share by which a distance or the frustum grows for an entity already inside it.
	Hysteresis float64
	FOVDegrees float64
	// Caps bounds the count of each of the first three levels.
	Caps []float64
	// Intervals holds the seconds between ticks in each level.
	Intervals []float64
	// Jitter is the share by which an interval varies. 0 is deterministic.
	Jitter    float64
	ChunkSize int
}

// Configure declares the LOD settings.
func Configure(s *setting.Set) Config {
	units := setting.Units()
	c := Config{
		Base:       s.Numbers("lod.base_distances", []float64{1200, 3500, 9000}, units, "where high, medium and low end for an unseen entity"),
		Visible:    s.Numbers("lod.visible_distances", []float64{2500, 7000, 18000}, units, "where they end for one in a frustum"),
		Hysteresis: s.Number("lod.hysteresis", 0.1, setting.Share(), "how much further an entity goes before it loses a level"),
		FOVDegrees: s.Number("lod.fov_degrees", 90, setting.Range{Min: 1, Max: 180, Unit: "degrees"}, "width of a viewer's frustum"),
		Caps:       s.Numbers("lod.max_counts", []float64{100, 500, 3000}, setting.Count(0, 1e6), "most entities in high, medium and low"),
		Intervals:  s.Numbers("lod.tick_intervals_s", []float64{0, 0.1, 0.3, 1}, setting.Seconds(), "time between a chunk's ticks in each level"),
		Jitter:     s.Number("lod.jitter", 0.25, setting.Share(), "how much that time varies, to spread chunks over frames"),
		ChunkSize:  s.Int("lod.chunk_size", 128, setting.Count(1, 1e5), "most entities in a chunk"),
	}
	if s.Switch("lod.deterministic", false, "tick intervals have no jitter") {
		c.Jitter = 0
	}
	return c
}

// Entity is one member of a crowd.
type Entity struct {
	Pos       world.Vec
	Collector Collector
	Level     Level
	Visible   bool
	// Capped says that it deserves a better level, which was full.
	Capped bool
}

// System holds a crowd. A chunk is the entities of one level among ChunkSize neighbours in Entities.
type System struct {
	Config
	Entities []Entity
	Counts   [levels]int

	rng *rand.Rand
	// due holds each chunk's next tick.
	due              [][levels]float64
	cosine, leniency float64
}

// New returns a System in which every entity is Off until its first tick.
func New(cfg Config, entities []Entity, rng *rand.Rand) *System {
	s := &System{
		Config: cfg, Entities: entities, rng: rng, due: make([][levels]float64, (len(entities)+cfg.ChunkSize-1)/cfg.ChunkSize),
		cosine: world.Cos(cfg.FOVDegrees / 2), leniency: world.Cos(cfg.FOVDegrees / 2 * (1 + cfg.Hysteresis)),
	}
	for i := range entities {
		entities[i].Level = Off
	}
	s.Counts[Off] = len(entities)
	if cfg.Jitter > 0 {
		for i := range s.due {
			for level, interval := range cfg.Intervals {
				s.due[i][level] = interval * rng.Float64()
			}
		}
	}
	return s
}

// Update ticks the chunks that are due. It calls tick for each of their
// entities, with the level that it had, after giving it its new one.
func (s *System) Update(now float64, viewers []world.Pose, tick func(index int, from Level)) {
	for group := range s.due {
		var ticking [levels]bool
		for level, due := range s.due[group] {
			ticking[level] = now >= due
			if ticking[level] {
				s.due[group][level] = now + s.Intervals[level]*(1+s.Jitter*(2*s.rng.Float64()-1))
			}
		}
		first := group * s.ChunkSize
		entities := s.Entities[first:min(first+s.ChunkSize, len(s.Entities))]
		for i := range entities {
			if e := &entities[i]; ticking[e.Level] {
				from := e.Level
				s.place(e, s.dueLevel(e, viewers))
				tick(first+i, from)
			}
		}
	}
}

func (s *System) dueLevel(e *Entity, viewers []world.Pose) Level {
	cosine := s.cosine
	if e.Visible {
		cosine = s.leniency
	}
	nearest, nearestSeeing := math.Inf(1), math.Inf(1)
	for _, viewer := range viewers {
		distance, ahead := viewer.Bearing(e.Pos)
		nearest = min(nearest, distance)
		if e.Collector == ByVisibility && ahead >= cosine {
			nearestSeeing = min(nearestSeeing, distance)
		}
	}
	e.Visible = !math.IsInf(nearestSeeing, 1)
	for level := range Off {
		stretch := 1.0
		if level >= e.Level {
			stretch += s.Hysteresis
		}
		if nearest <= s.Base[level]*stretch || nearestSeeing <= s.Visible[level]*stretch {
			return level
		}
	}
	return Off
}

// place gives an entity the best level that has room, from the one it deserves down.
func (s *System) place(e *Entity, dueLevel Level) {
	s.Counts[e.Level]--
	e.Level = dueLevel
	for e.Level < Off && float64(s.Counts[e.Level]+1) > s.Caps[e.Level] {
		e.Level++
	}
	e.Capped = e.Level != dueLevel
	s.Counts[e.Level]++
}
