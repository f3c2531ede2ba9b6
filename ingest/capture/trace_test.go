package capture_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

// timed writes a complete event, with its times in ms.
func timed(thread int, name string, start, length float64) string {
	return fmt.Sprintf(`{"name":%q,"ph":"X","pid":1,"tid":%d,"ts":%.3f,"dur":%.3f}`, name, thread, 1000*start, 1000*length)
}

func chromeTrace(events ...string) string {
	return `{"traceEvents":[` + strings.Join(events, ",\n") + `]}`
}

// loop writes frames of 20 ms under a name, each with the events that within gives for its start.
func loop(name string, frames int, within func(frame int, start float64) []string) (events []string) {
	for i := range frames {
		events = append(events, timed(1, name, 20*float64(i), 20))
		if within != nil {
			events = append(events, within(i, 20*float64(i))...)
		}
	}
	return events
}

func trees(t *testing.T, path string, opts capture.Options) (all []*calltree.Tree) {
	t.Helper()
	for _, b := range batches(t, open(t, path, opts)) {
		all = slices.AppendSeq(all, calltree.Trees(b))
	}
	return all
}

// outlines writes each frame's scopes as thread, a > for each level, name[subject], start+length.
func outlines(t *testing.T, content string) (frames []string) {
	t.Helper()
	for _, tree := range trees(t, file(t, "trace", content), capture.Options{}) {
		var nodes []string
		for _, n := range tree.Nodes {
			name := strings.TrimSuffix(n.Name+"["+n.Subject+"]", "[]")
			nodes = append(nodes, fmt.Sprintf("%s%s%s %g+%g", n.Thread, strings.Repeat(">", n.Depth+1), name, n.StartMS, n.MS))
		}
		frames = append(frames, strings.Join(nodes, ", "))
	}
	return frames
}

func TestTheRealTraceGivesItsFigures(t *testing.T) {
	path := testenv.Shared(t, "captures/trace/titanium-rose-runtime.json.gz")
	got := loadWith(t, path, capture.Options{})
	d := analysis.Distribute(got.FrameMS)
	wantEqual(t, "source, warnings", []any{got.Run.Source, got.Warnings}, []any{"chrome-trace:RunLoop", []string{}})
	wantEqual(t, "frame times", fmt.Sprintf("%d %.3f %.3f %.3f %.3f %.3f", d.Count, d.P50, d.Mean, d.P95, d.P99, d.Max), "2457 16.585 16.647 17.341 17.967 231.375")

	const window, loop = "Hazel::WindowsWindow::OnUpdate", "RunLoop"
	all := trees(t, path, capture.Options{})
	for frame, want := range map[int][3]float64{
		2456: {231.375, 212.941, 17.887}, 0: {69.882, 3.789, 64.975}, 1: {32.218, 19.401, 12.320}, 12: {25.702, 0.409, 24.896}, 2227: {23.172, 5.111, 17.310},
	} {
		self := map[string]float64{}
		for _, node := range all[frame].Nodes {
			self[node.Name] += node.SelfMS
		}
		asStats := [3]float64{float64(got.FrameMS[frame]), float64(got.Values("scope/" + window)[frame]), float64(got.Values("scope/" + loop)[frame])}
		wantEqual(t, fmt.Sprint("the scopes of frame ", frame), fmt.Sprintf("%.3f", [3]float64{all[frame].FrameMS, self[window], self[loop]}), fmt.Sprintf("%.3f", want))
		wantEqual(t, fmt.Sprint("the stats of frame ", frame), fmt.Sprintf("%.3f", asStats), fmt.Sprintf("%.3f", want))
	}
	wantEqual(t, "RunLoop's own share", fmt.Sprintf("%.1f%%", 100*analysis.Distribute(got.Values("scope/"+loop)).Mean/d.Mean), "95.9%")

	// The window's update is a small part of each frame.
	part := loadWith(t, path, capture.Options{FrameScope: "WindowsWindow::OnUpdate"})
	wantEqual(t, "frames by a part of them", len(part.FrameMS), 2456)
	wantMention(t, part.Warnings, "from one start of it to the next")
}

