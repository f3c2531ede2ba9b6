package present

import (
	"math"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func wantLastBar(t *testing.T, steps []Step, name string, totalMS float64) {
	t.Helper()
	if last := steps[len(steps)-1]; !strings.HasPrefix(last.Name, name) || math.Abs(last.To-totalMS) > 1e-6 {
		t.Errorf("the last bar is %+v, want %q ending on %v", last, name, totalMS)
	}
}

func TestAWaterfallEndsOnTheFramesChange(t *testing.T) {
	means := func(gameMS float64) analysis.Means {
		stats := []analysis.StatMean{{StatInfo: telemetry.Describe("gpu_ms"), Mean: 14}}
		for _, name := range []string{"game_ms", "cpu/ai"} {
			stats = append(stats, analysis.StatMean{StatInfo: telemetry.Describe(name), Mean: gameMS})
		}
		return analysis.Means{FrameMS: max(14, gameMS), Stats: stats}
	}
	f := func(before, after float64, lastBar string, totalMS float64) {
		t.Helper()
		x := analysis.Explain(means(before), means(after), analysis.ExplainOptions{})
		steps, _, _ := Waterfall(append(x.Causes, x.Savings...), x.UnexplainedMS, Waiting(x.WaitingMS))
		wantLastBar(t, steps, lastBar, totalMS)
	}
	f(10, 20, "less waiting", 6)
	f(20, 10, "more waiting", -6)
	f(15, 20, "unexplained", 5)
}

func TestAShiftsWaterfallEndsOnItsFigure(t *testing.T) {
	f := func(metric, lastBar string, totalMS float64) {
		t.Helper()
		s := model.Shift{Figure: model.Figure{Metric: metric, Before: 20, After: 23}, Bound: "gpu_ms", Causes: []analysis.Cause{{Name: "gpu/Water", MS: 4}}}
		steps, _, _ := Waterfall(s.Causes, s.UnexplainedMS, ShiftRest(s))
		wantLastBar(t, steps, lastBar, totalMS)
	}
	f("frame_ms", "rest (waiting, or outside gpu_ms)", 3)
	f("frame_ms.p95", "rest (causes split the mean)", 3)
	f("hitches_per_minute", "unexplained", 4)
}
