package sdk

import (
	"fmt"
	"testing"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/sdk/internal/handoff"
	"github.com/telemd/telemd/sdk/internal/runqueue"
)

// The background goroutines are left out, as their allocations would be counted too.
func TestFramesAllocateNothingAndNeverWait(t *testing.T) {
	rec := boundedRecorder("r-1")
	rec.out = &background{frames: handoff.New(), runQueue: &rec.runQueue, dropped: rec.drop}
	thread := rec.Thread("game")
	gpu, zones := rec.Stat("gpu_ms"), []string{"crypt", "stairs"}
	const frames = 5000
	allocations := testing.AllocsPerRun(1, func() {
		for n := range frames {
			gpu.Set(6)
			rec.SetZone(zones[n%2])
			rec.Event("tier", "enemy", 88, "from", "low", "to", zones[n%2])
			rec.AddScope("gpu", "BasePass", "", 1, 6)
			for range 10 {
				thread.Begin("Think", zones[n%2]).End()
			}
			_ = rec.EndFrame(16)
		}
	})
	if allocations != 0 || rec.Dropped() < frames || rec.DroppedScopes() < frames {
		t.Errorf("%v allocations, and %d frames and %d scopes dropped with nobody collecting them", allocations, rec.Dropped(), rec.DroppedScopes())
	}
}

// Each frame is also taken off the queue, so that none takes the cheaper path of being dropped.
func BenchmarkFrameOf64Stats(b *testing.B) {
	for _, runQueue := range []string{"off", "on"} {
		b.Run("run_queue="+runQueue, func(b *testing.B) {
			rec, queue := boundedRecorder("r-1"), handoff.New()
			rec.out = &background{frames: queue, runQueue: &rec.runQueue}
			if runQueue == "off" {
				rec.Stat(runqueue.Stat)
			}
			var stats []Stat
			for i := range 64 {
				stats = append(stats, rec.Stat(fmt.Sprint("cpu/", i)))
			}
			var frame batcher.Frame
			b.ReportAllocs()
			for b.Loop() {
				for _, stat := range stats {
					stat.Set(1)
				}
				_ = rec.EndFrame(16)
				queue.Pop(&frame)
			}
		})
	}
}
