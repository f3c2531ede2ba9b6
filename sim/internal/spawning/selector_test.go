package spawning

import (
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// randomSea is five sublevels in a row, each with two volumes of each list.
func randomSea(rng *rand.Rand) (all []*Sublevel) {
	lists := []*List{
		{Class: "plain", Weight: 1}, {Class: "late", Weight: 1, MinProgress: 0.5},
		{Class: "apart", Weight: 1, KeepApart: true}, {Class: "resting", Weight: 1, DayOnly: true, Rests: true},
	}
	for i := range 5 {
		sublevel := &Sublevel{Area: world.Rect{Min: world.Vec{X: 6000 * float64(i), Y: -5000}, Max: world.Vec{X: 6000 * float64(i+1), Y: 5000}}}
		for v := range 2 * len(lists) {
			volume, shift := Volume{List: lists[v/2]}, world.Vec{X: rng.Float64(), Y: rng.Float64()}
			for p := range 30 {
				volume.Points = append(volume.Points, Point{Pos: sublevel.Area.Scatter(p, shift)})
			}
			sublevel.Volumes = append(sublevel.Volumes, volume)
		}
		all = append(all, sublevel)
	}
	return all
}

func TestSpawnsObeyEveryFilter(t *testing.T) {
	byClass := map[string]int{}
	for seed := range uint64(40) {
		rng := world.Stream(seed, "test")
		s := New(Configure(setting.New()), randomSea(rng), rng)
		at := Situation{Players: []world.Pose{{Facing: world.Vec{X: 1}}}}
		taken := map[*Point]bool{}
		for range 600 {
			at.Now += 0.03
			at.Day, at.Progress = rng.IntN(2) == 0, at.Now/18
			at.Players[0].Pos.X += 30
			work := s.Update(at, rng.IntN(30))
			if len(work.Spawns) > 1 || s.Loaded() > 3 || s.Loaded() < 2 || work.Conditions != 4 {
				t.Fatalf("seed %d: %d spawns, %d sublevels and %d checks in a frame", seed, len(work.Spawns), s.Loaded(), work.Conditions)
			}
			for _, spawn := range work.Spawns {
				list, pos := spawn.List, spawn.Point.Pos
				byClass[list.Class]++
				// The player has moved on a little since the point was cached.
				if distance, ahead := at.Players[0].Bearing(pos); distance < s.Sight || distance > s.Sight+s.Band || ahead < world.Cos(s.ArcDegrees+12) {
					t.Fatalf("seed %d: a spawn is %.0f away, at a cosine of %.2f", seed, distance, ahead)
				}
				if (list.DayOnly && !at.Day) || at.Progress < list.MinProgress || (list.Rests && taken[spawn.Point]) {
					t.Fatalf("seed %d: %s spawned against its conditions, or on a resting point", seed, list.Class)
				}
				taken[spawn.Point] = true
				if list.KeepApart {
					if _, gap := world.Nearest(poses(at.Apart), pos); gap < s.Spacing {
						t.Fatalf("seed %d: two that keep apart are %.0f from each other", seed, gap)
					}
					at.Apart = append(at.Apart, pos)
				}
			}
		}
	}
	if len(byClass) != 4 {
		t.Fatalf("spawns by class = %v, want all four", byClass)
	}
}

func poses(places []world.Vec) (all []world.Pose) {
	for _, pos := range places {
		all = append(all, world.Pose{Pos: pos})
	}
	return all
}

func TestEachLayerSavesWork(t *testing.T) {
	second := func(name, value string) (total Work) {
		rng := world.Stream(1, "test")
		s := New(Configure(setting.New(map[string]string{name: value})), randomSea(rng), rng)
		for frame := range 600 {
			work := s.Update(Situation{Now: float64(frame) / 60, Players: []world.Pose{{Facing: world.Vec{X: 1}}}, Day: true, Progress: 1}, 0)
			total.Conditions, total.Points = total.Conditions+work.Conditions, total.Points+work.Points
		}
		return total
	}
	usual := second("", "")
	if uncached := second("spawn.cache_s", "0"); uncached.Points < 25*usual.Points || uncached.Points > 35*usual.Points {
		t.Errorf("%d points without the cache and %d with; half a second at 60 fps should save 30 times", uncached.Points, usual.Points)
	}
	if unmerged := second("spawn.merge_volumes", "false"); unmerged.Conditions != 4*usual.Conditions {
		t.Errorf("%d checks without merging and %d with; two sublevels of two volumes should save 4 times", unmerged.Conditions, usual.Conditions)
	}
}
