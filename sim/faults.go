package sim

import (
	"strconv"
	"strings"

	"github.com/telemd/telemd/sim/internal/device"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/setting"
)

// Fault is a wrong setting, or a bug inside a system. A run reports the
// settings that it was played with, but never a fault's name.
type Fault struct {
	Name  string `json:"name"`
	About string `json:"about"`
	// Rule is the rule that should catch it.
	Rule string `json:"rule"`
	// Stat is the most specific stat, or scope, that takes the added time, if it adds any.
	Stat string `json:"stat,omitempty"`
	// Scenario, Device and Seconds are a run in which it shows.
	Scenario string  `json:"scenario"`
	Device   string  `json:"device"`
	Seconds  float64 `json:"seconds"`
	// Strength is the setting that sizes a regression.
	Strength string `json:"strength,omitempty"`
}

type fault struct {
	Fault
	// anywhere says that every scenario has the system at fault.
	anywhere bool
	set      map[string]string
	bug      func(*scene.Bugs)
	// setByBuild gives the Strength setting for a build.
	setByBuild func(build string) string
}

// Faults lists the faults.
func Faults() (list []Fault) {
	for _, f := range faults() {
		list = append(list, f.Fault)
	}
	return list
}

func (f fault) apply(bugs *scene.Bugs, build string) (settings map[string]string) {
	if f.bug != nil {
		f.bug(bugs)
	}
	if f.setByBuild != nil {
		return map[string]string{f.Strength: f.setByBuild(build)}
	}
	return f.set
}

