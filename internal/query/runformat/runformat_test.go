package runformat_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/query/runformat"
	"github.com/telemd/telemd/telemetry"
)

var absent = telemetry.Absent()

func write(t *testing.T, format string, header runformat.Header, frames []runformat.Frame) []byte {
	t.Helper()
	var out bytes.Buffer
	chosen, err := runformat.Named(format)
	if err != nil {
		t.Fatal(err)
	}
	w := chosen.NewWriter(&out, header)
	for _, f := range frames {
		err = errors.Join(err, w.Write(&f))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// readBack returns a file as it would be imported.
func readBack(t *testing.T, file []byte) (header runformat.Header, frames []runformat.Frame) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "export")
	if err := os.WriteFile(path, file, 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := capture.Open(t.Context(), capture.Source{Files: []capture.File{{Path: path}}}, capture.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var r analysis.Recording
	var scopes []telemetry.Scope
	_, err = c.Stream(t.Context(), func(b *telemetry.Batch) error {
		r.Append(b)
		scopes = append(scopes, b.Scopes...)
		return b.Validate()
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(r.Stats, func(a, b telemetry.Stat) int { return strings.Compare(a.Name, b.Name) })
	header.Run = c.Run
	for _, stat := range r.Stats {
		header.Stats = append(header.Stats, telemetry.StatInfo{Name: stat.Name, Unit: stat.Unit, Better: stat.Better, Parent: stat.Parent})
	}
	for i, number := range r.Frame {
		f := runformat.Frame{Number: number, TimeMS: r.TimeMS[i], MS: r.FrameMS[i], Zone: r.SpanAt(i).Zone, Phase: r.SpanAt(i).Phase}
		for _, stat := range r.Stats {
			f.Values = append(f.Values, stat.Values[i])
		}
		f.Events = slices.DeleteFunc(slices.Clone(r.Events), func(e telemetry.Event) bool {
			return e.Frame != number || e.Kind == telemetry.EventZone || e.Kind == telemetry.EventPhase
		})
		f.Scopes = slices.DeleteFunc(slices.Clone(scopes), func(s telemetry.Scope) bool { return s.Frame != number })
		frames = append(frames, f)
	}
	return header, frames
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	const twoTicksMS = 0.00026
	if diff := gocmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, twoTicksMS)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// oddRun has what either format could lose: absent values, a frame of no length, and text that means something in a file.
func oddRun() (runformat.Header, []runformat.Frame) {
	const zone = `=HYPERLINK("a, b") <é>`
	header := runformat.Header{
		Run: telemetry.Run{ID: "r", Game: "keep", Build: "cl-1", Device: "deck", TargetFPS: 30, Settings: map[string]string{"r.Fog": "0"}},
		Stats: []telemetry.StatInfo{
			{Name: "-ammo", Unit: "rounds", Better: telemetry.BetterHigher}, {Name: "cpu"}, {Name: "cpu/ai"}, {Name: "cpu/cpu"}, {Name: "cpu/value"}, {Name: "zone"},
		},
	}
	return header, []runformat.Frame{
		{Number: 0, MS: 2000, Phase: "loading", Values: []float32{1, 2, 3, 4, 5, absent}, Scopes: []telemetry.Scope{
			{Thread: "game", Name: "Boot", StartMS: -3, MS: 1000}, {Thread: "Frames", Name: "Frame 7", Subject: `"a"\b`, StartMS: 1, MS: 2},
		}},
		{Number: 1, TimeMS: 2000, MS: 0, Zone: zone, Phase: "play", Values: []float32{1, absent, 0, 4, 1e-9, 3e20}, Events: []telemetry.Event{
			{Frame: 1, Kind: "tier", Name: "enemy", Entity: math.MaxUint64, Attrs: map[string]string{"to": "low"}},
			{Frame: 1, Kind: "marker", Name: "zone/not this"}, {Frame: 1, Kind: "a/b", Name: "c/d"},
		}},
		{Number: 2, TimeMS: 2000, MS: 16.666, Zone: zone, Phase: "play", Values: []float32{absent, 2, 0, 4, 5, 6}, Scopes: []telemetry.Scope{
			{Frame: 2, Thread: "game", Name: "Outer", StartMS: 1, MS: 2}, {Frame: 2, Thread: "game", Name: "Inner", StartMS: 1, MS: 2},
			{Frame: 2, Thread: "io", Name: "Outlasts", StartMS: 10, MS: 30}, {Frame: 2, Thread: "io", Name: "Late", StartMS: 20, MS: 1},
		}},
		{Number: 3, TimeMS: 2016.666, MS: 17, Phase: "menu", Values: []float32{absent, 2, 0, 4, 5, 6}, Scopes: []telemetry.Scope{
			{Frame: 3, Thread: "io", Name: "Overlaps", StartMS: 15, MS: 30},
		}},
	}
}

func TestATraceIsReadBackAsItWas(t *testing.T) {
	header, frames := oddRun()
	gotHeader, got := readBack(t, write(t, "trace", header, frames))
	for _, f := range frames {
		slices.SortStableFunc(f.Scopes, telemetry.CompareScopes)
	}
	wantEqual(t, "frames", got, frames)
	wantEqual(t, "stats", gotHeader.Stats, header.Stats)
	run := gotHeader.Run
	wantEqual(t, "run", []any{run.Game, run.Build, run.Device, run.TargetFPS, run.Settings, run.ID != "r"}, []any{"keep", "cl-1", "deck", 30.0, header.Run.Settings, true})
}

func TestCSVIsReadBackWithItsFramesAndStats(t *testing.T) {
	header, frames := oddRun()
	file := write(t, "csv", header, frames)
	wantEqual(t, "first lines", strings.Split(string(file), "\n")[:3], []string{
		"frame,time_ms,zone,phase,frame_ms,'-ammo,cpu,cpu/ai,cpu/cpu,cpu/value,zone", "0,0.000,,loading,2000,1,2,3,4,5,",
		`1,2000.000,"'=HYPERLINK(""a, b"") <é>",play,0,1,,0,4,0.000000001,300000000000000000000`,
	})
	frames[1].Values[5] = 7
	_, got := readBack(t, write(t, "csv", header, frames))
	for i := range frames {
		frames[i].Events, frames[i].Scopes = nil, nil
	}
	wantEqual(t, "frames", got, frames)
}

func TestSamplesKeepTheirPlaces(t *testing.T) {
	header := runformat.Header{Run: telemetry.Run{ID: "r", Game: "keep", Sampled: true}}
	samples := []runformat.Frame{{MS: 250, Phase: "play"}, {Number: 1, TimeMS: 100, MS: 16, Phase: "play"}, {Number: 2, TimeMS: 1100, MS: 17, Phase: "play"}}
	for _, format := range []string{"trace", "csv"} {
		gotHeader, got := readBack(t, write(t, format, header, samples))
		wantEqual(t, format, []any{gotHeader.Run.Sampled, got}, []any{true, samples})
	}
	wantNested(t, write(t, "trace", header, samples))
}

// wantNested holds a trace to what Perfetto asks: no time before 0, and no slice that partly overlaps another on its track.
func wantNested(t *testing.T, file []byte) {
	t.Helper()
	type event struct {
		Ph, Name string
		Tid      int
		TS, Dur  float64
	}
	var trace struct{ TraceEvents []event }
	if err := json.Unmarshal(file, &trace); err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(trace.TraceEvents, func(a, b event) int { return cmp.Compare(a.TS, b.TS) })
	ends := map[int][]int64{}
	for _, e := range trace.TraceEvents {
		// Some versions of Perfetto round down.
		start := int64(e.TS * 1000)
		end, open := start+int64(e.Dur*1000), ends[e.Tid]
		for len(open) > 0 && open[len(open)-1] <= start {
			open = open[:len(open)-1]
		}
		if start < 0 || end < start || len(open) > 0 && end > open[len(open)-1] {
			t.Fatalf("%+v does not nest in slices that end at %v", e, open)
		}
		ends[e.Tid] = append(open, end)
	}
}

func TestScopesNestInATraceWhateverWasSentAndComeBackAsSent(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var frames []runformat.Frame
		clock := 3600e3 * float64(seed%2)
		for number := range uint64(30) {
			f := runformat.Frame{Number: number, TimeMS: clock, MS: 10 + 10*rng.Float32(), Phase: "play"}
			for i := range rng.IntN(12) {
				f.Scopes = append(f.Scopes, telemetry.Scope{
					Frame: number, Thread: []string{"game", "worker"}[i%2], Name: fmt.Sprint("S", i), StartMS: 24*rng.Float32() - 2, MS: 40 * rng.Float32() * rng.Float32(),
				})
			}
			slices.SortStableFunc(f.Scopes, telemetry.CompareScopes)
			frames, clock = append(frames, f), clock+float64(f.MS)
		}
		file := write(t, "trace", runformat.Header{Run: telemetry.Run{ID: "r", Game: "keep"}}, frames)
		wantNested(t, file)
		_, got := readBack(t, file)
		for i, f := range got {
			wantEqual(t, fmt.Sprint("seed ", seed, ", frame ", i), f.Scopes, frames[i].Scopes)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestAFailedWriteIsReported(t *testing.T) {
	header, frames := oddRun()
	for _, name := range []string{"trace", "csv"} {
		format, _ := runformat.Named(name)
		w := format.NewWriter(fullDisk{}, header)
		if err := errors.Join(w.Write(&frames[0]), w.Close()); !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
