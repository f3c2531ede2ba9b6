package analysis

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/telemetry"
)

func tour() *Recording {
	absent := telemetry.Absent()
	return record(
		telemetry.Batch{Phase: "loading", FrameMS: []float32{9000}, Stats: []telemetry.Stat{{Name: "gpu_ms", Values: []float32{500}}}},
		telemetry.Batch{
			FirstFrame: 1, FrameMS: []float32{10, 20, 20, 30, 30, 22},
			Stats: []telemetry.Stat{
				{Name: "GPU_ms", Values: []float32{1, 2, 4, 10, 20, 6}},
				{Name: "gpu/Water", Values: []float32{absent, absent, absent, 3, absent, absent}},
				{Name: "never", Values: times(6, absent)},
			},
			Events: []telemetry.Event{{Frame: 2, Kind: "zone", Name: "stairs"}, {Frame: 4, Kind: "zone", Name: "crypt"}, {Frame: 6, Kind: "zone", Name: "stairs"}},
		},
	)
}

func TestSummaryCoversPlayByZone(t *testing.T) {
	s := tour().Summarize(SummaryOptions{})
	means := map[string]map[string]float64{}
	var order []string
	for _, zone := range s.Zones {
		order, means[zone.Zone] = append(order, zone.Zone), map[string]float64{"frames": float64(zone.FrameMS.Count)}
		for _, stat := range zone.Stats {
			means[zone.Zone][stat.Name] = stat.Mean
		}
	}
	want := map[string]map[string]float64{
		"":       {"frames": 6, "gpu_ms": 43.0 / 6, "gpu/Water": 3},
		"stairs": {"frames": 3, "gpu_ms": 4},
		"crypt":  {"frames": 2, "gpu_ms": 15, "gpu/Water": 3},
	}
	if diff := cmp.Diff(want, means); diff != "" {
		t.Error(diff)
	}
	if !slices.Equal(order, []string{"", "stairs", "crypt"}) || s.LeftOut["loading"] != 1 {
		t.Errorf("zones %q, left out %v", order, s.LeftOut)
	}
	near(t, "seconds", s.Zones[0].Seconds, 0.132, 1e-9)
	if water, _ := s.Zones[0].Stat("GPU/water"); water.Parent != "gpu_ms" {
		t.Errorf("water = %+v", water)
	}
}

func TestAllPhases(t *testing.T) {
	s := tour().Summarize(SummaryOptions{AllPhases: true})
	if gpu, _ := s.Zones[0].Stat("gpu_ms"); s.Zones[0].FrameMS.Max != 9000 || gpu.Max != 500 || s.LeftOut != nil {
		t.Errorf("got %+v", s)
	}
}

func TestEachFrameIsHeldToItsZonesTarget(t *testing.T) {
	s := tour().Summarize(SummaryOptions{TargetFPS: func(zone string) float64 { return map[string]float64{"crypt": 30}[zone] }})
	near(t, "over budget", s.Zones[0].Metrics.OverBudget, 0.5, 0)
	near(t, "the crypt's target", s.Zones[2].TargetFPS, 30, 0)
}

func TestSamplesGoByTheClock(t *testing.T) {
	batch := telemetry.Batch{Run: telemetry.Run{Sampled: true}, FrameMS: []float32{5, 500, 5}, TimeMS: []float64{100, 200, 300}}
	z := record(batch).Summarize(SummaryOptions{}).Zones[0]
	if near(t, "seconds", z.Seconds, 0.2, 1e-9); z.Metrics.Pacing != nil {
		t.Errorf("samples have pacing: %+v", z.Metrics.Pacing)
	}
}

func TestEverySummaryEncodes(t *testing.T) {
	huge, infinite := float32(math.MaxFloat32), float32(math.Inf(-1))
	for name, batch := range map[string]telemetry.Batch{
		"no frames":     {Last: true},
		"no play":       {Phase: "menu", FrameMS: times(3, 16)},
		"no time":       {FrameMS: times(3, 0)},
		"a tiny target": {Run: telemetry.Run{TargetFPS: 5e-324}, FrameMS: times(3, 1e-45)},
		"wild values":   {FrameMS: times(3, 16), Stats: []telemetry.Stat{{Name: "gpu_ms", Values: []float32{huge, infinite, -huge}}}},
	} {
		s := record(batch).Summarize(SummaryOptions{})
		x := Explain(Means{}, s.Zones[0].Means(), ExplainOptions{})
		if _, err := json.Marshal([]any{s, s.DeckVerdict(), x}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTargetFPS(t *testing.T) {
	near(t, "unknown", TargetFPS(telemetry.Run{}), 60, 0)
	near(t, "deck", TargetFPS(telemetry.Run{Device: "SteamDeck"}), 30, 0)
	near(t, "switch", TargetFPS(telemetry.Run{Device: "switch"}), 30, 0)
	near(t, "a Deck's chip", TargetFPS(telemetry.Run{Hardware: telemetry.Hardware{GPU: "AMD VANGOGH"}}), 30, 0)
	near(t, "its own", TargetFPS(telemetry.Run{Device: "deck", TargetFPS: 40}), 40, 0)
}

func TestDeckVerdict(t *testing.T) {
	verdict := func(want string, reasons []string, batches ...telemetry.Batch) {
		t.Helper()
		if got := record(batches...).Summarize(SummaryOptions{}).DeckVerdict(); got.Verdict != want || !slices.Equal(got.Reasons, reasons) {
			t.Errorf("got %s %q, want %s %q", got.Verdict, got.Reasons, want, reasons)
		}
	}
	minute := telemetry.Batch{Zone: "forest", FrameMS: slices.Concat(times(1800, 34), times(1, 90))}
	verdict(DeckPass, nil, minute)
	verdict(DeckFail, []string{"crypt: p95 is 36.0 ms"}, minute, telemetry.Batch{FirstFrame: 1801, Zone: "crypt", FrameMS: times(20, 36)})
	verdict(DeckFail, []string{"the run: 2.0 hitches a minute"}, telemetry.Batch{FrameMS: slices.Concat(times(997, 30), times(1, 90))})
	verdict(DeckInconclusive, []string{"the run has no frames of play"})
	verdict(DeckInconclusive, []string{"samples cannot show hitches; record every frame"},
		telemetry.Batch{Run: telemetry.Run{Sampled: true}, FrameMS: times(9, 30)})
}
