package cpp_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/telemd/telemd/internal/dev/sdktest"
	"github.com/telemd/telemd/telemetry"
)

// played is what one script of tests/scripts.cpp printed.
type played struct {
	batches []*telemetry.Batch
	// waits holds the values of sched/run_queue by first frame. They depend on the machine, so batches lack them.
	waits  map[uint64][]float32
	errors []string
	counts map[string]int
}

func play(t *testing.T, program, script string) played {
	t.Helper()
	p := played{counts: map[string]int{}, waits: map[uint64][]float32{}}
	for line := range strings.Lines(sdktest.Run(t, program, script)) {
		switch what, rest, _ := strings.Cut(strings.TrimSpace(line), " "); what {
		case "batch":
			body, _ := hex.DecodeString(rest)
			batch, err := telemetry.Decode(body)
			if err != nil {
				t.Fatalf("a daemon would refuse batch %d: %v", len(p.batches), err)
			}
			if last := len(batch.Stats) - 1; last >= 0 && batch.Stats[last].Name == "sched/run_queue" {
				p.waits[batch.FirstFrame], batch.Stats = batch.Stats[last].Values, batch.Stats[:last]
			}
			p.batches = append(p.batches, batch)
		case "error":
			p.errors = append(p.errors, rest)
		default:
			p.counts[what], _ = strconv.Atoi(rest)
		}
	}
	return p
}

// spans writes each batch as its first frame, its frames and its start.
func (p played) spans() string {
	var parts []string
	for _, b := range p.batches {
		parts = append(parts, fmt.Sprintf("%d+%d@%g", b.FirstFrame, len(b.FrameMS), b.StartMS))
	}
	return strings.Join(parts, " ")
}

func (p played) frames() (frames int) {
	for _, b := range p.batches {
		frames += len(b.FrameMS)
	}
	return frames
}

func (p played) want(t *testing.T, spans string, dropped int, errors ...string) {
	t.Helper()
	if p.spans() != spans || p.counts["dropped"] != dropped || !slices.EqualFunc(p.errors, errors, strings.Contains) {
		t.Errorf("got %s with %d dropped and errors %q; want %s with %d and %q", p.spans(), p.counts["dropped"], p.errors, spans, dropped, errors)
	}
}

var scripts = map[string]func(*testing.T, played){
	"every_field":   checkEveryField,
	"extremes":      checkExtremes,
	"contended":     checkContended,
	"own_run_queue": checkOwnRunQueue,
	"gaps":          func(t *testing.T, p played) { p.want(t, "0+1@0 4+1@10 7+0@40", 5) },
	"hang":          func(t *testing.T, p played) { p.want(t, "0+2@0 2+0@20", 0) },
	"retries": func(t *testing.T, p played) {
		p.want(t, "0+1@0 3+1@2000", 2, "did not answer", "HTTP 503", "token was not accepted", "refused: HTTP 400")
	},
	"misuse": func(t *testing.T, p played) {
		p.want(t, "0+0@0", 0, "run.game", "run.id", "not milliseconds", "run.target_fps", "one of nats_url and post", "nats://",
			"no name", "telemd_end_frame", "better is")
	},
	"daemon_away": func(t *testing.T, p played) {
		if diff := cmp.Diff(map[string]int{"allocations": 0, "dropped": 20_000}, p.counts); diff != "" {
			t.Error(diff)
		}
	},
	"timers": func(t *testing.T, p played) {
		stats := p.batches[0].Stats
		game, world, enemy, tier := stats[0].Values[0], stats[1].Values[0], stats[2].Values[0], stats[3].Values[0]
		if tier < 20 || enemy < tier || world < 0 || game < world+enemy-0.001 {
			t.Errorf("exclusive times should sum to within game_ms, and a tier lie within its system: %v", stats)
		}
	},
}

