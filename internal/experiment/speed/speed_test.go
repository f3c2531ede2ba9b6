package speed

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

func TestSignsLeaveOutTheMetricsOwnSystem(t *testing.T) {
	zone := analysis.ZoneSummary{FrameMS: analysis.Distribution{Count: 1, Mean: 10}}
	for name, parent := range map[string]string{
		"game_ms": "", "cpu/ai": "game_ms", "cpu/sight": "cpu/ai", "cpu/audio": "game_ms", "gpu/water": "gpu_ms", "calibration/cpu": "", runQueue: "",
	} {
		zone.Stats = append(zone.Stats, analysis.StatSummary{
			StatInfo: telemetry.StatInfo{Name: name, Parent: parent, Unit: "ms"}, Distribution: analysis.Distribution{Count: 1, Mean: 5},
		})
	}
	run := Signs(zone, "cpu/sight")
	if !maps.Equal(run.CPU, map[string]float64{"cpu/audio": 5}) || len(run.GPU) != 1 ||
		!slices.Equal(slices.Sorted(maps.Values(run.Measured)), []float64{2, 5}) {
		t.Errorf("signs = %+v", run)
	}
}

func TestTheSystemThatChangedHasNoSayInTheGauge(t *testing.T) {
	var runs []Run
	for i, slowdown := range []float64{1, 2, 1.5, 1, 3, 1} {
		build, ai := "a", 8.0
		if i%2 == 1 {
			build, ai = "b", 12
		}
		runs = append(runs, Run{Build: build, Value: (ai + 2) * slowdown, CPU: map[string]float64{"ai": ai * slowdown, "audio": slowdown, "embers": slowdown}})
	}
	gauges := Gauges(runs)
	if len(gauges) != 2 {
		t.Fatalf("gauges = %+v", gauges)
	}
	for i, run := range runs {
		if got, want := gauges[1].Adjust(i, run.Value)/gauges[1].Adjust(0, runs[0].Value), 1+0.4*float64(i%2); math.Abs(got-want) > 0.001 {
			t.Errorf("run %d is %v times the first, want %v", i, got, want)
		}
	}
	delete(runs[3].CPU, "audio")
	if gauges := Gauges(runs); len(gauges) != 1 {
		t.Errorf("two systems made a gauge: %+v", gauges)
	}
}
