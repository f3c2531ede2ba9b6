package analysis

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

func TestWhatBoundsTheFrame(t *testing.T) {
	const steady, uneven = true, false
	for _, c := range []struct {
		name   string
		steady bool
		stats  ms
		want   string
	}{
		{"CPUBusy waits for the GPU", uneven, ms{"frame_ms": 23, "MsCPUBusy": 22.9, "gpu_ms": 22.7}, "gpu_ms"},
		{"CPUBusy stored as game_ms", uneven, ms{"frame_ms": 23, "game_ms": 22.9, "gpu_ms": 22.7, "SyncInterval": 0}, "gpu_ms"},
		{"a real game thread", uneven, ms{"frame_ms": 23, "game_ms": 22.9, "gpu_ms": 22.7}, "game_ms"},
		{"the GPU idles", uneven, ms{"frame_ms": 23, "MsCPUBusy": 22.9, "gpu_ms": 8}, BoundCPU},
		{"a low load, and no wait in Present", uneven, ms{"frame_ms": 23, "MsInPresentAPI": 0.2, "GPU0Util(%)": 50}, BoundCPU},
		{"CPUBusy alone", uneven, ms{"frame_ms": 23, "MsCPUBusy": 22.9, "wait/game": 0.1}, ""},
		{"a GPU near its limit", uneven, ms{"frame_ms": 20, "MsCPUBusy": 19.8, "gpu_ms": 16.6}, ""},
		{"a full load", uneven, ms{"frame_ms": 23, "sensor/GPU Core/Load": 97}, "gpu_ms"},
		{"a GPU that another process fills", uneven, ms{"frame_ms": 23, "MsCPUBusy": 22.9, "gpu_ms": 12, "GPUUtilization": 99}, "gpu_ms"},
		{"a load sensor that reads 0", uneven, ms{"frame_ms": 23, "MsInPresentAPI": 0.2, "gpu_load": 0}, ""},
		{"Present waits for a full GPU", uneven, ms{"frame_ms": 23, "wait/present": 18, "gpu_ms": 22.5}, "gpu_ms"},
		{"Present waits for something else", uneven, ms{"frame_ms": 23, "wait/present": 18, "gpu_ms": 6}, BoundPresent},
		{"an engine's wait is not Present", uneven, ms{"frame_ms": 23, "game_ms": 5, "wait/game": 18}, ""},
		{"a limiter", steady, ms{"frame_ms": 23.3, "MsCPUBusy": 23.1, "gpu_ms": 7}, BoundCap},
		{"a limiter in an engine", steady, ms{"frame_ms": 1000.0 / 60, "game_ms": 5, "gpu_ms": 12}, BoundCap},
		{"a common cap near the limit", steady, ms{"frame_ms": 1000.0 / 60, "gpu_load": 92}, BoundCap},
		{"a still scene near the limit", steady, ms{"frame_ms": 1000.0 / 113, "gpu_load": 92}, "gpu_ms"},
		{"a still scene at a round rate", steady, ms{"frame_ms": 25, "gpu_load": 99}, "gpu_ms"},
		{"a round rate alone", steady, ms{"frame_ms": 1000.0 / 42}, BoundCap},
		{"an odd rate alone", steady, ms{"frame_ms": 1000.0 / 42.5}, ""},
		{"vsync", steady, ms{"frame_ms": 16.7, "MsCPUBusy": 5, "wait/game": 11.7, "gpu_ms": 12, "SyncInterval": 1}, BoundVsync},
		{"vsync with uneven presents", uneven, ms{"frame_ms": 16.8, "wait/present": 5, "gpu_load": 93, "SyncInterval": 1}, BoundVsync},
		{"the GPU misses the refresh", uneven, ms{"frame_ms": 33.3, "MsCPUBusy": 5, "wait/game": 28, "gpu_ms": 19, "SyncInterval": 1}, "gpu_ms"},
		{"a loaded GPU misses the refresh", uneven, ms{"frame_ms": 23, "wait/present": 12, "gpu_load": 92, "SyncInterval": 1}, "gpu_ms"},
		{"the CPU misses the refresh", uneven, ms{"frame_ms": 33.3, "MsCPUBusy": 19, "wait/game": 14, "gpu_ms": 8, "SyncInterval": 1}, BoundCPU},
		{"the screen falls behind", uneven, ms{"frame_ms": 11, "MsBetweenDisplayChange": 33, "gpu_ms": 10}, BoundDisplay},
	} {
		means := c.stats.means()
		means.BudgetMS = 1000.0 / 60
		if c.steady {
			means.SteadyMS = means.FrameMS
		}
		x := Explain(Means{}, means, ExplainOptions{})
		if x.Bound != c.want || x.BoundText() == "" || x.Bound == "" && x.BoundAdvice == "" {
			t.Errorf("%s: got %+v, want the bound %q", c.name, x, c.want)
		}
	}
}

