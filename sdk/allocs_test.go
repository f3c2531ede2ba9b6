package sdk

import (
	"testing"

	"github.com/telemd/telemd/sdk/internal/handoff"
)

// The background goroutines are left out, as their allocations would be counted too.
func TestFramesAllocateNothingAndNeverWait(t *testing.T) {
	rec := boundedRecorder("r-1")
	rec.out = &background{frames: handoff.New()}
	gpu, zones := rec.Stat("gpu_ms"), []string{"crypt", "stairs"}
	const frames = 5000
	allocations := testing.AllocsPerRun(1, func() {
		for n := range frames {
			gpu.Set(6)
			rec.SetZone(zones[n%2])
			rec.Event("tier", "enemy", 88, "from", "low", "to", zones[n%2])
			_ = rec.EndFrame(16)
		}
	})
	if allocations != 0 || rec.Dropped() < frames {
		t.Errorf("%v allocations, and %d frames dropped with nobody collecting them", allocations, rec.Dropped())
	}
}
