package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestFormats(t *testing.T) {
	f := func(got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	f(signed(-0.001), "0")
	f(signed(-1.5), "−1.50")
	f(change(20, 21), "+5.0%")
	f(change(0, 1), "")
	f(counted(uint64(1), "run"), "1 run")
	f(counted(1200, "run"), "1,200 runs")
	f(clock(65_900), "1:05")
	f(clock(3_725_000), "1:02:05")
	f(byteSize(uint64(999_900)), "1 MB")
	f(Link("/build", "game", "keep", "build", "a/b&c", "zone", ""), "/build?build=a%2Fb%26c&game=keep")
	f(overBudget(34.9, 33.3), "")
	f(overBudget(35.1, 33.3), "over")
	f(worse(model.Figure{Metric: "frame_ms.p95", Before: 20, After: 22}), "over")
	f(worse(model.Figure{Metric: "gpu/Water", Before: 2, After: 1}), "under")
	f(worse(model.Figure{Metric: "wait/game", Before: 2, After: 4}), "")
	f(worse(model.Figure{Metric: "gpu_ms", Before: 20, After: 20.1}), "muted")
}

func TestWaterfallBarsFollowOneAnother(t *testing.T) {
	w := NewWaterfall([]analysis.Cause{{MS: 6}, {MS: 4}, {MS: -3}}, 1)
	got := []Bar{w.Steps[0].Bar, w.Steps[1].Bar, w.Steps[2].Bar, w.Rests[0].Bar, w.Total.Bar}
	want := []Bar{{"0.00%", "60.00%", "c5"}, {"60.00%", "40.00%", "c5"}, {"70.00%", "30.00%", "c2"}, {"70.00%", "10.00%", "c7"}, {"0.00%", "80.00%", "c0"}}
	if !slices.Equal(got, want) || w.Total.MS != 8 {
		t.Errorf("bars = %v, total %v; want %v, total 8", got, w.Total.MS, want)
	}
	if none := NewWaterfall(nil, 0).Total.Bar; none.Width != "0" {
		t.Errorf("nothing added draws %+v", none)
	}
}

func TestHistogramShowsOneSlowFrameInAMillion(t *testing.T) {
	h := NewHistogram(33.3, []analysis.Bin{{FromMS: 0, ToMS: 1, Count: 5}, {FromMS: 16, ToMS: 17, Count: 1_000_000}, {FromMS: 200, ToMS: 210, Count: 1}})
	if h.Bars[1].Height != histogramHeight || h.Bars[2].Height < 2 || h.Budget == "" || len(h.Ticks) < 4 {
		t.Errorf("histogram = %+v", h)
	}
	if text := fmt.Sprint(h, NewHistogram(0, nil, nil)); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
		t.Errorf("a place is not a number: %s", text)
	}
}

func TestHeatShades(t *testing.T) {
	f := func(m api.HeatMap, values []float64, before *float64, want ...string) {
		t.Helper()
		m.CellSize = 100
		for i, value := range values {
			m.Cells = append(m.Cells, api.HeatCell{Y: 100 * float64(i), Value: value, Before: before})
		}
		var got []string
		heat := NewHeat(m)
		for i, cell := range heat.Cells {
			got = append(got, cell.Class)
			if i > 0 && cell.Y >= heat.Cells[i-1].Y {
				t.Errorf("a higher y is not drawn higher: %+v", heat.Cells)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v are shaded %v, want %v", values, got, want)
		}
	}
	f(api.HeatMap{}, []float64{10, 15, 20}, nil, "heat0", "heat4", "heat8")
	f(api.HeatMap{Better: telemetry.BetterHigher}, []float64{10, 20}, nil, "heat8", "heat0")
	f(api.HeatMap{}, []float64{7}, nil, "heat0")
	f(api.HeatMap{}, []float64{-5, 0, 5}, new(20.0), "diff0", "diff4", "diff8")
	f(api.HeatMap{}, []float64{-0.1, 0.1}, new(20.0), "diff4", "diff4") // Noise stays neutral.
}

func described(names ...string) (stats []telemetry.StatInfo) {
	for _, name := range names {
		stats = append(stats, telemetry.Describe(name))
	}
	return stats
}

func TestLanes(t *testing.T) {
	source := LaneSource{
		Stats:    described("GPU_ms", "gpu/Water", "tier/enemy/asleep", "tier/enemy/full", "tier/odd", "sleeps/enemy", "pool/boat/free", "mine"),
		TierRank: func(_, tier string) int { return len(tier) },
		Evidence: []string{"frame_ms", "sleeps/enemy", "gpu/water", "absent"}, Added: []string{"MINE", "mine"},
	}
	var got []string
	for _, lane := range source.Lanes() {
		got = append(got, lane.Title+" = "+strings.Join(lane.Labels, ","))
	}
	want := []string{
		"Frame time = ", "mine = ", "Evidence = sleeps/enemy", "Evidence = gpu/Water", "Threads = GPU_ms", "GPU passes = Water",
		"Tiers: enemy = full,asleep", "Tiers: odd = ", "Sleeps and wakes = sleeps/enemy", "Pool: boat = free",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACrowdedLaneKeepsTheDearAndTheSpiky(t *testing.T) {
	var source LaneSource
	for i := range 30 {
		stat := analysis.StatSummary{StatInfo: telemetry.Describe(fmt.Sprint("gpu/", i))}
		stat.Mean = float64(i) / 10
		if i == 0 {
			stat.Max = 80
		}
		source.Stats, source.Whole.Stats = append(source.Stats, stat.StatInfo), append(source.Whole.Stats, stat)
	}
	if got, want := strings.Join(source.Lanes()[1].Labels, " "), "0 23 24 25 26 27 28 29"; got != want {
		t.Errorf("the lane shows %s, want %s", got, want)
	}
}

func TestInspectorTree(t *testing.T) {
	stat := func(name string, value, normal float64) api.FrameStat {
		return api.FrameStat{StatInfo: telemetry.Describe(name), Value: value, Normal: &normal}
	}
	circle := func(name, parent string) api.FrameStat {
		return api.FrameStat{StatInfo: telemetry.StatInfo{Name: name, Unit: "ms", Parent: parent}, Value: 1}
	}
	in := NewInspector(api.Frame{NormalMS: 30, Stats: []api.FrameStat{
		circle("a", "b"), circle("b", "a"), stat("cpu/idle", 0, 0), stat("cpu/spawn", 45, 0), stat("game_ms", 60, 15),
		stat("gpu_ms", 28, 27), stat("spawn/count", 1, 0), stat("spawn/ms", 44, 0),
	}})
	want := []InspectorRow{
		{"game_ms", "60.0", "15.0", 0, true}, {"cpu/spawn", "45.0", "0", 1, true}, {"spawn/ms", "44.0", "0", 2, true},
		{"gpu_ms", "28.0", "27.0", 0, false}, {"a", "1.00", "–", 0, false}, {"b", "1.00", "–", 1, false},
	}
	if diff := cmp.Diff(want, in.Times); diff != "" {
		t.Error(diff)
	}
	if want := []InspectorRow{{"spawn/count", "1", "0", 0, true}}; !slices.Equal(in.Others, want) {
		t.Errorf("others = %v, want %v", in.Others, want)
	}
}