func checkEveryField(t *testing.T, p played) {
	started := p.batches[0].Run.Started
	if time.Since(started).Abs() > time.Hour {
		t.Errorf("the run started at %v", started)
	}
	absent, run := telemetry.Absent(), telemetry.Run{
		ID: "r-1", Game: "keep", Build: "cl-1", BuildTime: time.Date(2026, 3, 2, 1, 10, 0, 0, time.UTC), Branch: "main", Commit: "9be1c07",
		BuildConfig: "Test", Kind: "nightly", Device: "deck", Machine: "deck-07", Scenario: "tour", Config: "low", TargetFPS: 30,
		Hardware: telemetry.Hardware{CPU: "zen", GPU: "vangogh", Driver: "mesa", OS: "linux"},
		Started:  started, Match: "friday", Role: "server", Source: "sdk",
		Labels: map[string]string{"team": "ai"}, Settings: map[string]string{"r.ViewDistanceScale": "0.6"},
	}
	want := []*telemetry.Batch{{
		Run: run, Zone: "stairs", FrameMS: []float32{500, 500},
		Stats: []telemetry.Stat{
			{Name: "gpu_ms", Values: []float32{6, absent}},
			{Name: "sleeps/enemy", Values: []float32{0, 3}},
			{Name: "ping", Values: []float32{absent, 40}, Unit: "ms", Better: "lower", Parent: "net"},
		},
		Events: []telemetry.Event{
			{Kind: "zone", Name: "stairs"},
			{Frame: 1, Kind: "phase", Name: "menu"},
			{Frame: 1, Kind: "tier", Name: "enemy", Entity: 88, Attrs: map[string]string{"from": "low", "to": "hibernated"}},
		},
	}, {
		Run: run, FirstFrame: 2, StartMS: 1000, Zone: "stairs", Phase: "menu", Last: true, FrameMS: []float32{20},
		Stats: []telemetry.Stat{{Name: "sleeps/enemy", Values: []float32{0}}},
	}}
	if diff := cmp.Diff(want, p.batches, cmpopts.EquateNaNs()); diff != "" {
		t.Errorf("batches (-want +got):\n%s", diff)
	}
}

func checkExtremes(t *testing.T, p played) {
	if len(p.batches) < 2 || p.frames() != 300 || len(p.errors) == 0 || len(p.batches[0].Stats)+len(p.errors) != 1100 {
		t.Fatalf("got %s and %d errors; want every frame, cut by bytes, and each stat sent or reported", p.spans(), len(p.errors))
	}
	if event := p.batches[0].Events[1]; event.Kind != "marker" || event.Name != "????????????? 🎮" {
		t.Errorf("the event became %q %q", event.Kind, event.Name)
	}
	last := p.batches[len(p.batches)-1]
	if values := last.Stats[len(last.Stats)-1].Values; values[len(values)-1] != 299 {
		t.Errorf("the last value is %v", values[len(values)-1])
	}
}

func checkContended(t *testing.T, p played) {
	if _, err := os.Stat("/proc/self/schedstat"); err != nil {
		t.Skip("this kernel does not count waits")
	}
	if p.waits[0] != nil || p.waits[1] != nil {
		t.Errorf("the first frame on a thread has no start to measure from, yet got %v", p.waits)
	}
	var sentUS float64
	for _, waits := range p.waits {
		for _, ms := range waits {
			sentUS += 1000 * float64(ms)
		}
	}
	least, most := float64(p.counts["least_us"]), float64(p.counts["most_us"])
	t.Logf("sent %.0f us; the kernel counted from %.0f to %.0f", sentUS, least, most)
	// A reading that comes very late can lose some of its wait, as no frame may wait longer than it lasts.
	if !(least > 0 && sentUS >= 0.8*least && sentUS <= most+10) {
		t.Error("the figures disagree")
	}
}

func checkOwnRunQueue(t *testing.T, p played) {
	var values []float32
	for _, b := range p.batches {
		for _, stat := range b.Stats {
			values = append(values, slices.DeleteFunc(stat.Values, telemetry.IsAbsent)...)
		}
	}
	for first := range p.waits {
		// On a slow machine, a batch may be cut among the three frames before the game's own.
		if first > 3 {
			t.Errorf("the batch from frame %d still has the SDK's figure", first)
		}
	}
	if !slices.Equal(values, []float32{7}) {
		t.Errorf("got %v, want the game's 7 alone", values)
	}
}
