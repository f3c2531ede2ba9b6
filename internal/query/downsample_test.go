package query

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/telemetry"
)

func timelineOf(batches ...telemetry.Batch) *analysis.Timeline {
	var t analysis.Timeline
	for i := range batches {
		t.Append(&batches[i])
	}
	return &t
}

func TestDownsamplingKeepsEverySpikeAndEveryFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames := rapid.SliceOfN(rapid.Float32Range(0, 500), 1, 300).Draw(t, "frames")
		values := rapid.SliceOfN(rapid.Float32Range(-1e6, 1e6), len(frames), len(frames)).Draw(t, "values")
		from := rapid.IntRange(0, len(frames)-1).Draw(t, "from")
		limit := rapid.IntRange(1, 100).Draw(t, "limit")

		points := cutPoints(timelineOf(telemetry.Batch{FrameMS: frames}), from, len(frames), limit)
		series := reduceStat(telemetry.StatInfo{}, values[from:], from, points)
		if len(points) > limit || len(frames)-from <= limit && len(points) != len(frames)-from {
			t.Fatalf("%d frames became %d points, with a limit of %d", len(frames)-from, len(points), limit)
		}
		next := from
		for i, p := range points {
			if p.from != next {
				t.Fatalf("point %d starts at %d, want %d", i, p.from, next)
			}
			next = p.to
			held := values[p.from:p.to]
			if frames[p.slowest] != slices.Max(frames[p.from:p.to]) || series.Slowest[i] != values[p.slowest] {
				t.Fatalf("point %d misses its slowest frame", i)
			}
			if series.Max[i] != slices.Max(held) || series.Min[i] != slices.Min(held) {
				t.Fatalf("point %d spans %v to %v, of %v", i, series.Min[i], series.Max[i], held)
			}
		}
		if next != len(frames) {
			t.Fatalf("the points end at %d of %d frames", next, len(frames))
		}
	})
}

