package rules

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

// busyBatch is 60 frames that feed every rule, with two tier events, padded to
// a number of stats with names of the given family.
func busyBatch(stats int, padding string, frameMS float32) *telemetry.Batch {
	const frames = 60
	r := rand.New(rand.NewPCG(1, 2))
	around := func(mean float32) []float32 {
		values := make([]float32, frames)
		for i := range values {
			values[i] = mean * (0.97 + 0.06*r.Float32())
		}
		return values
	}
	b := &telemetry.Batch{Run: telemetry.Run{ID: "r", Game: "g", Settings: map[string]string{"spawn.environment_cap": "30"}}, Zone: "crypt", FrameMS: around(frameMS)}
	add := func(mean float32, names string) {
		for name := range strings.FieldsSeq(names) {
			b.Stats = append(b.Stats, telemetry.Stat{Name: name, Values: around(mean)})
		}
	}
	add(frameMS, "gpu_ms game_ms")
	add(9, `render_ms pos/x pos/y pos/z mem/heap tier/enemy/full tier/enemy/low tier_ms/enemy/full tier_ms/enemy/low ticks/enemy
		spawn/environment_alive pool/fish/active pool/fish/free pool/fish/in_use perception/passes perception/max_wait_ms`)
	add(0.1, "spawn/filter_ms spawn/conditions_ms spawn/ms")
	add(0, "sleeps/enemy wakes/enemy sleep_due/enemy spawn/count despawn/count despawn/forced pool/fish/misses")
	for len(b.Stats) < stats {
		add(0.3, fmt.Sprint(padding, len(b.Stats)))
	}
	for range 2 {
		b.Events = append(b.Events, telemetry.Event{Kind: "tier", Name: "enemy", Attrs: map[string]string{"from": "hibernated", "to": "full", "state": "idle"}})
	}
	return b
}

func advance(b *telemetry.Batch) {
	b.FirstFrame = b.EndFrame()
	for i := range b.Events {
		b.Events[i].Frame, b.Events[i].Entity = b.FirstFrame, b.FirstFrame+uint64(i)
	}
}

// BenchmarkObserve takes turns among many evaluators, as a daemon does, so
// that each one's state has left the cache by its next batch.
func BenchmarkObserve(b *testing.B) {
	const runs = 1000
	for _, c := range []struct {
		name  string
		batch *telemetry.Batch
	}{
		{"healthy", busyBatch(64, "gpu/", 14)},
		{"over budget", busyBatch(64, "gpu/", 22)},
		{"system timers", busyBatch(64, "cpu/", 14)},
		{"2000 stats", busyBatch(2000, "ActorCount/", 14)},
	} {
		b.Run(c.name, func(b *testing.B) {
			evaluators := make([]*Evaluator, runs)
			for i := range evaluators {
				evaluators[i] = New(c.batch.Run, nil)
				evaluators[i].Observe(c.batch)
			}
			for i := 0; b.Loop(); i++ {
				if i%runs == 0 {
					advance(c.batch)
				}
				evaluators[i%runs].Observe(c.batch)
				evaluators[i%runs].Changed()
			}
		})
	}
}

// BenchmarkHeld reports what an evaluator holds after an hour. The troubled run
// is over budget and has hitches in ever new zones, which fills its findings.
func BenchmarkHeld(b *testing.B) {
	for _, troubled := range []bool{false, true} {
		b.Run(fmt.Sprint("troubled=", troubled), func(b *testing.B) {
			batch := busyBatch(64, "gpu/", 14)
			if troubled {
				batch = busyBatch(64, "gpu/", 22)
				batch.FrameMS[30] = 90
			}
			var held float64
			for b.Loop() {
				held = heldBytes(func() any {
					e := New(batch.Run, nil)
					for i := range 3600 {
						advance(batch)
						batch.Zone = fmt.Sprint("room-", i/20)
						e.Observe(batch)
						e.Changed()
					}
					return e
				})
			}
			b.ReportMetric(held/1000, "KB")
		})
	}
}

// heldBytes returns the heap that what build returns keeps alive.
func heldBytes(build func() any) float64 {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	built := build()
	defer runtime.KeepAlive(built)
	return heap() - before
}
