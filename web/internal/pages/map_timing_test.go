package pages_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// BenchmarkPlaytest times the map, the report and the digest of 200 runs of a minute, and the first two against a tenth of them.
func BenchmarkPlaytest(b *testing.B) {
	d := daemontest.Start(b)
	var ids []string
	for i := range 200 {
		game := sim.Options{Scenario: "dungeon", Device: "pc", Seconds: 60, Seed: uint64(i), Run: telemetry.Run{ID: fmt.Sprint("p", i), Build: "b1"}}
		if err := sim.Run(b.Context(), game, d.Client.Sink(b.Context())); err != nil {
			b.Fatal(err)
		}
		ids = append(ids, game.Run.ID)
	}
	d.WaitFinal(ids...)
	times := map[string][]time.Duration{}
	for b.Loop() {
		for _, route := range []string{"heatmap", "report"} {
			times[route] = append(times[route], timeGet(b, d, "/api/v1/"+route+"?build=b1"))
			times[route+"-20"] = append(times[route+"-20"], timeGet(b, d, "/api/v1/"+route+"?build=b1&limit=20"))
		}
		times["digest"] = append(times["digest"], timeGet(b, d, "/api/v1/digest"))
	}
	for name, taken := range times {
		b.ReportMetric(medianMS(taken), name+"-ms")
	}
}
