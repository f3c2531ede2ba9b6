// Package loop is the engine around a scenario: it moves the players, charges
// the work that every game does, and ends each machine's frames.
package loop

import (
	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/profile"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
)

// MaxPlayers bounds the players of one game.
const MaxPlayers = 64

// Config is a scenario with all its settings read.
type Config struct {
	Level   scene.Level
	Players int

	device    device.Device
	bugs      scene.Bugs
	quality   profile.Quality
	noise     meter.Noise
	scale     scene.Scale
	capFPS    float64
	levelSeed uint64
	sensors   bool
}

// Configure declares every setting of a scenario on a device.
func Configure(s *setting.Set, scenario scene.Scenario, d device.Device, bugs scene.Bugs) Config {
	c := Config{
		Level:     scenario.Configure(s, d, bugs),
		levelSeed: uint64(s.Int("level.seed", 1, setting.Range{Max: 1e9}, "lays the level out; the run's seed decides what happens in it")),
		Players:   s.Int("players", scenario.Players, setting.Count(1, MaxPlayers), "players in the game"),
		quality:   profile.Configure(s, d),
		capFPS:    s.Number("frame.cap_fps", 0, setting.Range{Max: 1000, Unit: "fps"}, "frame rate limit; 0 is none, or the target on a server"),
		noise:     meter.ConfigureNoise(s),
		bugs:      bugs,
	}
	speed := setting.Range{Min: 0.1, Max: 50, Unit: "times"}
	d.CPU = s.Number("device.cpu_time", d.CPU, speed, "how long CPU work takes, against pc")
	d.GPU = s.Number("device.gpu_time", d.GPU, speed, "how long GPU work takes, against gtx1070")
	c.device = d
	c.sensors = s.Switch("device.sensors", false, "reports a handheld's clock, heat and power as hw/ stats")

	c.scale = scene.Scale{
		All:     s.Number("scale.all", 1, setting.Range{Min: 0.1, Max: 20, Unit: "times"}, "multiplies every cost"),
		Shadows: s.Number("scale.shadows", 1, setting.Factor(), "multiplies the cost of shadow casters"),
		Props:   s.Number("scale.props", 1, setting.Factor(), "multiplies the props that tick in every frame"),
	}
	if scenario.Enemies {
		c.scale.EnemyCount = s.Number("scale.enemy_count", 1, setting.Factor(), "multiplies the enemies of content rooms")
		c.scale.EnemyCost = s.Number("scale.enemy_cost", 1, setting.Factor(), "multiplies an awake enemy's cost")
	}
	zones := append([]string{scene.Everywhere}, c.Level.Route.Zones()...)
	c.scale.Zone = s.Choice("scale.zone", scene.Everywhere, zones, "confines the other scale settings to one zone")
	return c
}