func faults() []fault {
	type set = map[string]string
	const dungeon, water, guards, minute = "dungeon", "openwater", "guards", 60
	const deck, pc, console = device.Deck, device.PC, device.Switch
	return []fault{
		{Fault: Fault{"deck-profile-lost", "the Deck is taken for a Windows PC", "profile-mismatch", "gpu/ShadowDepths", dungeon, deck, minute, ""},
			anywhere: true, set: set{"device_profile": "Windows"}},
		{Fault: Fault{"sleep-cap-removed", "any number of enemies may fall asleep in one pass", "hibernate-spike", "cpu/tiering", dungeon, deck, minute, ""},
			set: set{"enemy.max_sleeps_per_pass": "0"}},
		{Fault: Fault{"teleport-wake", "the portal drops the party among sleepers", "wake-storm", "tier_ms/enemy/full", dungeon, deck, minute, ""},
			set: set{"level.portal_landing": "6000"}},
		{Fault: Fault{"no-hysteresis", "enemies wake at the distance at which they sleep", "tier-flapping", "", dungeon, deck, minute, ""},
			set: set{"enemy.wake_distance": "7000"}},
		{Fault: Fault{"hibernation-off", "the master switch is left off", "hibernation-stalled", "tier_ms/enemy/low", dungeon, deck, minute, ""},
			set: set{"enemy.hibernation": "false"}},
		{Fault: Fault{"freeze-in-combat", "tiering forgets to ask who is fighting", "tier-violation", "", dungeon, deck, minute, ""},
			bug: func(b *scene.Bugs) { b.IgnoreCombat = true }},
		{Fault: Fault{"density-cap-ignored", "environment spawners that fired are not counted", "density-overflow", "tier_ms/enemy/low", dungeon, deck, minute, ""},
			bug: func(b *scene.Bugs) { b.IgnoreDensityCap = true }},

		{Fault: Fault{"pool-disabled", "every creature is built afresh", "hitch", "spawn/ms", water, console, minute, ""},
			set: set{"pool.enabled": "false"}},
		{Fault: Fault{"filter-cache-off", "every spawn point is filtered in every frame", "stat-budget", "spawn/filter_ms", water, console, minute, ""},
			set: set{"spawn.cache_s": "0"}},
		{Fault: Fault{"spawn-limit-removed", "all that a zone lacks spawns in one frame", "spawn-burst", "spawn/ms", water, console, minute, ""},
			set: set{"spawn.max_per_frame": "0"}},
		{Fault: Fault{"buckets-too-small", "the buckets hold fewer creatures than the reef wants", "despawn-churn", "spawn/ms", water, console, minute, ""},
			set: set{"significance.size_scale": "0.65"}},
		{Fault: Fault{"pool-too-small", "the pool holds fewer fish than the reef wants", "pool-exhausted", "spawn/ms", water, console, minute, ""},
			set: set{"pool.size": "16"}},
		{Fault: Fault{"pool-leak", "one despawn in five is never handed back", "pool-leak", "", water, console, minute, ""},
			bug: func(b *scene.Bugs) { b.LosePooled = true }},

		{Fault: Fault{"unfair-scheduler", "a tight cap's passes go by significance alone", "perception-starved", "", guards, pc, minute, ""},
			set: set{"perception.max_per_frame": "1"}, bug: func(b *scene.Bugs) { b.RankBySignificance = true }},
		{Fault: Fault{"no-stagger", "all guards start on the same frame", "tick-alignment", "tier_ms/perception/2", guards, pc, minute, ""},
			set: set{"perception.stagger": "false"}},

		{Fault: Fault{"nav-rebuild", "the game waits while a worker rebuilds a navigation tile", "hitch", "scope/Nav::RebuildTile", dungeon, pc, 20, ""},
			anywhere: true, bug: func(b *scene.Bugs) { b.WaitForNavTiles = true }},
		{Fault: Fault{"late-shaders", "an effect's pipeline is compiled when it is first drawn", "hitch", "scope/Shader::CompilePipeline", dungeon, pc, 20, ""},
			anywhere: true, bug: func(b *scene.Bugs) { b.CompileLate = true }},
		{Fault: Fault{"blocking-load", "a prop's mesh is loaded on the game thread, in play", "hitch", "scope/Assets::LoadSync", dungeon, pc, 20, ""},
			anywhere: true, bug: func(b *scene.Bugs) { b.LoadInPlay = true }},

		{Fault: Fault{"memory-leak", "a share of the garbage is never collected", "memory-growth", "", water, deck, 4 * minute, ""},
			anywhere: true, bug: func(b *scene.Bugs) { b.KeepGarbage = true }},
		{Fault: Fault{"overheating", "a blocked vent makes the GPU lower its clock", "throttled", "", dungeon, deck, minute, ""},
			anywhere: true, set: set{"device.sensors": "true"}, bug: func(b *scene.Bugs) { b.BlockedVent = true }},
		{Fault: Fault{"crash", "the game dies part of the way through", "run-lost", "", dungeon, deck, 20, ""},
			anywhere: true, bug: func(b *scene.Bugs) { b.Crash = true }},

		{Fault: Fault{"dearer-shadows", "shadow casters cost 30% more", "regression", "gpu/ShadowDepths", dungeon, deck, minute, "scale.shadows"},
			anywhere: true, set: set{"scale.shadows": "1.3"}},
		{Fault: Fault{"more-enemies", "content rooms hold 30% more enemies", "regression", "tier_ms/enemy/full", dungeon, pc, minute, "scale.enemy_count"},
			set: set{"scale.enemy_count": "1.3"}},
		{Fault: Fault{"dearer-enemies", "each awake enemy costs 15% more", "regression", "tier_ms/enemy/low", dungeon, pc, minute, "scale.enemy_cost"},
			set: set{"scale.enemy_cost": "1.15"}},
		{Fault: Fault{"slow-drift", "each build adds ticking props, by the last two digits of its name", "regression", "cpu/props", dungeon, pc, minute, "scale.props"},
			anywhere: true, setByBuild: driftedProps},
	}
}

// driftedProps adds a tenth of the props for each build since the last whose
// name ends in 00. A name with no number is taken for the twentieth.
func driftedProps(build string) string {
	digits := build[len(strings.TrimRight(build, "0123456789")):]
	builds, err := strconv.Atoi(digits[max(len(digits)-2, 0):])
	if err != nil {
		builds = 20
	}
	return setting.Format(float64(10+builds) / 10)
}
