package lod

import (
	"testing"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

func TestCapsHoldInRandomCrowds(t *testing.T) {
	capped := 0
	for seed := range uint64(40) {
		rng := world.Stream(seed, "test")
		anywhere := func() world.Vec { return world.Heading(7 * rng.Float64()).Scale(15_000 * rng.Float64()) }
		cfg := Configure(setting.New())
		cfg.Caps, cfg.ChunkSize = []float64{float64(rng.IntN(30)), float64(rng.IntN(80)), float64(rng.IntN(200))}, 1+rng.IntN(100)
		entities := make([]Entity, 400)
		for i := range entities {
			entities[i] = Entity{Pos: anywhere(), Collector: Collector(rng.IntN(2))}
		}
		s, viewers, lastTick := New(cfg, entities, rng), make([]world.Pose, 1+rng.IntN(3)), make([]float64, len(entities))
		for frame := range 150 {
			now := float64(frame) / 30
			if frame%10 == 0 {
				viewers[rng.IntN(len(viewers))] = world.Pose{Pos: anywhere(), Facing: world.Heading(7 * rng.Float64())}
			}
			s.Update(now, viewers, func(i int, _ Level) {
				lastTick[i] = now
				if e := entities[i]; e.Capped {
					capped++
					if s.Counts[e.Level-1] < int(cfg.Caps[e.Level-1]) {
						t.Fatalf("seed %d: an entity was held at %d, with room above it", seed, e.Level)
					}
				}
			})
			var counts [levels]int
			for i, e := range entities {
				counts[e.Level]++
				if now-lastTick[i] > cfg.Intervals[e.Level]*(1+cfg.Jitter)+0.04 || (e.Visible && e.Collector == ByDistance) {
					t.Fatalf("seed %d: %+v last ticked %v s ago", seed, e, now-lastTick[i])
				}
			}
			for level, most := range cfg.Caps {
				if counts != s.Counts || counts[level] > int(most) {
					t.Fatalf("seed %d: the levels hold %v, reported as %v, under caps of %v", seed, counts, s.Counts, cfg.Caps)
				}
			}
		}
	}
	if capped == 0 {
		t.Fatal("no cap was ever reached")
	}
}

func TestLevelsFollowViewersWithHysteresis(t *testing.T) {
	entities := []Entity{{Collector: ByDistance}, {Collector: ByVisibility}}
	s := New(Configure(setting.New(map[string]string{"lod.tick_intervals_s": "0,0,0,0"})), entities, world.Stream(1, "test"))
	f := func(distance, degreesOff float64, byDistance, byVisibility Level) {
		t.Helper()
		viewer := world.Pose{Pos: world.Vec{X: -distance}, Facing: world.Heading(degreesOff / 57.29578)}
		s.Update(0, []world.Pose{viewer}, func(int, Level) {})
		if entities[0].Level != byDistance || entities[1].Level != byVisibility {
			t.Errorf("at %v units and %v degrees, the levels are %d and %d, want %d and %d", distance, degreesOff, entities[0].Level, entities[1].Level, byDistance, byVisibility)
		}
	}
	f(2600, 0, Medium, Medium)
	f(2400, 0, Medium, High)
	f(2700, 0, Medium, High) // It is within 10% of where it came in.
	f(2800, 0, Medium, Medium)
	f(2700, 0, Medium, Medium)
	f(2400, 48, Medium, High) // The frustum is wider for what was already in it.
	f(2400, 51, Medium, Medium)
	f(2400, 48, Medium, Medium)
	f(1100, 180, High, High)
	f(12_000, 0, Off, Low)
	f(12_000, 180, Off, Off)
}

func TestJitterSpreadsChunksOverFrames(t *testing.T) {
	busiest := func(deterministic string) (most int) {
		s := New(Configure(setting.New(map[string]string{"lod.deterministic": deterministic})), make([]Entity, 10_000), world.Stream(1, "test"))
		for frame := range 180 {
			ticks := 0
			s.Update(float64(frame)/60, []world.Pose{{Pos: world.Vec{X: 1e6}}}, func(int, Level) { ticks++ })
			most = max(most, ticks)
		}
		return most
	}
	if together, spread := busiest("true"), busiest("false"); together != 10_000 || spread > 1000 {
		t.Fatalf("the busiest frame ticks %d when deterministic and %d with jitter; want all, and under a tenth", together, spread)
	}
}
