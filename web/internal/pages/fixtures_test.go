package pages_test

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// hostile is a name that would run, or break out of an attribute, if a page took it for markup.
const hostile = `<script>window.hacked=1</script>"'><img src=x onerror=window.hacked=1>`

const (
	batchFrames = 50
	// walkFrames of 20 ms make 40 s. Frame spikeFrame takes 120 ms, all of it in a spawn.
	walkFrames = 2000
	spikeFrame = 1234
	// A tester complains of it at noteFrame.
	noteFrame = 1400
)

// walk is a run along the x axis, a unit a frame, through the zone gate and,
// from frame 1000, the given one, where addedMS is spent on the GPU.
type walk struct {
	run     telemetry.Run
	zone    string
	addedMS float32
	// spike adds the slow frame, and stat a stat of the game's own.
	spike bool
	stat  string
}

func newWalk(id string) walk {
	return walk{zone: "yard", run: telemetry.Run{
		ID: id, Game: "keep", Build: "b1", Device: "deck", Scenario: "walk", TargetFPS: 30,
		Started:  time.Now().UTC().Add(-time.Hour).Truncate(time.Second),
		Settings: map[string]string{"enemy.tiers": "full,low,asleep"},
	}}
}

// batches returns the run's batches; leave the last out to keep it live.
func (w walk) batches() (batches []*telemetry.Batch) {
	clock := 0.0
	for first := 0; first < walkFrames; first += batchFrames {
		b := &telemetry.Batch{Run: w.run, FirstFrame: uint64(first), StartMS: clock, Zone: "gate", Last: first+batchFrames == walkFrames}
		gpu := float32(20)
		if first >= 1000 {
			b.Zone, gpu = w.zone, gpu+w.addedMS
		}
		stats := map[string][]float32{}
		for frame := first; frame < first+batchFrames; frame++ {
			spawn := float32(0)
			if w.spike && frame == spikeFrame {
				spawn = 110
				b.Events = append(b.Events,
					telemetry.Event{Frame: spikeFrame, Kind: "spawn", Name: w.zone, Entity: 7},
					telemetry.Event{Frame: spikeFrame, Kind: "marker", Name: "ambush", Attrs: map[string]string{"by": w.zone}})
			}
			if w.spike && frame == noteFrame {
				b.Events = append(b.Events, telemetry.Event{Frame: noteFrame, Kind: "marker", Name: "felt bad", Attrs: map[string]string{"note": w.zone}})
			}
			b.FrameMS = append(b.FrameMS, max(gpu, 10+spawn))
			clock += float64(max(gpu, 10+spawn))
			values := map[string]float32{
				"gpu_ms": gpu, "gpu/Water": gpu - 15, "gpu/Base": 15, "game_ms": 10 + spawn, "cpu/spawn": spawn, "cpu/enemy": 10,
				"tier/enemy/full": 3, "tier/enemy/asleep": float32(frame / 100), "pos/x": float32(frame), "pos/y": 0, w.stat: 1,
			}
			delete(values, "")
			for name, value := range values {
				stats[name] = append(stats[name], value)
			}
		}
		for name, values := range stats {
			b.Stats = append(b.Stats, telemetry.Stat{Name: name, Values: values})
		}
		if first == 500 {
			// The entity is too large for a browser's numbers.
			attrs := map[string]string{"from": "full", "to": "low", "reason": w.zone}
			b.Events = append(b.Events, telemetry.Event{Frame: 510, Kind: "tier", Name: "enemy", Entity: 1<<63 + 1, Attrs: attrs})
		}
		batches = append(batches, b)
	}
	return batches
}

// whole returns the run as one batch, which is quicker to store.
func (w walk) whole() *telemetry.Batch {
	var r analysis.Recording
	for _, b := range w.batches() {
		r.Append(b)
	}
	events := append(r.Events, telemetry.Event{Frame: 1000, Kind: telemetry.EventZone, Name: w.zone})
	slices.SortStableFunc(events, func(a, b telemetry.Event) int { return cmp.Compare(a.Frame, b.Frame) })
	return &telemetry.Batch{Run: w.run, Zone: "gate", Last: true, FrameMS: r.FrameMS, Stats: r.Stats, Events: events}
}

func get[Response any](t testing.TB, d *daemontest.Daemon, path string, query any) Response {
	t.Helper()
	response, err := client.Get[Response](t.Context(), d.Client, path, query)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return response
}

// fetch returns the answer to a GET of any of the daemon's addresses, with its body.
func fetch(t testing.TB, d *daemontest.Daemon, address string, header ...string) (status int, headers http.Header, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, d.URL()+address, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header, string(text)
}

// wantAnswer checks an address's status, and that its body holds each of the texts.
func wantAnswer(t testing.TB, d *daemontest.Daemon, address string, wantStatus int, texts ...string) string {
	t.Helper()
	status, _, body := fetch(t, d, address)
	if status != wantStatus {
		t.Fatalf("%s: status %d, want %d: %.600s", address, status, wantStatus, mainOf(body))
	}
	for _, text := range texts {
		if !strings.Contains(body, text) {
			t.Errorf("%s lacks %q: %.600s", address, text, mainOf(body))
		}
	}
	return body
}

func mainOf(page string) string { return page[max(0, strings.Index(page, "<main")):] }
