package sdk

import (
	"slices"
	"testing"
	"time"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/sdk/internal/clock"
	"github.com/telemd/telemd/sdk/internal/scopes"
	"github.com/telemd/telemd/telemetry"
)

// The rivals take turns, a frame each, so that all meet the same machine. Emptying the ring is not timed.
// The figures are those of the median frame, which nothing interrupted.
func BenchmarkScope(b *testing.B) {
	const perFrame = 2000
	rec := boundedRecorder("r-1")
	batches, err := batcher.New(telemetry.Run{ID: "r-1", Game: "keep"}, func(*telemetry.Batch) error { return nil })
	if err != nil {
		b.Fatal(err)
	}
	rec.out = direct{scopes.NewFilter(&rec.scopes, batches, rec.drop)}
	thread, counter, origin := rec.Thread(telemetry.GameThread), clock.Shared(), time.Now()
	var spent [3][]time.Duration
	timed := func(rival int, frame func()) {
		start := time.Now()
		frame()
		spent[rival] = append(spent[rival], time.Since(start))
	}
	for b.Loop() {
		timed(0, func() {
			for range perFrame {
				thread.Begin("Nav::RebuildTile", "crypt").End()
			}
		})
		timed(1, func() {
			for range 2 * perFrame {
				_ = time.Since(origin)
			}
		})
		timed(2, func() {
			for range 2 * perFrame {
				counter.Ticks()
			}
		})
		_ = rec.EndFrame(16)
	}
	median := func(rival int) float64 {
		slices.Sort(spent[rival])
		return float64(spent[rival][b.N/2])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0)/perFrame, "ns/scope")
	b.ReportMetric(median(0)/median(1), "x-two-time.Since")
	b.ReportMetric(median(0)/median(2), "x-two-counter-reads")
	b.ReportMetric(float64(rec.DroppedScopes()), "dropped")
}
