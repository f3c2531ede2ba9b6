// Package dungeon is the scenario of a party that fights its way through
// rooms of tiered enemies.
package dungeon

import (
	"strings"

	"github.com/telemd/telemd/sim/internal/density"
	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/tiering"
)

const system = "enemy"

type config struct {
	tiering tiering.Config
	density density.Policy

	roomEnemies                                 []float64
	fillerSpawners, sentries, gallery, testRoom int
	landing                                     float64
	combat                                      bool

	tierMS                   [2]float64
	sleepMS, wakeMS, spawnMS float64
	// What each awake enemy pays when a flat saving is switched off, else 0.
	unseenPoseMS, idleTraceMS, physicsMS, replicatedSenseMS float64
}

// Scenario describes the dungeon.
func Scenario() scene.Scenario {
	return scene.Scenario{
		Name: "dungeon", About: "enemy tiers and hibernation, spawn density, scalability profiles",
		Players: 2, Enemies: true, Configure: configure,
	}
}

func configure(s *setting.Set, _ device.Device, bugs scene.Bugs) scene.Level {
	cost, agents := setting.Cost(), setting.Count(0, 5000)
	forgone := func(name, about string, ms float64) float64 {
		on := s.Switch("saving."+name, true, about)
		ms = s.Number("saving."+name+"_ms", ms, cost, "what an awake enemy pays without that saving")
		if on {
			return 0
		}
		return ms
	}
	c := config{
		tiering: tiering.Configure(s),
		tierMS: [2]float64{
			s.Number("enemy.full_ms", 0.94, cost, "an enemy's frame at full detail"),
			s.Number("enemy.low_ms", 0.35, cost, "an enemy's frame at low detail"),
		},
		sleepMS:           s.Number("enemy.sleep_ms", 0.85, cost, "putting one enemy to sleep"),
		wakeMS:            s.Number("enemy.wake_ms", 0.25, cost, "waking one enemy"),
		spawnMS:           s.Number("enemy.spawn_ms", 0.8, cost, "bringing one enemy back"),
		combat:            s.Switch("enemy.combat", true, "enemies and players fight"),
		unseenPoseMS:      forgone("pose_when_rendered", "pose an enemy's extra meshes only while it is on screen", 0.18),
		idleTraceMS:       forgone("trace_window", "trace for hits only during an attack", 0.06),
		physicsMS:         forgone("no_physics_push", "enemies do not push physics objects", 0.05),
		replicatedSenseMS: forgone("server_perception", "perception is not sent to each player", 0.02),
		density:           density.Configure(s),
		roomEnemies:       s.Numbers("level.room_enemies", []float64{10, 3, 14, 6}, agents, "enemies in the forest, stairs, crypt and arena"),
		fillerSpawners:    s.Int("level.environment_spawners", 56, agents, "spawners on the filler tiles"),
		sentries:          s.Int("level.portal_enemies", 6, agents, "onlookers on a ledge beside the portal"),
		gallery:           s.Int("level.gallery_enemies", 20, agents, "onlookers around the arena"),
		landing:           s.Number("level.portal_landing", -1500, setting.Range{Min: -1e4, Max: 1e4, Unit: "units"}, "where the portal lands, from the arena's middle toward its gallery"),
		testRoom:          s.Int("level.test_room", 0, agents, "if set, the only enemies: this many, from 0 to 9000 units off the forest's middle"),
	}
	c.tiering.IgnoreCombat, c.density.IgnoreCap = bugs.IgnoreCombat, bugs.IgnoreDensityCap
	s.Record(system+".tiers", strings.Join(tiering.Names(), ","))
	return scene.Level{Route: route(c.landing), Looks: looks(), Start: c.start}
}