func TestAFreezeDoesNotDecideARunsBound(t *testing.T) {
	frames := slices.Concat(times(200, 25), times(1, 4000), times(200, 25))
	for gpuMS, want := range map[float32]string{24.5: "gpu_ms", 7: BoundCap} {
		stats := []telemetry.Stat{{Name: "MsCPUBusy", Values: frames}, {Name: "gpu_ms", Values: times(len(frames), gpuMS)}}
		if got := record(telemetry.Batch{FrameMS: frames, Stats: stats}).Summarize(SummaryOptions{}).Zones[0].Bound().Bound; got != want {
			t.Errorf("with %v ms of GPU time the bound is %q, want %q", gpuMS, got, want)
		}
	}
}

func TestStoredAndNewImportsCompareByCPUBusy(t *testing.T) {
	stored := ms{"frame_ms": 20, "game_ms": 19.8, "gpu_ms": 5, "SyncInterval": 0}.means()
	imported := ms{"frame_ms": 25, "MsCPUBusy": 24.8, "gpu_ms": 5, "SyncInterval": 0}.means()
	if got, want := spell(t, Explain(stored, imported, ExplainOptions{})), `bound "cpu", MsCPUBusy +5.0: MsCPUBusy cost +5.0, rest 0.0`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	near(t, "game_ms, asked for by name", Explain(Means{}, stored, ExplainOptions{Stat: "game_ms"}).AddedMS, 19.8, 0)
}

func TestAnOrdinaryFrameSharesItsNeighboursCap(t *testing.T) {
	usual := ms{"frame_ms": 33.3, "MsCPUBusy": 33.1, "gpu_ms": 10}.means()
	usual.SteadyMS = 33.3
	for frameMS, want := range map[float64]string{34: BoundCap, 90: BoundCPU} {
		frame := ms{"frame_ms": frameMS, "MsCPUBusy": frameMS - 0.2, "gpu_ms": 10}.means()
		if got := ExplainFrame(usual, frame, Means{}).Bound; got != want {
			t.Errorf("a frame of %v ms is bound by %q, want %q", frameMS, got, want)
		}
	}
}

func TestSteadyMS(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	varied := func(spreadMS float64) (frames []float32) {
		for range 600 {
			frames = append(frames, float32(25+spreadMS*random.NormFloat64()))
		}
		return frames
	}
	near(t, "a cap", SteadyMS(varied(0.3)), 25, 0.05)
	near(t, "a cap with a freeze", SteadyMS(slices.Concat(varied(0.3), times(1, 900), varied(0.3))), 25, 0.05)
	near(t, "presents in pairs", SteadyMS(slices.Repeat([]float32{2, 20}, 100)), 11, 1e-6)
	near(t, "no cap", SteadyMS(varied(1.2)), 0, 0)
	near(t, "too few frames", SteadyMS(times(40, 26)), 0, 0)
	near(t, "enough at a common cap", SteadyMS(times(18, 25)), 25, 0)
	near(t, "too few at any rate", SteadyMS(times(17, 25)), 0, 0)
}

func TestASummaryJudgesSmoothnessByDisplayTimes(t *testing.T) {
	summarize := func(frames, display []float32, events ...telemetry.Event) ZoneSummary {
		return record(telemetry.Batch{
			Zone: "crypt", FrameMS: frames, Events: events,
			Stats: []telemetry.Stat{{Name: "MsBetweenDisplayChange", Values: display}, {Name: "DisplayedTime", Values: times(len(frames), 99)}},
		}).Summarize(SummaryOptions{}).Zones[1]
	}
	paced := summarize(slices.Repeat([]float32{2, 20}, 100), times(200, 11))
	near(t, "over budget, when the display is even", paced.Metrics.OverBudget, 0, 0)
	near(t, "p95, which stays that of the presents", paced.FrameMS.P95, 20, 0)

	gap := slices.Concat(times(100, 11), times(1, 200), times(99, 11))
	near(t, "hitches on screen", float64(summarize(times(200, 11), gap).Metrics.Pacing.Hitches), 1, 0)
	change := telemetry.Event{Frame: 100, Kind: telemetry.EventSetting, Name: "present_mode"}
	near(t, "hitches at a change of mode", float64(summarize(times(200, 11), gap, change).Metrics.Pacing.Hitches), 0, 0)
}