func TestScopesNestWhateverTheOrderOfTheFile(t *testing.T) {
	events := loop("RunLoop", 3, func(_ int, start float64) []string {
		return []string{
			timed(1, "void __cdecl Game::Think(int) const", start+1, 8), timed(1, "Path", start+1, 3),
			fmt.Sprintf(`{"name":"Load","ph":"B","pid":"1","tid":"2296190031","ts":%g,"args":{"size":3,"asset":"Maps\\Crypt"}}`, 1000*(start+2)),
			fmt.Sprintf(`{"ph":"E","pid":1,"tid":2296190031,"ts":%g}`, 1000*(start+7)),
		}
	})
	events = append(events, `{}`, timed(1, "Main", -5, 100), `{"name":"thread_name","ph":"M","pid":1,"tid":2296190031,"args":{"name":"IO"}}`)
	const frame = `game>RunLoop 0+20, game>>Game::Think 1+8, game>>>Path 1+3, IO>Load[Maps\Crypt] 2+5`
	id := load(t, chromeTrace(events...)).Run.ID
	for seed := range uint64(10) {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		wantEqual(t, "scopes", outlines(t, chromeTrace(events...)), []string{frame, frame, frame})
		got := load(t, chromeTrace(events...))
		wantEqual(t, "id, warnings", []any{got.Run.ID, got.Warnings}, []any{id, []string{}})
	}
}

func TestAScopeThatCrossesFramesIsSharedOut(t *testing.T) {
	got := outlines(t, chromeTrace(append(loop("Frame", 9, nil), timed(2, "Stream", 15, 30), timed(2, "WorkerMain", -1, 200))...))
	wantEqual(t, "scopes", got[:4], []string{
		"game>Frame 0+20, thread 1/2>Stream 15+5", "game>Frame 0+20, thread 1/2>Stream 0+20", "game>Frame 0+20, thread 1/2>Stream 0+5", "game>Frame 0+20",
	})
}

func TestWhichScopeIsTheFrame(t *testing.T) {
	f := func(asked string, events []string, source string, frames int, warning string) {
		t.Helper()
		got := loadWith(t, file(t, "a.json", chromeTrace(events...)), capture.Options{FrameScope: asked})
		wantEqual(t, "source, frames, first", []any{got.Run.Source, len(got.FrameMS), got.FrameMS[0]}, []any{"chrome-trace:" + source, frames, float32(20)})
		wantEqual(t, "has warnings", len(got.Warnings) > 0, warning != "")
		wantMention(t, got.Warnings, warning)
	}
	update := func(_ int, start float64) []string { return []string{timed(1, "Layer::OnUpdate", start+1, 4)} }
	var parts, marks, numbered []string
	for i := range 10 {
		parts = append(parts, update(i, 20*float64(i))...)
		marks = append(marks, fmt.Sprintf(`{"name":"frame","ph":"i","ts":%d}`, 20000*i))
		numbered = append(numbered, timed(1, fmt.Sprint("Frame ", i), 20*float64(i), 20))
	}
	f("", loop("PlayerLoop", 10, update), "PlayerLoop", 10, "")
	f("", numbered, "Frame", 10, "")
	f("", loop("Step", 10, update), "Step", 10, `"Step" is taken for the frame`)
	f("step", loop("Step", 10, update), "Step", 10, "")
	f("OnUpdate", parts, "Layer::OnUpdate to Layer::OnUpdate", 9, "fills only 20% of a frame")
	f("", slices.Concat(parts, marks), "frame to frame", 9, "")
	f("", append(loop("RunLoop", 10, nil), timed(1, "RunLoop", 500, 20)), "RunLoop", 11, "up to 300 at a time")

	wantRefusal(t, chromeTrace(parts...), `--frame-scope NAME; the likeliest are "Layer::OnUpdate" (10 times)`)
	jobs := func(_ int, start float64) []string {
		return []string{timed(2, "Job", start, 10), timed(2, "Job", start+10, 10)}
	}
	wantRefusal(t, chromeTrace(loop("Step", 10, jobs)...), "cannot tell which scope is the frame")
	_, _, err := capture.Load(t.Context(), file(t, "a.json", chromeTrace(parts...)), capture.Options{FrameScope: "Tick"})
	testenv.WantError(t, err, `no scope is named "Tick"`)
	wantMention(t, loadWith(t, file(t, "a.csv", unrealHeader+unrealRows(0, 3)), capture.Options{FrameScope: "Tick"}).Warnings, "does not apply")
}

