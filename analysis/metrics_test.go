package analysis

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/telemetry"
)

func TestWorkedCase(t *testing.T) {
	m := wholeRun(times(990, 16), times(9, 40), times(1, 200)).Metrics
	near(t, "average fps", m.AverageFPS, 60.98, 0.005)
	near(t, "1% low, average", m.Low1.Average, 17.9, 0.05)
	near(t, "1% low, integral", m.Low1.Integral, 5, 0)
	near(t, "1% low, MangoHud", m.Low1.MangoHud, 25, 0)
	near(t, "1% low, percentile", m.Low1.Percentile, 1000/16.24, 1e-6)
	near(t, "1% low, FrameView", m.Low1.FrameView, 1000/((200+9*40+16)/11.0), 1e-9)
	near(t, "1% FPS, FrameView", m.Low1.FrameViewFPS, 62.5, 0)
	near(t, "0.1% low, percentile", m.Low01.Percentile, 1000/40.16, 1e-6)
	near(t, "0.1% low, average", m.Low01.Average, 5, 0)
	near(t, "0.1% low, MangoHud", m.Low01.MangoHud, 5, 0)
	near(t, "0.1% low, FrameView", m.Low01.FrameView, 1000/120.0, 1e-9)
	near(t, "over budget", m.OverBudget, 0.01, 0)
	near(t, "missed vsync", m.Pacing.MissedVsyncPct, 0, 0)
	near(t, "hitches a minute", m.Pacing.HitchesPerMinute, 60/16.4, 1e-9)
}

func TestLowsDisagree(t *testing.T) {
	low := wholeRun(times(198, 10), times(1, 20), times(1, 100)).Metrics.Low1
	near(t, "percentile", low.Percentile, 99.0, 0.05)
	near(t, "average", low.Average, 16.7, 0.05)
	near(t, "integral", low.Integral, 10, 0)
}

func TestLowsOfAnyLength(t *testing.T) {
	for n := 1; n <= 230; n++ {
		frames := make([]float32, n)
		for i := range frames {
			frames[i] = float32(1000 + i)
		}
		low := wholeRun(frames).Metrics.Low1
		near(t, "MangoHud", low.MangoHud, 1000/float64(1000+n-max(n/100, 1)), 0)
		near(t, "FrameView FPS", low.FrameViewFPS, 1000/float64(1000+n-1-n/100), 0)
	}
}

func TestAverageIsFramesOverTime(t *testing.T) {
	near(t, "average fps", wholeRun([]float32{5, 25}).Metrics.AverageFPS, 66.67, 0.005)
}

func TestOverBudgetHasAMargin(t *testing.T) {
	near(t, "over budget", wholeRun([]float32{16.7, 17.4, 17.6, 30}).Metrics.OverBudget, 0.5, 0)
}

func TestMissedVsync(t *testing.T) {
	// The last frame's time is left out: 100 frames of 25 ms hold 150 refreshes.
	near(t, "missed vsync", wholeRun(times(100, 25), times(1, 900)).Metrics.Pacing.MissedVsyncPct, 100*49/150.0, 1e-9)
}

func TestStutter(t *testing.T) {
	near(t, "a spike", wholeRun(times(100, 10), times(1, 50), times(95, 10)).Metrics.Pacing.StutterPct, 2.5, 1e-9)
	near(t, "a mild one", wholeRun(times(100, 10), times(1, 24), times(95, 10)).Metrics.Pacing.StutterPct, 0, 0)
	near(t, "slow but even", wholeRun(times(200, 80)).Metrics.Pacing.StutterPct, 0, 0)
}

func TestHitches(t *testing.T) {
	hitches := func(want []int, frames ...float32) {
		t.Helper()
		if got := record(telemetry.Batch{FrameMS: frames}).Hitches(); !slices.Equal(got, want) {
			t.Errorf("%v: hitches at %v, want %v", frames, got, want)
		}
	}
	hitches(nil, 16, 16, 59)
	hitches([]int{2}, 16, 16, 60)
	hitches(nil, 40, 60)
	hitches(nil, 9000, 16, 18)
	hitches([]int{1}, 16, 80, 16, 80)
	hitches([]int{1, 3}, 16, 184, 16, 80)
	hitches([]int{1}, 16, 300, 300, 300)

	gapped := record(telemetry.Batch{FrameMS: times(3, 16)}, telemetry.Batch{FirstFrame: 90, FrameMS: times(3, 80)})
	if got := gapped.Hitches(); got != nil {
		t.Errorf("the frame after a gap has none before it, yet hitches = %v", got)
	}
}

func TestHistogram(t *testing.T) {
	want := []Bin{{0, 0.5, 2}, {16.5, 17, 2}, {33, 34, 1}, {200, 204, 1}}
	if diff := cmp.Diff(want, wholeRun([]float32{33.3, 16.5, 0, 0.4, 200, 16.9}).Histogram); diff != "" {
		t.Error(diff)
	}
}