func TestAbsentValuesAreNeverZero(t *testing.T) {
	absent := telemetry.Absent()
	got := reduceStat(telemetry.StatInfo{}, []float32{absent, 4, 2, absent, absent}, 0, []point{{0, 3, 0}, {3, 5, 4}})
	want := api.StatSeries{Mean: api.Samples{3, absent}, Min: api.Samples{2, absent}, Max: api.Samples{4, absent}, Slowest: api.Samples{absent, absent}}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

// gapped has frames 0 to 3 from 0 ms, and 10 to 12 from 100 ms, each of 10 ms.
func gapped() *analysis.Timeline {
	return timelineOf(
		telemetry.Batch{Zone: "gate", FrameMS: []float32{10, 10, 10, 10}},
		telemetry.Batch{Zone: "yard", FirstFrame: 10, StartMS: 100, FrameMS: []float32{10, 10, 10}},
	)
}

func TestWindow(t *testing.T) {
	f := func(req api.TimelineRequest, want ...uint64) {
		t.Helper()
		timeline := gapped()
		if from, to := window(timeline, req); !slices.Equal(timeline.Frame[from:to], want) {
			t.Errorf("%+v covers %v, want %v", req, timeline.Frame[from:to], want)
		}
	}
	f(api.TimelineRequest{}, 0, 1, 2, 3, 10, 11, 12)
	f(api.TimelineRequest{FromFrame: 3, ToFrame: 10}, 3, 10)
	f(api.TimelineRequest{FromFrame: 12, ToFrame: math.MaxUint64}, 12)
	f(api.TimelineRequest{FromMS: 12, ToMS: 14}, 1) // Inside one frame.
	f(api.TimelineRequest{FromMS: 50, ToMS: 90})    // Inside the gap.
	f(api.TimelineRequest{FromMS: 1e9})
}

func TestSpansAndGaps(t *testing.T) {
	spans, gaps := spansWithin(gapped(), 4, 5)
	if want := []api.Span{{Zone: "yard", Phase: "play", FirstFrame: 10, LastFrame: 12, StartMS: 100, EndMS: 130}}; !slices.Equal(spans, want) {
		t.Errorf("spans = %+v, want %+v", spans, want)
	}
	if want := []api.FrameGap{{FirstFrame: 4, LastFrame: 9, StartMS: 40, EndMS: 100}}; !slices.Equal(gaps, want) {
		t.Errorf("gaps = %+v, want %+v", gaps, want)
	}
	if _, gaps := spansWithin(gapped(), 0, 2); len(gaps) > 0 {
		t.Errorf("a stretch clear of the gap has gaps %+v", gaps)
	}
}

func TestMatchStats(t *testing.T) {
	stats := []telemetry.StatInfo{{Name: "GPU/Water"}, {Name: "gpu_ms"}, {Name: "tier/enemy/full"}, {Name: "odd(name"}}
	f := func(pattern string, want ...string) {
		t.Helper()
		if got := matchStats(stats, []string{pattern}); !slices.Equal(got, want) {
			t.Errorf("%q matches %q, want %q", pattern, got, want)
		}
	}
	f("gpu/water", "GPU/Water")
	f("gpu*", "GPU/Water", "gpu_ms")
	f("tier/*/*", "tier/enemy/full")
	f("odd(*", "odd(name")
	f("gpu.ms")
	f("\xff*")
}

func TestNormalFramesLieOutsideAnOverrun(t *testing.T) {
	f := func(name string, index int, wantMS float32, stretches ...[]float32) {
		t.Helper()
		timeline := timelineOf(telemetry.Batch{FrameMS: slices.Concat(stretches...)})
		normal := normalFrames(timeline, index, 35)
		if got := pickAt(timeline.FrameMS, normal, 0).P50; got != float64(wantMS) || slices.Contains(normal, index) {
			t.Errorf("%s: a normal frame takes %v ms, want %v", name, got, wantMS)
		}
	}
	of := func(ms float32, count int) []float32 { return slices.Repeat([]float32{ms}, count) }
	f("a lone hitch", 1000, 30, of(20, 500), of(30, 500), of(90, 1), of(30, 500))
	f("a long overrun", 1500, 30, of(30, 1000), of(45, 2000), of(20, 1000))
	f("slow throughout", 1500, 45, of(60, 1000), of(45, 1000))
	f("a single frame", 0, 0, of(16, 1))
}

func TestTierStays(t *testing.T) {
	event := func(ms float64, kind, from, to string) api.Event {
		return api.Event{TimeMS: ms, Event: telemetry.Event{Frame: uint64(ms / 10), Kind: kind, Name: "enemy", Attrs: map[string]string{"from": from, "to": to}}}
	}
	stay := func(tier string, from, to float64) api.TierStay {
		return api.TierStay{System: "enemy", Tier: tier, FirstFrame: uint64(from / 10), StartMS: from, EndMS: to}
	}
	got := tierStays([]api.Event{
		event(100, "tier", "full", "low"), event(200, "death", "", ""),
		event(300, "spawn", "", ""), event(400, "tier", "full", "hibernated"),
	}, 0, 0, 900)
	want := []api.TierStay{stay("full", 0, 100), stay("low", 100, 200), stay("full", 300, 400), stay("hibernated", 400, 900)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTwoSystemsThatShareAnIDStayApart(t *testing.T) {
	change := func(ms float64, system, to string) api.Event {
		return api.Event{TimeMS: ms, Event: telemetry.Event{Kind: "tier", Name: system, Attrs: map[string]string{"to": to}}}
	}
	death := api.Event{TimeMS: 300, Event: telemetry.Event{Kind: "death", Name: "fish"}}
	got := tierStays([]api.Event{change(100, "enemy", "low"), change(200, "fish", "full"), death}, 0, 0, 900)
	want := []api.TierStay{{System: "enemy", Tier: "low", StartMS: 100, EndMS: 900}, {System: "fish", Tier: "full", StartMS: 200, EndMS: 300}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
