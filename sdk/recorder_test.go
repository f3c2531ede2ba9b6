package sdk_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

var testRun = telemetry.Run{ID: "r-1", Game: "keep", Source: "sdk"}

type sinkFunc func(*telemetry.Batch) error

func (f sinkFunc) Send(b *telemetry.Batch) error { return f(b) }

// record plays a run, and returns its batches as a daemon would read them.
func record(t rapid.TB, play func(*sdk.Recorder)) (batches []*telemetry.Batch, dropped uint64, closed error) {
	t.Helper()
	rec, err := sdk.New(testRun, sinkFunc(func(b *telemetry.Batch) error {
		body, err := b.Marshal()
		if err == nil {
			b, err = telemetry.Decode(body)
		}
		if err != nil {
			t.Fatalf("a daemon would refuse the batch: %v", err)
		}
		batches = append(batches, b)
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	play(rec)
	closed = rec.Close(background)
	return batches, rec.Dropped(), closed
}

func endFrames(rec *sdk.Recorder, ms ...float64) {
	for _, each := range ms {
		_ = rec.EndFrame(each)
	}
}

func spans(batches []*telemetry.Batch) string {
	var parts []string
	for _, b := range batches {
		parts = append(parts, fmt.Sprintf("%d+%d@%g", b.FirstFrame, len(b.FrameMS), b.StartMS))
	}
	return strings.Join(parts, " ")
}

func TestBatchesStandAlone(t *testing.T) {
	got, _, err := record(t, func(rec *sdk.Recorder) {
		gpu, sleeps := rec.Stat("gpu_ms"), rec.Counter("sleeps/enemy")
		rec.Stat("never_set")
		rec.SetZone("stairs")
		rec.SetPhase(telemetry.PhasePlay)
		gpu.Set(6)
		endFrames(rec, 500)

		rec.SetZone("stairs")
		rec.SetPhase(telemetry.PhaseMenu)
		sleeps.Add(2)
		rec.Stat("SLEEPS/enemy").Add(1)
		rec.Declare(telemetry.StatInfo{Name: "ping", Unit: "ms", Better: "lower"}).Add(40)
		rec.Event("tier", "enemy", 88, "from", "low", "to", "hibernated", "stray")
		endFrames(rec, 500, 20)
	})
	absent := telemetry.Absent()
	want := []*telemetry.Batch{{
		Run: testRun, Zone: "stairs", FrameMS: []float32{500, 500},
		Stats: []telemetry.Stat{
			{Name: "gpu_ms", Values: []float32{6, absent}},
			{Name: "sleeps/enemy", Values: []float32{0, 3}},
			{Name: "ping", Values: []float32{absent, 40}, Unit: "ms", Better: "lower"},
		},
		Events: []telemetry.Event{
			{Kind: "zone", Name: "stairs"},
			{Frame: 1, Kind: "phase", Name: "menu"},
			{Frame: 1, Kind: "tier", Name: "enemy", Entity: 88, Attrs: map[string]string{"from": "low", "to": "hibernated"}},
		},
	}, {
		Run: testRun, FirstFrame: 2, StartMS: 1000, Zone: "stairs", Phase: "menu", Last: true, FrameMS: []float32{20},
		Stats: []telemetry.Stat{{Name: "sleeps/enemy", Values: []float32{0}}},
	}}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); diff != "" || err != nil {
		t.Errorf("error %v, batches (-want +got):\n%s", err, diff)
	}
}

func TestCuts(t *testing.T) {
	check := func(want string, wantDropped uint64, ms ...float64) {
		t.Helper()
		batches, dropped, _ := record(t, func(rec *sdk.Recorder) { endFrames(rec, ms...) })
		if got := spans(batches); got != want || dropped != wantDropped || !batches[len(batches)-1].Last {
			t.Errorf("got %s with %d dropped, want %s with %d", got, dropped, want, wantDropped)
		}
	}
	check("0+0@0", 0)
	check("0+2@0 2+0@1000", 0, 400, 600)
	check("0+1@0 1+2@5000", 0, 5000, 1, 1)
	check("0+1@0 4+1@10", 3, 10, -1, math.NaN(), math.Inf(1), 10)
	check("0+1@0 2+0@10", 1, 10, -1)
	check("0+65536@0 65536+4@0", 0, make([]float64, 65_540)...)
}

func TestFrameWithTooManyEventsIsAGap(t *testing.T) {
	batches, dropped, _ := record(t, func(rec *sdk.Recorder) {
		endFrames(rec, 10)
		rec.SetZone("crypt")
		for range telemetry.MaxBatchEvents {
			rec.Event("spawn", "", 0)
		}
		endFrames(rec, 10, 10)
	})
	if got := spans(batches); got != "0+1@0 2+1@20" || dropped != 1 || batches[1].Zone != "crypt" {
		t.Errorf("got %s with %d dropped, then zone %q", got, dropped, batches[1].Zone)
	}
}

func TestNothingAGameDoesGetsABatchRefused(t *testing.T) {
	texts := []string{"", "a", "\xff\xfe", strings.Repeat("é", 300), strings.Repeat("€", 2000)}
	rapid.Check(t, func(t *rapid.T) {
		text, played := rapid.SampledFrom(texts), uint64(0)
		batches, dropped, _ := record(t, func(rec *sdk.Recorder) {
			var stats []sdk.Stat
			for range rapid.IntRange(1, 4).Draw(t, "stretches") {
				name, value := text.Draw(t, "name"), text.Draw(t, "value")
				for range rapid.SampledFrom([]int{0, 3, 1200}).Draw(t, "stats") {
					stats = append(stats, rec.Stat(fmt.Sprint(len(stats), name)))
				}
				rec.SetZone(name)
				for range rapid.SampledFrom([]int{0, 5, 120, 300}).Draw(t, "events") {
					rec.Event(name, value, math.MaxUint64, name, value)
				}
				for range rapid.SampledFrom([]int{1, 2, 150}).Draw(t, "frames") {
					for _, stat := range stats {
						stat.Set(1)
					}
					endFrames(rec, 1)
					played++
				}
			}
		})
		for _, b := range batches {
			dropped += uint64(len(b.FrameMS))
		}
		if dropped != played {
			t.Fatalf("%d frames were sent or counted as dropped, of %d", dropped, played)
		}
	})
}

func TestBadStatIsNamedByClose(t *testing.T) {
	for want, info := range map[string]telemetry.StatInfo{
		"has no name":        {},
		"go to EndFrame":     {Name: "Frame_MS"},
		`better is "bigger"`: {Name: "score", Better: "bigger"},
	} {
		batches, _, err := record(t, func(rec *sdk.Recorder) {
			rec.Declare(info).Set(1)
			rec.Declare(info).Add(1)
			endFrames(rec, 10)
		})
		if err == nil || !strings.Contains(err.Error(), want) || len(batches[0].Stats) != 0 {
			t.Errorf("%+v: got %v and stats %v, want %q", info, err, batches[0].Stats, want)
		}
	}
}

func TestSinkErrorStopsTheRun(t *testing.T) {
	full, calls := errors.New("disk full"), 0
	rec, _ := sdk.New(testRun, sinkFunc(func(*telemetry.Batch) error { calls++; return full }))
	for _, err := range []error{rec.EndFrame(1000), rec.EndFrame(1000), rec.Close(background)} {
		if !errors.Is(err, full) || calls != 1 {
			t.Errorf("got %v after %d calls, want the first call's error", err, calls)
		}
	}
	if rec.Close(background) != nil || rec.EndFrame(1) == nil {
		t.Error("a second Close should do nothing, and EndFrame should then fail")
	}
}

func TestUnusableRunIsRefusedAtOnce(t *testing.T) {
	heavy := telemetry.Run{ID: "r", Game: "g", Settings: map[string]string{}}
	for i := range 100 {
		heavy.Settings[fmt.Sprint(i)] = strings.Repeat("x", telemetry.MaxTextBytes)
	}
	for want, run := range map[string]telemetry.Run{"run.game": {ID: "r", Game: "my game"}, "fewer labels and settings": heavy} {
		if _, err := sdk.New(run, sinkFunc(nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// BenchmarkFrame includes cutting batches, which Connect does in the background.
func BenchmarkFrame(b *testing.B) {
	rec, _ := sdk.New(testRun, sinkFunc(func(*telemetry.Batch) error { return nil }))
	stats := make([]sdk.Stat, 60)
	for i := range stats {
		stats[i] = rec.Stat(fmt.Sprint("cpu/", i))
	}
	for b.Loop() {
		for i, stat := range stats {
			stat.Set(float64(i))
		}
		rec.Event("tier", "enemy", 7, "from", "low", "to", "full")
		_ = rec.EndFrame(16.6)
	}
}
