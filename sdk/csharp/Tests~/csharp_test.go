// Package csharp_test plays the games of Scripts.cs, and judges what they send. Unity skips a folder whose name ends in ~.
package csharp_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/dev/scopetest"
	"github.com/telemd/telemd/internal/dev/sdktest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

// played is what one game sent and printed.
type played struct {
	batches []*telemetry.Batch
	tokens  []string
	errors  []string
	counts  map[string]int
}

type script struct {
	// name is the method of Scripts.cs, if it is not the test's.
	name string
	// answers are the first statuses, of which the last holds if it is negative. Then batches are accepted.
	answers []int
	env     []string
	crashes bool
	check   func(*testing.T, played)
}

func (s script) play(t *testing.T, dotnet, assembly string) played {
	p := played{counts: map[string]int{}}
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		p.tokens = append(p.tokens, r.Header.Get("Authorization"))
		switch {
		case err != nil:
		case len(s.answers) > 0 && s.answers[0] < 0:
			w.WriteHeader(-s.answers[0])
		case len(s.answers) > 0 && s.answers[0] != http.StatusAccepted:
			http.Error(w, "not this one", s.answers[0])
			s.answers = s.answers[1:]
		default:
			s.answers = s.answers[min(1, len(s.answers)):]
			if batch, err := telemetry.Decode(body); err != nil {
				t.Errorf("a daemon would refuse batch %d: %v", len(p.batches), err)
			} else {
				p.batches = append(p.batches, batch)
			}
			_, _ = io.WriteString(w, `{"run": "r"}`)
		}
	}))
	game := exec.CommandContext(t.Context(), dotnet, assembly, s.name, server.URL)
	game.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TELEMD_") })
	for _, variable := range s.env {
		game.Env = append(game.Env, strings.ReplaceAll(variable, "{server}", server.URL))
	}
	output, err := game.CombinedOutput()
	server.Close()
	if (err != nil) != s.crashes {
		t.Fatalf("%v\n%.4000s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		if what, rest, _ := strings.Cut(strings.TrimSpace(line), " "); what == "error" {
			p.errors = append(p.errors, rest)
		} else if count, err := strconv.Atoi(rest); err == nil {
			p.counts[what] = count
		}
	}
	return p
}

// want takes each batch as its first frame, its frames and its start.
func want(spans string, dropped int, errors ...string) func(*testing.T, played) {
	return func(t *testing.T, p played) {
		var got []string
		for i, b := range p.batches {
			// A game that was slow to exit has had its frames sent already, and its end comes alone.
			if i > 0 && len(b.FrameMS) == 0 && b.FirstFrame == p.batches[i-1].FirstFrame+uint64(len(p.batches[i-1].FrameMS)) {
				continue
			}
			got = append(got, fmt.Sprintf("%d+%d@%g", b.FirstFrame, len(b.FrameMS), b.StartMS))
		}
		if strings.Join(got, " ") != spans || p.counts["dropped"] != dropped || !slices.EqualFunc(p.errors, errors, strings.Contains) {
			t.Errorf("got %s with %d dropped and errors %q; want %s with %d and %q", got, p.counts["dropped"], p.errors, spans, dropped, errors)
		}
		if len(p.batches) > 0 && !p.batches[len(p.batches)-1].Last {
			t.Error("the run was not ended")
		}
	}
}

// values returns a stat over the whole run.
func (p played) values(name string) (values []float32) {
	for _, b := range p.batches {
		if at := slices.IndexFunc(b.Stats, func(s telemetry.Stat) bool { return s.Name == name }); at >= 0 {
			values = append(values, b.Stats[at].Values...)
		} else {
			values = append(values, slices.Repeat([]float32{telemetry.Absent()}, len(b.FrameMS))...)
		}
	}
	return values
}

