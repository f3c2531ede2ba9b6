package analysis

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

func TestLoadsAreMeasuredAndNamed(t *testing.T) {
	loading := func(first uint64, startMS float64, zone string, ms ...float32) telemetry.Batch {
		return telemetry.Batch{FirstFrame: first, StartMS: startMS, Zone: zone, Phase: telemetry.PhaseLoading, FrameMS: ms}
	}
	then := func(first uint64, startMS float64, zone, phase string) telemetry.Batch {
		return telemetry.Batch{FirstFrame: first, StartMS: startMS, Zone: zone, Phase: phase, FrameMS: times(2, 10)}
	}
	check := func(name string, want []Load, batches ...telemetry.Batch) {
		t.Helper()
		if s := record(batches...).Summarize(SummaryOptions{}); !slices.Equal(s.Loads, want) || !s.LoadsKnown() {
			t.Errorf("%s: loads = %+v, want %+v", name, s.Loads, want)
		}
	}
	check("none", nil, then(0, 0, "hub", ""))
	check("across batches and zones", []Load{{Zone: "crypt", FirstFrame: 2, Frames: 3, StartMS: 20, Seconds: 6, WorstMS: 3000}},
		then(0, 0, "hub", ""), loading(2, 20, "hub", 1000, 3000), loading(4, 4020, "", 2000), then(5, 6020, "crypt", telemetry.PhaseWarmup))
	check("the run ends in the second", []Load{
		{Zone: "hub", Frames: 1, Seconds: 1, WorstMS: 1000},
		{Zone: "exit", FirstFrame: 3, Frames: 1, StartMS: 1020, Seconds: 0.5, WorstMS: 500, Partial: true},
	}, loading(0, 0, "", 1000), then(1, 1000, "hub", ""), loading(3, 1020, "exit", 500))
	check("the run ends on the way out of a zone", []Load{{FirstFrame: 2, Frames: 1, StartMS: 20, Seconds: 0.5, WorstMS: 500, Partial: true}},
		then(0, 0, "hub", ""), loading(2, 20, "hub", 500))
	check("frames missing within", []Load{{Zone: "hub", Frames: 2, Seconds: 9, WorstMS: 1000, Partial: true}},
		loading(0, 0, "", 1000), loading(7, 8000, "", 1000), then(8, 9000, "hub", ""))
	check("frames missing before", []Load{{Zone: "hub", FirstFrame: 7, Frames: 1, StartMS: 8000, Seconds: 1, WorstMS: 1000, Partial: true}},
		then(0, 0, "hub", ""), loading(7, 8000, "", 1000), then(8, 9000, "hub", ""))

	samples, after := loading(0, 0, "", 20, 20), then(2, 2000, "hub", "")
	samples.TimeMS, after.TimeMS, after.Run.Sampled = []float64{0, 1000}, []float64{2000, 3000}, true
	check("sampled", []Load{{Zone: "hub", Frames: 2, Seconds: 2, WorstMS: 20}}, samples, after)

	var flapping []telemetry.Batch
	for i := range uint64(maxLoads + 4) {
		flapping = append(flapping, loading(3*i, 0, "", 10), then(3*i+1, 0, "", ""))
	}
	if s := record(flapping...).Summarize(SummaryOptions{}); len(s.Loads) != maxLoads || s.LoadsLeftOut != 4 {
		t.Errorf("a flapping phase gives %d loads, and %d left out", len(s.Loads), s.LoadsLeftOut)
	}
}

func TestOlderSummariesDoNotClaimToHaveNoLoads(t *testing.T) {
	if (Summary{}).LoadsKnown() || (Summary{Method: 2, LeftOut: map[string]int{"loading": 9}}).LoadsKnown() {
		t.Error("loads that were never measured count as known")
	}
	if !(Summary{Method: 2, LeftOut: map[string]int{"menu": 9}}).LoadsKnown() {
		t.Error("a run with no frame of loading needs no second analysis")
	}
}
