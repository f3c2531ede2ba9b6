package openwater

import (
	"github.com/telemd/telemd/sim/internal/render"
	"github.com/telemd/telemd/sim/internal/spawning"
	"github.com/telemd/telemd/sim/internal/world"
)

const (
	lagoon  = "lagoon"
	reef    = "reef"
	harbour = "harbour"
	beach   = "beach"
)

// The route is a square, with a zone along each side.
const side = 10800

func route() world.Route {
	corners := []world.Vec{{}, {X: side}, {X: side, Y: side}, {Y: side}}
	return world.Circuit([]string{lagoon, reef, harbour, beach}, corners, 12)
}

func looks() map[string]render.Look {
	return map[string]render.Look{
		lagoon:  {Geometry: 0.7, Foliage: 0.7, Water: 1.6, Lights: 0.7, Fog: 1.2},
		reef:    {Geometry: 0.9, Foliage: 0.9, Water: 1.5, Lights: 0.7, Fog: 1.1},
		harbour: {Geometry: 1, Foliage: 0.2, Water: 1.4, Lights: 1.1, Fog: 0.8},
		beach:   {Geometry: 0.8, Foliage: 0.6, Water: 1.3, Lights: 0.8, Fog: 0.6},
	}
}

// class is a kind of creature.
type class struct {
	list spawning.List
	// size multiplies the cost of a spawn, and speed is in units a second.
	size, speed float64
}

const fish, hunter, boat, beachgoer = 0, 1, 2, 3

func classes() []*class {
	return []*class{
		fish:      {spawning.List{Class: "fish", Weight: 1}, 0.97, 120},
		hunter:    {spawning.List{Class: "hunter", Weight: 0.15, MinProgress: 0.2}, 1.03, 200},
		boat:      {spawning.List{Class: "boat", Weight: 0.2, KeepApart: true}, 1.06, 80},
		beachgoer: {spawning.List{Class: "beachgoer", Weight: 0.6, DayOnly: true, Rests: true}, 1, 15},
	}
}

// sublevels lays spawn volumes along each side of the route.
func sublevels(kinds []*class, seed uint64) (all []*spawning.Sublevel) {
	const margin, volumes, points = 5500, 3, 145
	rng := world.Stream(seed, "openwater")
	residents := map[string][]int{
		lagoon: {fish, hunter, boat, beachgoer}, reef: {fish, hunter},
		harbour: {fish, hunter, boat, beachgoer}, beach: {fish, hunter, boat, beachgoer},
	}
	for _, leg := range route() {
		path := world.Rect{
			Min: world.Vec{X: min(leg.From.X, leg.To.X), Y: min(leg.From.Y, leg.To.Y)},
			Max: world.Vec{X: max(leg.From.X, leg.To.X), Y: max(leg.From.Y, leg.To.Y)},
		}
		sublevel, spread := &spawning.Sublevel{Area: path}, world.Vec{X: margin, Y: margin}
		water := world.Rect{Min: path.Min.Sub(spread), Max: path.Max.Add(spread)}
		for _, kind := range residents[leg.Zone] {
			shift := world.Vec{X: rng.Float64(), Y: rng.Float64()}
			for v := range volumes {
				volume := spawning.Volume{List: &kinds[kind].list}
				for p := range points {
					volume.Points = append(volume.Points, spawning.Point{Pos: water.Scatter(v*points+p, shift)})
				}
				sublevel.Volumes = append(sublevel.Volumes, volume)
			}
		}
		all = append(all, sublevel)
	}
	return all
}