var scripts = map[string]script{
	"EveryField": {check: checkEveryField},
	"Gaps":       {check: want("0+1@0 4+1@10 7+0@20", 5)},
	"Extremes":   {check: checkExtremes},
	// The 200 has no acknowledgement in it, as from a captive portal.
	"Retries": {answers: []int{503, 503, 200, 302, 401, 202, 400},
		check: want("0+1@0 3+1@2000", 2, "HTTP 503", "not telemd's", "HTTP 302", "token was not accepted", "refused: HTTP 400 not this one")},
	"WrongToken": {name: "TwoFrames", answers: []int{-401}, check: want("", 2, "token was not accepted")},
	"AnotherDaemon": {name: "TwoFrames", env: []string{"TELEMD_RUN_ID=r-1", "TELEMD_SERVER={server}/api/v1/batches"}, check: func(t *testing.T, p played) {
		if !slices.Equal(slices.Compact(p.tokens), []string{""}) {
			t.Errorf("got %q; the game's own token is for its own address", p.tokens)
		}
	}},
	"Crash": {crashes: true, check: want("0+2@0", 0)},
	"DaemonAway": {answers: []int{-503}, check: func(t *testing.T, p played) {
		if garbage, counted := p.counts["garbage"]; !counted || garbage != 0 || p.counts["dropped"] != 20_000 {
			t.Errorf("got %v", p.counts)
		}
	}},
	"Misuse": {check: want("0+0@0", 0, "Game is", "RunId is", "TargetFps", "BuildTime", "BufferBytes", "http://", "Token", "no name", "EndFrame", "better is")},

	"ScopePicking":       {check: func(t *testing.T, p played) { scopetest.WantPicked(t, p.batches) }},
	"ScopeSlowStretch":   {check: checkWithinBudget},
	"ScopeCrowd":         {check: func(t *testing.T, p played) { scopetest.WantOnlyInnerInOuter(t, p.batches) }},
	"ScopesBeyondLimits": {check: checkBeyondLimits},
	"Unity":              {check: checkUnity},
	"UnityInterrupted": {check: func(t *testing.T, p played) {
		p.wantEvents(t, "0 Title, 0 loading, 1 hidden, 3 loading, 4 play, end, 0 Title, 0 loading, end")
	}},
}

func TestScripts(t *testing.T) {
	dotnet, assembly := sdktest.CSharp(t)
	for name, s := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if s.name == "" {
				s.name = name
			}
			s.check(t, s.play(t, dotnet, assembly))
		})
	}
}

func checkEveryField(t *testing.T, p played) {
	b := p.batches[0]
	run := telemetry.Run{
		ID: "r-1", Game: "keep", Build: "cl-1", BuildTime: time.Date(2026, 3, 2, 1, 10, 0, 0, time.UTC), Branch: "main", Commit: "9be1c07",
		BuildConfig: "Test", Kind: "nightly", Device: "deck", Machine: "deck-07", Scenario: "tour", Config: "low", TargetFPS: 30,
		Hardware: telemetry.Hardware{CPU: "zen", GPU: "vangogh", Driver: "mesa", OS: "linux"},
		Started:  b.Run.Started, Match: "friday", Role: "server", Source: "sdk",
		Labels: map[string]string{"team": "ai"}, Settings: map[string]string{"shadows": "off"},
	}
	ping := telemetry.Stat{Name: "ping", Values: []float32{40}, Unit: "ms", Better: "lower", Parent: "net"}
	if diff := cmp.Diff(run, b.Run) + cmp.Diff(ping, b.Stats[len(b.Stats)-1]); diff != "" || time.Since(b.Run.Started).Abs() > time.Hour {
		t.Errorf("started at %v; -want +got:\n%s", b.Run.Started, diff)
	}
	for _, name := range []string{"gc/collections", "gc/pause_ms", "mem/managed"} {
		if value := p.values(name)[0]; telemetry.IsAbsent(value) || value <= 0 {
			t.Errorf("%s is %v in a frame with a collection", name, value)
		}
	}
	if !slices.ContainsFunc(b.Stats, func(s telemetry.Stat) bool { return s.Name == "gc/pause_ms" && s.Parent == telemetry.FrameStat }) {
		t.Errorf("a collection could not be blamed for a hitch: %v", b.Stats)
	}
}

