package sim_test

import (
	"math"
	"testing"

	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// With -v, these tests print the figures of docs/simulator.md.

func TestFigureTiering(t *testing.T) {
	enemiesMS := func(policy string) float64 {
		return play(t, sim.Options{Tour: true, Zones: []string{"forest"}, Warmup: 1, Seconds: 10, Seed: 1,
			Set: set("level.test_room=30 enemy.combat=false " + policy)}).mean("cpu/enemy")
	}
	full := enemiesMS("enemy.detail_distance=100000")
	within(t, "ms for 30 enemies at full detail", full, 27, 29.5)
	tiered := enemiesMS("")
	within(t, "ms with tiering", tiered, 12, 16)
	within(t, "share that tiering saves", 1-tiered/full, 0.4, 0.6)
	for _, saving := range []string{"pose_when_rendered", "trace_window", "no_physics_push", "server_perception"} {
		within(t, "ms added without "+saving, enemiesMS("saving."+saving+"=false")-tiered, 0.5, 4)
	}
}

func TestFigurePooling(t *testing.T) {
	spawnMS := func(settings string) float64 {
		r := play(t, sim.Options{Scenario: "openwater", Device: "switch", Seed: 1, Set: set(settings)})
		within(t, "most spawns in a frame", r.figures("", "spawn/count").Max, 1, 1)
		return r.mean("spawn/ms") / r.mean("spawn/count")
	}
	fresh, pooled := spawnMS("pool.enabled=false"), spawnMS("")
	within(t, "ms for a fresh spawn", fresh, 40, 50)
	within(t, "ms for a pooled spawn", pooled, 5, 0.4*fresh)
	within(t, "share that pooling saves", 1-pooled/fresh, 0.6, 0.9)
}

func TestFigureSpawnSelection(t *testing.T) {
	r := play(t, sim.Options{Scenario: "openwater", Device: "switch", Seed: 1})
	within(t, "p99 ms of conditions", r.figures("", "spawn/conditions_ms").P99, 0.01, 0.25)
	within(t, "p99 ms of filtering", r.figures("", "spawn/filter_ms").P99, 0.01, 0.25)
}

func TestFigureGuards(t *testing.T) {
	guards := func(settings string) *recording {
		return play(t, sim.Options{Scenario: "guards", Seconds: 48, Seed: 1, Set: set(settings)})
	}
	within(t, "passes a second untiered", guards("perception.policy=untiered").perSecond("perception/passes"), 990, 1010)
	within(t, "passes a second tiered", guards("").perSecond("perception/passes"), 150, 250)
	within(t, "ms of the visualizer on 100 guards", guards("perception.visualized=100").mean("cpu/visualizer"), 29, 31)
}

func TestFigureProfiles(t *testing.T) {
	forest := func(device, settings, stat string) float64 {
		return play(t, sim.Options{Device: device, Seconds: 42, Seed: 1, Set: set(settings)}).figures("forest", stat).Mean
	}
	within(t, "fps of a GTX 1070 on Medium", 1000/forest("gtx1070", "scalability_level=medium", "frame_ms"), 45.5, 48.5)
	within(t, "fps on the level that it chooses", 1000/forest("gtx1070", "", "frame_ms"), 60, 80)
	within(t, "the Deck's GPU ms with its profile", forest("deck", "", "gpu_ms"), 20, 30)
	within(t, "and without", forest("deck", "device_profile=Windows", "gpu_ms"), 40, 55)
}

func TestEachLeverMovesItsOwnCost(t *testing.T) {
	f := func(scenario, settings, stat string, low, high float64) {
		t.Helper()
		opts := sim.Options{Scenario: scenario, Device: "deck", Seconds: 6}
		before := play(t, opts).perSecond(stat)
		opts.Set = set(settings)
		within(t, stat+" with "+settings+", against without", play(t, opts).perSecond(stat)/before, low, high)
	}
	f("dungeon", "water.resolution=384", "gpu/WaterSim", 20, 60)
	f("dungeon", "grass.resolution=256", "gpu/GrassSim", 3.5, 4)
	f("dungeon", "resolution_scale=85", "gpu/Lights", 1.4, 2)
	f("dungeon", "spawn.environment_chance=0.3", "spawn/environment_alive", 0.2, 0.7)
	f("openwater", "significance.interval_step_s=0.15", "ticks/creature", 0.3, 0.8)
	f("guards", "perception.interval_s=0.2", "perception/passes", 0.45, 0.55)
	f("guards", "perception.channels=3", "perception/traces", 2.9, 3.1)
	f("guards", "quality.max_samples=1", "perception/traces", 0.19, 0.21)
	f("guards", "perception.vision_interval_s=1", "perception/traces", 0.2, 0.6)
	f("guards", "perception.async_traces=true", "cpu/perception", 0.3, 0.6)
	f("guards", "perception.async_traces=true perception.channels=2", "cpu/perception", 1.3, 1.8)
	f("guards", "perception.swap=true", "perception/passes", 0.3, 0.7)
	f("guards", "perception.statistical=true perception.statistical_tier=1", "perception/traces", 0, 0.4)
	f("guards", "perception.preset=200+", "perception/traces", 0.02, 0.2)
	f("crowd", "lod.max_counts=10,500,3000", "tier/crowd/high", 0.1, 0.2)
	f("crowd", "crowd.visibility_share=0", "tier/crowd/high", 0.4, 0.8)
}

func TestNoise(t *testing.T) {
	gpuMS := func(seed uint64, machine, settings string) float64 {
		return play(t, sim.Options{Device: "deck", Seconds: 1, Seed: seed, Run: telemetry.Run{Machine: machine},
			Set: set("noise.frame=0 noise.stall_rate=0 level.test_room=1 " + settings)}).mean("gpu/PostProcess")
	}
	quiet := gpuMS(0, "a", "noise.run=0")
	var squares, outliers float64
	const runs = 200
	for seed := range uint64(runs) {
		slowness := gpuMS(seed, "a", "noise.run=0.01 noise.wild_chance=0.1") / quiet
		if slowness > 1.1 {
			outliers, slowness = outliers+1, slowness/1.2
		}
		squares += (slowness - 1) * (slowness - 1)
	}
	within(t, "spread between runs", math.Sqrt(squares/runs), 0.0085, 0.0115)
	within(t, "share of outliers", outliers/runs, 0.05, 0.15)
	if math.Abs(gpuMS(5, "a", "noise.run=0")/quiet-1) > 1e-6 || math.Abs(gpuMS(0, "b", "noise.run=0")/quiet-1) < 1e-4 {
		t.Error("a machine's speed should follow from its name alone")
	}

	frames := play(t, sim.Options{Scenario: "guards", Seconds: 120}).figures("", "frame_ms")
	within(t, "the longest frame against the 99th percentile", frames.Max/frames.P99, 1.5, 4)
}

func TestAFrameCapHidesWhatThreadsStillShow(t *testing.T) {
	opts := sim.Options{Seconds: 10, Set: set("frame.cap_fps=50")}
	before := play(t, opts)
	opts.Set["scale.all"] = "1.05"
	after := play(t, opts)
	within(t, "frame ms", after.figures("", "frame_ms").P50, 19.95, 20.05)
	within(t, "GPU time against before", after.mean("gpu_ms")/before.mean("gpu_ms"), 1.045, 1.055)
}

func TestAShiftCanBeConfinedToAZone(t *testing.T) {
	before := play(t, sim.Options{Device: "deck", Seconds: 48})
	after := play(t, sim.Options{Device: "deck", Seconds: 48, Faults: []string{"dearer-shadows"}, Set: set("scale.shadows=1.5 scale.zone=stairs")})
	for _, zone := range sim.Scenarios()[0].Zones {
		want := map[bool]float64{true: 1.5, false: 1}[zone == "stairs"]
		within(t, "shadows in the "+zone, after.figures(zone, "gpu/ShadowDepths").Mean/before.figures(zone, "gpu/ShadowDepths").Mean, want-0.03, want+0.03)
	}
}
