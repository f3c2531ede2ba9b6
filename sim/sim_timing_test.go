package sim_test

import (
	"testing"

	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

type encodingSink struct{}

func (encodingSink) Send(b *telemetry.Batch) error {
	_, err := b.Marshal()
	return err
}

// BenchmarkRun plays each scenario on pc, which has the most frames, and encodes every batch.
func BenchmarkRun(b *testing.B) {
	const seconds = 60
	for _, scenario := range sim.Scenarios() {
		b.Run(scenario.Name, func(b *testing.B) {
			for b.Loop() {
				if err := sim.Run(b.Context(), sim.Options{Scenario: scenario.Name, Seconds: seconds}, encodingSink{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(seconds*float64(b.N)/b.Elapsed().Seconds(), "x-realtime")
		})
	}
}
