package spawning

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/telemd/telemd/sim/internal/world"
)

// collection is volumes whose conditions are checked, and points cached, as one.
type collection struct {
	list    *List
	volumes []*Volume
	allowed bool
	valid   []*Point
	staleAt float64
}

// Selector picks spawns for one level.
type Selector struct {
	Config
	rng         *rand.Rand
	sublevels   []*Sublevel
	loaded      []*Sublevel
	collections []*collection
	arcCosine   float64
}

// New returns a Selector with nothing loaded.
func New(cfg Config, sublevels []*Sublevel, rng *rand.Rand) *Selector {
	return &Selector{Config: cfg, rng: rng, sublevels: sublevels, arcCosine: world.Cos(cfg.ArcDegrees)}
}

// Loaded counts the sublevels that are streamed in.
func (s *Selector) Loaded() int { return len(s.loaded) }

// Update runs one frame of selection, and picks up to wanted spawns.
func (s *Selector) Update(at Situation, wanted int) (work Work) {
	s.stream(at.Players[0].Pos)
	var stale []*collection
	for _, c := range s.collections {
		work.Conditions++
		c.allowed = (at.Day || !c.list.DayOnly) && at.Progress >= c.list.MinProgress
		if c.allowed && at.Now >= c.staleAt {
			stale = append(stale, c)
		}
	}
	if s.CacheSeconds > 0 {
		slices.SortStableFunc(stale, func(a, b *collection) int { return cmp.Compare(a.staleAt, b.staleAt) })
		stale = stale[:min(len(stale), s.MaxRefreshes)]
	}
	for _, c := range stale {
		work.Points += s.filter(c, at)
	}

	if s.MaxPerFrame > 0 {
		wanted = min(wanted, s.MaxPerFrame)
	}
	for range wanted {
		spawn, found := s.pick(at)
		if !found {
			continue
		}
		spawn.Point.Resting = spawn.List.Rests
		if spawn.List.KeepApart {
			at.Apart = append(slices.Clip(at.Apart), spawn.Point.Pos)
		}
		work.Spawns = append(work.Spawns, spawn)
	}
	return work
}

// stream loads the nearest sublevels, and gathers their volumes into collections.
func (s *Selector) stream(player world.Vec) {
	var near []*Sublevel
	for _, sublevel := range s.sublevels {
		if sublevel.Area.Dist(player) <= s.StreamDistance {
			near = append(near, sublevel)
		}
	}
	slices.SortStableFunc(near, func(a, b *Sublevel) int { return cmp.Compare(a.Area.Dist(player), b.Area.Dist(player)) })
	near = near[:min(len(near), s.MaxSublevels)]
	if slices.Equal(near, s.loaded) {
		return
	}
	before := s.collections
	s.loaded, s.collections = near, nil
	for _, sublevel := range near {
		for v := range sublevel.Volumes {
			volume := &sublevel.Volumes[v]
			i := slices.IndexFunc(s.collections, func(c *collection) bool { return s.Merge && c.list == volume.List })
			if i < 0 {
				i, s.collections = len(s.collections), append(s.collections, &collection{list: volume.List})
			}
			s.collections[i].volumes = append(s.collections[i].volumes, volume)
		}
	}
	for _, c := range s.collections {
		if i := slices.IndexFunc(before, func(old *collection) bool { return slices.Contains(old.volumes, c.volumes[0]) }); i >= 0 {
			c.valid, c.staleAt = before[i].valid, before[i].staleAt
		}
	}
}

func (s *Selector) filter(c *collection, at Situation) (points int) {
	const stagger = 0.4
	c.valid, c.staleAt = nil, at.Now+s.CacheSeconds*(1+stagger*(s.rng.Float64()-0.5))
	for _, volume := range c.volumes {
		points += len(volume.Points)
		for p := range volume.Points {
			if point := &volume.Points[p]; s.inArc(point.Pos, at.Players) {
				c.valid = append(c.valid, point)
			}
		}
	}
	return points
}

func (s *Selector) inArc(pos world.Vec, players []world.Pose) bool {
	nearest, _ := world.Nearest(players, pos)
	distance, ahead := players[nearest].Bearing(pos)
	return distance >= s.Sight && distance <= s.Sight+s.Band && ahead >= s.arcCosine
}

// pick makes one attempt. It fails if the point that it draws cannot be used.
func (s *Selector) pick(at Situation) (spawn Spawn, found bool) {
	var chosen *collection
	var total float64
	for _, c := range s.collections {
		if !c.allowed || len(c.valid) == 0 {
			continue
		}
		total += c.list.Weight
		if s.rng.Float64()*total < c.list.Weight {
			chosen = c
		}
	}
	if chosen == nil {
		return spawn, false
	}
	point := chosen.valid[s.rng.IntN(len(chosen.valid))]
	// The cache is a little old, and a player may have come within sight since.
	_, distance := world.Nearest(at.Players, point.Pos)
	crowded := chosen.list.KeepApart && slices.ContainsFunc(at.Apart, func(other world.Vec) bool { return other.Dist(point.Pos) < s.Spacing })
	return Spawn{chosen.list, point}, distance >= s.Sight && !point.Resting && !crowded
}
