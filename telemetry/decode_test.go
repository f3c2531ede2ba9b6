package telemetry

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

func stairs() *Batch {
	return &Batch{
		Run: Run{
			ID: "r-7f3a", Game: "keep", Build: "cl-4182", BuildTime: time.Date(2026, 3, 2, 1, 10, 0, 0, time.UTC),
			Branch: "main", Commit: "9be1c07", BuildConfig: "Development", Kind: KindNightly, Device: "deck", Machine: "deck-07",
			Hardware: Hardware{GPU: "VANGOGH"}, Scenario: "forest-tour", Config: "default", TargetFPS: 30,
			Started: time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC), Match: "friday-3", Role: RoleClient, Source: "sdk",
			Labels: map[string]string{"team": "ai"}, Settings: map[string]string{"r.ViewDistanceScale": "0.6"},
		},
		FirstFrame: 1020, StartMS: 34012.5, Zone: "stairs", Phase: PhasePlay, FrameMS: []float32{33.1, 33.4, 71},
		Stats: []Stat{{Name: "gpu/BasePass", Values: []float32{6.1, Absent(), 6.2}}, {Name: "sleeps/enemy", Values: []float32{0, 0, 23}}},
		Events: []Event{
			{Frame: 1021, Kind: EventZone, Name: "crypt"},
			{Frame: 1022, Kind: EventTier, Name: "enemy", Entity: 88, Attrs: map[string]string{"from": "low", "to": "hibernated", "reason": "distance", "state": "idle"}},
		},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantBatch(t *testing.T, body []byte, want *Batch) {
	t.Helper()
	got, err := Decode(body)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

// The files in testdata/v1 are what version 1 senders send. Never regenerate them.
func TestVersion1BytesStillDecode(t *testing.T) {
	wantBatch(t, must(os.ReadFile("testdata/v1/stairs.json")), stairs())
	wantBatch(t, must(os.ReadFile("testdata/v1/stairs.pb")), stairs())
}

func TestEveryEncodingGivesTheSameBatch(t *testing.T) {
	b := stairs()
	b.Last, b.Run.Sampled, b.TimeMS = true, true, []float64{100, 200, 300}
	b.Stats[0].Unit, b.Stats[0].Better, b.Stats[0].Parent = "ms", BetterLower, "gpu_ms"
	wantBatch(t, must(b.Marshal()), b)
	wantBatch(t, must(json.Marshal(b)), b)
	wantBatch(t, must(protojson.Marshal(b.toProto())), b)
	wantBatch(t, append([]byte("\xef\xbb\xbf\r\n "), must(json.Marshal(b))...), b)

	fromTheFuture := protowire.AppendString(protowire.AppendTag(must(b.Marshal()), 99, protowire.BytesType), "new")
	wantBatch(t, fromTheFuture, b)
	if size := len(must(b.Marshal())); b.Size() != size {
		t.Errorf("Size is %d, and Marshal gives %d bytes", b.Size(), size)
	}
}

func TestJSONAsScriptsWriteIt(t *testing.T) {
	wantBatch(t, []byte(`{"run": {"id": "a", "game": "g", "settings": {"n": 0.6, "on": true, "unset": null}, "future": 1},
		"first_frame": 5.0, "frame_ms": ["16.5", 17],
		"stats": [{"name": "x", "values": ["NaN", 1e60]}],
		"events": [{"frame": "6", "kind": "own"}, {"frame": 5, "kind": "marker", "entity": "18446744073709551615"}]}`),
		&Batch{
			Run:        Run{ID: "a", Game: "g", Settings: map[string]string{"n": "0.6", "on": "true"}},
			FirstFrame: 5, FrameMS: []float32{16.5, 17}, Stats: []Stat{{Name: "x", Values: []float32{Absent(), Absent()}}},
			Events: []Event{{Frame: 5, Kind: EventMarker, Entity: math.MaxUint64}, {Frame: 6, Kind: "own"}},
		})
}

func TestRefusalsNameTheCause(t *testing.T) {
	refused := func(body, reason string) {
		t.Helper()
		if _, err := Decode([]byte(body)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.80s: got %v, want %q", body, err, reason)
		}
	}
	with := func(rest string) string { return `{"run": {"id": "a", "game": "g"}, ` + rest + `}` }
	many := func(item string, count int) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }

	refused("", "empty")
	refused("hello", "neither a JSON object nor a protobuf batch")
	refused(`{"run": `, "bad JSON at byte")
	refused(`[1]`, "send one batch")
	refused(`{"frame_ms": [1]}`, "run.id is missing")
	refused(`{"run": {"id": "a.b", "game": "g"}, "frame_ms": [1]}`, `run.id is "a.b"`)
	refused(`{"run": {"id": "a", "game": "g", "build": 7}, "frame_ms": [1]}`, "run.build cannot be the JSON number")
	refused(`{"run": {"id": "a", "game": "g", "started": "today"}, "frame_ms": [1]}`, `"today" is not a time`)
	refused(`{"run": {"id": "a", "game": "g", "started": "9999-01-01T00:00:00Z"}, "frame_ms": [1]}`, "year 9999")
	refused(`{"run": {"id": "a", "game": "g", "target_fps": -30}, "frame_ms": [1]}`, "target_fps")
	refused(with(`"zone": "z"`), "frame_ms is missing")
	refused(with(`"frame_ms": [1, -1]`), "frame_ms[1] is -1")
	refused(with(`"frame_ms": [null]`), "frame_ms[0] is NaN")
	refused(with(`"frame_ms": ["Infinity"]`), "frame_ms[0] is +Inf")
	refused(with(`"frame_ms": ["fast"]`), "frame_ms cannot be")
	refused(with(`"frame_ms": [1], "first_frame": -1`), "first_frame cannot be")
	refused(with(`"frame_ms": [1], "first_frame": 18446744073709551615`), "first_frame is")
	refused(with(`"frame_ms": [1], "start_ms": 1772420400000`), "since run.started")
	refused(with(`"frame_ms": [1], "time_ms": [1, 2]`), "time_ms has 2 values for 1 frames")
	refused(with(`"frame_ms": [1], "stats": [{"name": "x", "values": []}]`), `stat "x" has 0 values`)
	refused(with(`"frame_ms": [1], "stats": [{"name": "x", "values": [1]}, {"name": "X", "values": [1]}]`), "appears twice")
	refused(with(`"frame_ms": [1], "stats": [{"name": "Frame_MS", "values": [1]}]`), "name of the frame times")
	refused(with(`"frame_ms": [1], "stats": [{"name": "x", "values": [1], "better": "up"}]`), `better is "up"`)
	refused(with(`"frame_ms": [1], "first_frame": 60, "events": [{"frame": 0, "kind": "zone"}]`), "from the start of the run")
	refused(with(`"frame_ms": [1], "events": [{"frame": 0}]`), "no kind")
	refused(with(`"frame_ms": `+many("1", MaxBatchFrames+1)), fmt.Sprint("limit of ", MaxBatchFrames))
	refused(with(`"frame_ms": [1], "stats": `+many("{}", MaxBatchStats+1)), fmt.Sprint("limit of ", MaxBatchStats))
	refused(with(`"frame_ms": [1], "events": `+many("{}", MaxBatchEvents+1)), fmt.Sprint("limit of ", MaxBatchEvents))
	refused(with(`"frame_ms": [1], "zone": "`+strings.Repeat("z", MaxNameBytes+1)+`"`), fmt.Sprint("limit of ", MaxNameBytes))
	refused(strings.Repeat(" ", MaxBatchBytes+1), fmt.Sprint("limit of ", MaxBatchBytes))
	refused(string(must((&Batch{Run: Run{ID: "a", Game: "g"}, FrameMS: []float32{1}, Zone: "\xff"}).Marshal())), "not UTF-8")
}

func TestAnEmptyBatchMayEndARun(t *testing.T) {
	wantBatch(t, []byte(`{"run": {"id": "a", "game": "g"}, "first_frame": 60, "last": true}`), &Batch{Run: Run{ID: "a", Game: "g"}, FirstFrame: 60, Last: true})
}

func TestMarshalRefusesWhatNATSWould(t *testing.T) {
	b := &Batch{Run: Run{ID: "a", Game: "g"}, FrameMS: make([]float32, 144)}
	for i := range 2000 {
		b.Stats = append(b.Stats, Stat{Name: fmt.Sprint("s", i), Values: b.FrameMS})
	}
	if _, err := b.Marshal(); err == nil || !strings.Contains(err.Error(), "fewer frames") {
		t.Errorf("got %v", err)
	}
}

// generatedStats reads a body's stats with the generated code alone.
func generatedStats(body []byte) ([]Stat, error) {
	var msg wirepb.Batch
	err := msg.UnmarshalVT(body)
	return convert(msg.Stats, statFromProto), err
}

func TestStatsInUnusualButValidForms(t *testing.T) {
	field := func(number protowire.Number, payload []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), payload)
	}
	one, two := protowire.AppendFixed32(nil, math.Float32bits(1)), protowire.AppendFixed32(nil, math.Float32bits(2))
	unpacked := protowire.AppendTag(nil, 2, protowire.Fixed32Type)
	want := &Batch{Run: Run{ID: "a", Game: "g"}, FrameMS: []float32{1, 2}}
	head := must(want.Marshal())
	want.Stats = []Stat{{Name: "x", Values: []float32{1, 2}}, {Name: "y", Values: []float32{2, 1}}}
	for _, stat := range [][]byte{
		slices.Concat(field(2, slices.Concat(one, two)), field(1, []byte("x"))),
		slices.Concat(field(1, []byte("x")), field(2, one), field(2, two)),
		slices.Concat(field(1, []byte("x")), unpacked, one, unpacked, two, field(99, one)),
	} {
		wantBatch(t, slices.Concat(field(9, stat), head, field(9, slices.Concat(field(1, []byte("y")), field(2, slices.Concat(two, one))))), want)
	}
}