func TestTheFormsOfAChromeTrace(t *testing.T) {
	list := strings.Join(loop("Frame", 2, nil), ",")
	f := func(content, warning string) {
		t.Helper()
		got := load(t, content)
		wantValues(t, got, "frame_ms", 20, 20)
		wantEqual(t, "has warnings", len(got.Warnings) > 0, warning != "")
		wantMention(t, got.Warnings, warning)
	}
	f("["+list+"]", "")
	f("["+list, "")
	f("[\n"+list+",\n", "")
	f("["+list+",\n]", "")
	f("["+list+",\x00\x00", "")
	f("\ufeff["+list+"]", "")
	f(zipped(chromeTrace(list)), "")
	f(`{"systemTraceEvents":"`+strings.Repeat("x", 2<<20)+`","traceEvents":[`+list+`],"displayTimeUnit":"ns"}`, "")
	f(`{"traceEvents":[`+list+`,{"name":"Fra`, "stops in the middle")
	f(chromeTrace(list, `{"name":"a","ph":"b","ts":1,"id":1}`), "1 event skipped")
	f(chromeTrace(list, `{"name":"a","ph":"X","ts":1,"dur":-1}`), "1 event dropped")
	f(chromeTrace(list, `{"ph":"E","ts":1}`), "an end and no start")
	f(chromeTrace(list, `{"name":"Frame","ph":"B","pid":1,"tid":1,"ts":40000}`), "still open")
	f(chromeTrace(list, timed(1, "A", 1, 6), timed(1, "B", 4, 6)), "overlapping another")
	f(`[{"name":"Frame","ph":"X","ts":1772420400000000.001,"dur":2e4},{"name":"Frame","ph":"X","ts":"1772420400020000.001","dur":20000}]`, "")

	wantRefusal(t, chromeTrace(list, `{"name":"C:\Game"}`), "bad JSON at byte")
	wantRefusal(t, chromeTrace(list)+chromeTrace(list), "its own file")
	wantRefusal(t, timed(1, "Frame", 0, 1)+"\n"+timed(1, "Frame", 1, 1), "in no list")
	wantRefusal(t, "Saved on Friday\n"+chromeTrace(list), "remove what comes before")
	wantRefusal(t, chromeTrace(), "has no scopes")
}

func TestCountersBecomeStatsAndInstantsMarkers(t *testing.T) {
	got := load(t, chromeTrace(append(loop("Frame", 4, nil),
		`{"name":"mem/heap","ph":"C","ts":25000,"args":{"value":7}}`, `{"name":"mem/heap","ph":"C","ts":65000,"args":{"value":9}}`,
		`{"name":"agents","id":"ai","ph":"C","ts":0,"args":{"awake":3,"asleep":4}}`, `{"name":"zone/crypt","ph":"i","s":"g","ts":41000}`)...))
	wantValues(t, got, "mem/heap", absent, 7, 7, 9)
	wantValues(t, got, "agents/ai/asleep", 4, 4, 4, 4)
	wantEqual(t, "spans", spans(got), "/play:2 crypt/play:2")
}