func checkExtremes(t *testing.T, p played) {
	values := p.values("a?")
	if len(p.batches) < 2 || len(values) != 500 || values[499] != 499 || len(p.errors) != 1 || !strings.Contains(p.errors[0], "no room") {
		t.Fatalf("got %d frames in %d batches, and %.300q; want every frame, cut by bytes, and one complaint", len(values), len(p.batches), p.errors)
	}
	if events := p.batches[0].Events; events[0].Kind != "marker" || events[0].Name != "? ? 🎮" || len(events[0].Attrs) != 0 || len(events[1].Attrs) != 2 {
		t.Errorf("the events became %.300v", events)
	}
}

func checkWithinBudget(t *testing.T, p played) {
	const budget = (32 << 10) * (120 + 13)
	bytes := 0
	for _, b := range p.batches {
		bytes += b.Size()
	}
	if frames := scopetest.Frames(p.batches); bytes > budget || p.counts["dropped_scopes"] == 0 || !slices.Contains(frames, 199) {
		t.Errorf("sent %d bytes of a budget of %d, with the scopes of frames %v; the counts are %v", bytes, budget, frames, p.counts)
	}
}

func checkBeyondLimits(t *testing.T, p played) {
	paths := scopetest.Paths(p.batches)
	for _, path := range []string{"0 game: Deep > Deep", "1 game: Stall", "1 game: Across", "2 game: Across"} {
		if !slices.Contains(paths, path) {
			t.Errorf("%q was left out", path)
		}
	}
	if counted := len(paths) + p.counts["dropped_scopes"]; counted != 600+1+20_000+2 || p.counts["dropped"] != 0 {
		t.Errorf("%d scopes were sent, and the counts are %v", len(paths), p.counts)
	}
}

func (p played) wantEvents(t *testing.T, want string) {
	t.Helper()
	var events []string
	for _, b := range p.batches {
		for _, e := range b.Events {
			events = append(events, fmt.Sprint(e.Frame, " ", e.Name))
		}
		if b.Last {
			events = append(events, "end")
		}
	}
	if got := strings.Join(events, ", "); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func checkUnity(t *testing.T, p played) {
	p.wantEvents(t, "0 Title, 0 loading, 2 menu, 5 Crypt, 5 loading, 7 menu, 8 play, end")
	var frameMS []float32
	for _, b := range p.batches {
		frameMS = append(frameMS, b.FrameMS...)
	}
	run := p.batches[0].Run
	if got := fmt.Sprint(run.Game, " ", run.Build, " ", run.BuildConfig, " ", run.Hardware.GPU); got != "The-Keep-II 1.4 Development vangogh" || len(frameMS) != 30 {
		t.Fatalf("got %d frames of %s", len(frameMS), got)
	}
	if game := p.values("game_ms"); game[20] != 100 || frameMS[20] != 100 || game[21] != 16 || !telemetry.IsAbsent(p.values("gpu_ms")[20]) {
		t.Errorf("the hitch's late timings are not on it: frames %v, game_ms %v", frameMS, game)
	}
	if p.values("draw_calls")[20] != 120 || p.values("mem/unity")[20] != 300 || !telemetry.IsAbsent(p.values("batches")[20]) {
		t.Errorf("the counters are %v", p.batches[0].Stats)
	}
}

// Unity ignores an item of an installed package that has no .meta file.
func TestEveryItemHasAMetaFile(t *testing.T) {
	guids := map[string]bool{}
	testenv.Check(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		switch {
		case strings.HasSuffix(path, "~"):
			return fs.SkipDir
		case err != nil || path == ".." || strings.HasSuffix(path, ".meta") || strings.HasPrefix(filepath.Base(path), "."):
			return err
		}
		meta, _ := os.ReadFile(path + ".meta")
		_, guid, _ := strings.Cut(string(meta), "\nguid: ")
		if guid, _, _ = strings.Cut(guid, "\n"); len(guid) != 32 || guids[guid] {
			t.Errorf("%s.meta needs a guid of its own: copy a neighbour's file, and put in 32 random hexadecimal digits", path)
		}
		guids[guid] = true
		return nil
	}))
}
