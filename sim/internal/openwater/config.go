// Package openwater is the scenario of a swimmer round whom creatures are
// spawned, ranked and despawned without pause.
package openwater

import (
	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/significance"
	"github.com/telemd/telemd/sim/internal/spawning"
)

const system = "creature"

type config struct {
	buckets   significance.Config
	selection spawning.Config

	population, poolSize     int
	zoneShares, modifiers    []float64
	pooling, losesPooled     bool
	daySeconds, storySeconds float64

	tickMS, navigationMS, scoreMS, conditionMS, pointMS float64
	buildMS, resetMS, stasisMS, destroyMS, oceanMS      float64
}

// Scenario describes the open water.
func Scenario() scene.Scenario {
	return scene.Scenario{
		Name: "openwater", About: "significance buckets, spawn selection, an object pool",
		Players: 1, Configure: configure,
	}
}

func configure(s *setting.Set, d device.Device, bugs scene.Bugs) scene.Level {
	cost, population := setting.Cost(), 48
	if d.Name == device.Deck || d.Name == device.Switch {
		population = 38
	}
	lasting := setting.Range{Min: 1, Max: 1e6, Unit: "s"}
	c := config{
		buckets:      significance.Configure(s, d),
		modifiers:    s.Numbers("significance.class_modifiers", []float64{1, 0.8, 0.9, 1.1}, setting.Factor(), "multiply the scores of fish, hunters, boats and beachgoers"),
		scoreMS:      s.Number("significance.score_ms", 0.003, cost, "scoring and sorting one actor"),
		tickMS:       s.Number("creature.tick_ms", 0.16, cost, "one creature's tick"),
		navigationMS: s.Number("creature.navigation_ms", 0.04, cost, "its navigation in that tick"),
		selection:    spawning.Configure(s),
		population:   s.Int("spawn.population", population, setting.Count(0, 5000), "creatures wanted in the fullest zone"),
		zoneShares:   s.Numbers("spawn.zone_shares", []float64{0.5, 1, 0.55, 0.5}, setting.Share(), "share of that in the lagoon, reef, harbour and beach"),
		conditionMS:  s.Number("spawn.condition_ms", 0.012, cost, "checking one collection's conditions"),
		pointMS:      s.Number("spawn.point_ms", 0.00008, cost, "filtering one point"),
		buildMS:      s.Number("spawn.build_ms", 17, cost, "building a creature, which the pool saves"),
		resetMS:      s.Number("spawn.reset_ms", 5.5, cost, "setting a creature up, built or pooled"),
		stasisMS:     s.Number("despawn.stasis_ms", 0.15, cost, "putting a creature back in the pool"),
		destroyMS:    s.Number("despawn.destroy_ms", 1.5, cost, "destroying one"),
		pooling:      s.Switch("pool.enabled", true, "reuse despawned creatures"),
		poolSize:     s.Int("pool.size", population+2, setting.Count(0, 5000), "creatures of each class built while the level loads"),
		oceanMS:      s.Number("level.ocean_ms", 4.4, cost, "waves and buoyancy in every frame"),
		daySeconds:   s.Number("level.day_s", 192, lasting, "a day and a night; people are out by day"),
		storySeconds: s.Number("level.story_s", 100, lasting, "time to finish the story; hunters come a fifth of the way in"),
		losesPooled:  bugs.LosePooled,
	}
	return scene.Level{Route: route(), Looks: looks(), Start: c.start}
}