func BenchmarkDecode(b *testing.B) {
	batch := &Batch{Run: stairs().Run, FrameMS: make([]float32, 60)}
	for i := range 64 {
		batch.Stats = append(batch.Stats, Stat{Name: fmt.Sprint("gpu/pass", i), Values: batch.FrameMS})
	}
	body := must(batch.Marshal())
	b.Run("validated", func(b *testing.B) {
		for b.Loop() {
			must(Decode(body))
		}
	})
	b.Run("generated code alone", func(b *testing.B) {
		for b.Loop() {
			must(generatedStats(body))
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/v1/stairs.json")))
	f.Add(must(os.ReadFile("testdata/v1/stairs.pb")))
	f.Add(must(scoped().Marshal()))
	f.Add(must(json.Marshal(scoped())))
	f.Add(must(protojson.Marshal(scoped().toProto())))
	f.Fuzz(func(t *testing.T, body []byte) {
		if stats, err := unmarshalSplit(body, new(wirepb.Batch)); err == nil {
			if want, err := generatedStats(body); err == nil && !cmp.Equal(stats, want, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()) {
				t.Errorf("read %v, and the generated code %v", stats, want)
			}
		}
		b, err := Decode(body)
		if err != nil {
			return
		}
		// Whatever is accepted survives both encodings.
		if again, err := b.Marshal(); err == nil {
			wantBatch(t, again, b)
		}
		if again := must(json.Marshal(b)); len(again) <= MaxBatchBytes {
			wantBatch(t, again, b)
		}
	})
}
