package analysis

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

// BenchmarkSummarize summarizes five minutes of 64 stats in four zones, and
// the same stats' whole-run percentiles by sorting, for scale.
func BenchmarkSummarize(b *testing.B) {
	const frames, stats = 18_000, 64
	next := shapes(rand.New(rand.NewPCG(1, 2)))
	fill := func(shape string) []float32 {
		values := make([]float32, frames)
		for i := range values {
			values[i] = next[shape]()
		}
		return values
	}
	batch := telemetry.Batch{FrameMS: fill("cost")}
	kinds := []string{"cost", "cost", "cost", "cost", "count", "rare", "constant", "position"}
	for i := range stats {
		batch.Stats = append(batch.Stats, telemetry.Stat{Name: fmt.Sprint("cpu/", i), Values: fill(kinds[i%len(kinds)])})
	}
	for frame := 0; frame < frames; frame += 900 {
		batch.Events = append(batch.Events, telemetry.Event{Frame: uint64(frame), Kind: "zone", Name: fmt.Sprint(frame / 900 % 4)})
	}
	r := record(batch)
	perValue := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/(frames*(stats+1)), "ns/value")
		})
	}
	perValue("run and zones", func() { r.Summarize(SummaryOptions{}) })
	perValue("run alone by sorting", func() {
		for _, stat := range r.Stats {
			bySorting(stat.Values)
		}
	})
}