func TestScopesBecomeStats(t *testing.T) {
	got := load(t, chromeTrace(loop("Frame", 2, func(frame int, start float64) []string {
		events := []string{timed(1, "AI", start, 6), timed(1, "SwapBuffers", start+10, 7), timed(2, "Mix", start, 3), timed(2, "WaitForWork", start+3, 17)}
		if frame == 1 {
			events = append(events, timed(1, "Path", start, 1), timed(1, "Path", start+2, 1))
		}
		return events
	})...))
	var stats []string
	for _, stat := range got.Stats {
		stats = append(stats, fmt.Sprintf("%s %v %s in %s", stat.Name, stat.Values, stat.Better, stat.Parent))
	}
	wantEqual(t, "stats", stats, []string{
		"scoped_ms [6 6] lower in frame_ms", "scope/AI [6 4] lower in scoped_ms", "scope/Frame [7 7]  in frame_ms", "scope/Path [0 2] lower in scoped_ms",
		"scope/SwapBuffers [7 7]  in frame_ms", "worker_ms [3 3] lower in ", "worker/Mix [3 3] lower in worker_ms",
	})
}

func TestOnlyTheDearestScopesHaveAStatAndTheSumHasAll(t *testing.T) {
	got := load(t, chromeTrace(loop("Frame", 2, func(_ int, start float64) (events []string) {
		for i := range 300 {
			events = append(events, timed(1, fmt.Sprint("S", i), start+0.05*float64(i), 0.01+0.02*float64(i/40%2)))
		}
		return events
	})...))
	wantEqual(t, "stats", len(got.Stats), 257)
	wantValues(t, got, "scoped_ms", 5.8, 5.8)
	wantValues(t, got, "scope/S299", 0.03, 0.03)
	wantMention(t, got.Warnings, "the dearest 256")
}

func TestCrowdedFramesFitInBatches(t *testing.T) {
	f := func(scopes int, event func(i int, start float64) string, kept int) {
		t.Helper()
		path := file(t, "a.json", chromeTrace(loop("Frame", 2, func(_ int, start float64) (events []string) {
			for i := range scopes {
				events = append(events, event(i, start))
			}
			return events
		})...))
		for _, tree := range trees(t, path, capture.Options{}) {
			if len(tree.Nodes) < kept || tree.Nodes[0].Name != "Frame" {
				t.Errorf("frame %d kept %d of %d scopes, want %d or more", tree.Frame, len(tree.Nodes), scopes, kept)
			}
		}
	}
	f(20_000, func(i int, start float64) string { return timed(2+i%8, "Job", start+0.008*float64(i/8), 0.005) }, 20_001)
	f(40_000, func(i int, start float64) string { return timed(2+i%8, "Job", start+0.004*float64(i/8), 0.002) }, 20_001)
	f(9000, func(i int, start float64) string { return timed(1, fmt.Sprint("S", i), start+0.002*float64(i), 0.001) }, 5000)
	f(1100, func(i int, start float64) string { return timed(2+i, "Job", start, 1) }, 900)
	f(300, func(i int, start float64) string {
		return timed(1, "Recurse", start+0.01*float64(i), 19-0.02*float64(i))
	}, telemetry.MaxScopeDepth)
}

func TestATracesIDAndCutsArePinned(t *testing.T) {
	trace := func(ms float64) *capture.Capture {
		return open(t, file(t, "a.json", chromeTrace(loop("Frame", 1500, func(_ int, start float64) (events []string) {
			for i := range 30 {
				events = append(events, timed(1, "Tick", start+0.5*float64(i), ms))
			}
			return events
		})...)), capture.Options{})
	}
	c := trace(0.25)
	wantEqual(t, "id, cuts", []any{c.Run.ID, cuts(batches(t, c))}, []any{"c-155b23391aec896e", "0+929 929+571 1500+0"})
	if trace(0.3).Run.ID == c.Run.ID {
		t.Error("a trace with the same frame times and other scopes has the same id")
	}
}
