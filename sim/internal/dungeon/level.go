package dungeon

import (
	"fmt"
	"math"

	"github.com/telemd/telemd/sim/internal/density"
	"github.com/telemd/telemd/sim/internal/render"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/world"
)

const (
	forest = "forest"
	stairs = "stairs"
	crypt  = "crypt"
	arena  = "arena"

	classGrunt  = "grunt"
	classArcher = "archer"
	classBoss   = "boss"
)

// The forest, the stairs and the crypt lie along the x axis. Content rooms
// line the path, and filler tiles lie on both sides of them. The arena is
// reached by a portal.
const (
	westWall, stairsX, cryptX, portalX, eastWall = -4000, 9800, 15400, 25200, 30000
	roomEdge, fillerEdge                         = 3200, 5200
	arenaX, arenaY                               = 12000, 16000
	orbitRadius                                  = 450
)

func route(landing float64) world.Route {
	along := func(x float64) world.Vec { return world.Vec{X: x} }
	centre := world.Vec{X: arenaX, Y: arenaY}
	return world.Route{
		{Zone: crypt, From: along(cryptX), To: along(portalX), Seconds: 14},
		{Zone: arena, From: centre.Add(along(landing)), To: centre.Add(along(-orbitRadius)), Seconds: 1.8},
		{Zone: arena, From: centre, To: centre, Seconds: 11.2, Orbit: orbitRadius, Turns: 4},
		{Zone: forest, Seconds: 1, Loading: true},
		{Zone: forest, To: along(stairsX), Seconds: 13},
		{Zone: stairs, From: along(stairsX), To: along(cryptX), Seconds: 7},
	}
}

func looks() map[string]render.Look {
	return map[string]render.Look{
		forest: {Geometry: 1, Foliage: 1, Water: 1, Lights: 1, Fog: 1},
		stairs: {Geometry: 0.85, Foliage: 0.4, Water: 0.6, Lights: 0.8, Fog: 0.7},
		crypt:  {Geometry: 1.05, Foliage: 0.2, Water: 1.1, Lights: 1.2, Fog: 1.2},
		arena:  {Geometry: 0.9, Foliage: 0.5, Water: 0.7, Lights: 1.3, Fog: 0.9},
	}
}

// spawners lays the level out from its seed.
func (c config) spawners(env scene.Env) (all []density.Spawner) {
	add := func(group string, i int, class string, pos world.Vec) {
		all = append(all, density.Spawner{Name: fmt.Sprintf("%s/%06d", group, i), Pos: pos, Class: class, Environment: group == "tile"})
	}
	count := func(zone string, usual float64) int { return int(math.Round(usual * env.Scale.In(zone).EnemyCount)) }
	if c.testRoom > 0 {
		const reach, goldenAngle = 9000, 2.399963
		middle := route(c.landing).Viewpoint(forest).Pos
		n := count(forest, float64(c.testRoom))
		for i := range n {
			add("test", i, classGrunt, middle.Add(world.Heading(goldenAngle*float64(i)).Scale(reach*(float64(i)+0.5)/float64(n))))
		}
		return all
	}

	rng := world.Stream(env.LevelSeed, "dungeon")
	shift := func() world.Vec { return world.Vec{X: rng.Float64(), Y: rng.Float64()} }
	area := func(x0, y0, x1, y1 float64) world.Rect {
		return world.Rect{Min: world.Vec{X: x0, Y: y0}, Max: world.Vec{X: x1, Y: y1}}
	}
	for r, room := range []struct {
		zone string
		area world.Rect
	}{
		{forest, area(westWall, -roomEdge, stairsX, roomEdge)},
		{stairs, area(stairsX, -roomEdge, cryptX, roomEdge)},
		{crypt, area(cryptX, -roomEdge, eastWall, roomEdge)},
		{arena, area(arenaX+4400, arenaY-1500, arenaX+4800, arenaY+1500)},
	} {
		sequence := shift()
		for i := range count(room.zone, c.roomEnemies[r]) {
			class := classGrunt
			if i%4 == 1 {
				class = classArcher
			}
			add(room.zone, i, class, room.area.Scatter(i, sequence))
		}
	}

	strip, sequence := area(westWall, roomEdge-fillerEdge, eastWall, fillerEdge-roomEdge), shift()
	for i := range c.fillerSpawners {
		pos := strip.Scatter(i, sequence)
		pos.Y += math.Copysign(roomEdge, pos.Y)
		add("tile", i, classGrunt, pos)
	}

	ledge, sequence := area(portalX-1500, 4000, portalX+2500, 4400), shift()
	for i := range c.sentries {
		add("ledge", i, classGrunt, ledge.Scatter(i, sequence))
	}

	// The gallery looks down on the arena from just about the sleep distance.
	centre := world.Vec{X: arenaX, Y: arenaY}
	gallery, sequence := area(6750, -0.9, 7250, 0.9), shift()
	for i := range c.gallery {
		polar := gallery.Scatter(i, sequence)
		add("gallery", i, classGrunt, centre.Add(world.Heading(polar.Y).Scale(polar.X)))
	}
	add("boss", 0, classBoss, centre)
	return all
}
