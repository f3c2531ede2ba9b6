// Package js_test plays the package in Chromium. sdk/conformance holds it to the promises of every SDK.
package js_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/browsertest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site serves this folder to a browser, whose pages may report to the daemon.
type site struct {
	url     string
	daemon  *daemontest.Daemon
	browser context.Context
}

func startSite(t testing.TB) site {
	if _, err := os.Stat("node_modules/three"); err != nil {
		testenv.Missing(t, "three.js is not installed; run make node-modules")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(".")))
	t.Cleanup(server.Close)
	return site{
		url:     server.URL,
		daemon:  daemontest.Start(t, func(o *daemon.Options) { o.Access.Origins = []string{server.URL} }),
		browser: browsertest.Start(t, chromedp.Flag("use-angle", "swiftshader"), chromedp.Flag("enable-unsafe-swiftshader", true)),
	}
}

// open plays a script of testdata in a new tab, as the run of that name.
func (s site) open(t testing.TB, base, name string) context.Context {
	tab, closeTab := chromedp.NewContext(s.browser)
	t.Cleanup(closeTab)
	query := url.Values{"script": {name}, "server": {s.daemon.URL()}}
	testenv.Check(t, chromedp.Do(tab, chromedp.Navigate(base+"/testdata/page.html?"+query.Encode())))
	return tab
}

// await waits until the page has set window.reached to this, and fails on its first error.
func await(t testing.TB, tab context.Context, step string) {
	t.Helper()
	testenv.Eventually(t, "the page to reach "+step, func() bool {
		if failure := eval[string](t, tab, "window.failure ?? ''"); failure != "" {
			t.Fatal(failure)
		}
		return eval[string](t, tab, "window.reached ?? ''") == step
	})
}

func eval[T any](t testing.TB, tab context.Context, expression string) T {
	t.Helper()
	value, err := chromedp.Run(tab, chromedp.Evaluate[T](expression))
	testenv.Check(t, err)
	return value
}

// want takes a query in which RUN stands for the condition that picks the run.
func (s site) want(t *testing.T, id, query, rows string) {
	t.Helper()
	if got := fmt.Sprint(s.daemon.SQL(strings.ReplaceAll(query, "RUN", "run_id = '"+id+"'"))); got != rows {
		t.Errorf("%s\n got %s\nwant %s", query, got, rows)
	}
}

func (s site) awaitRun(t *testing.T, id, condition string) {
	t.Helper()
	testenv.Eventually(t, id+": "+condition, func() bool {
		return len(s.daemon.SQL("SELECT 1 FROM runs WHERE run_id = '"+id+"' AND "+condition)) > 0
	})
}

func setWindow(t testing.TB, tab context.Context, state browser.WindowState) {
	window, err := chromedp.Call(tab, browser.GetWindowForTarget, browser.GetWindowForTargetParams{})
	testenv.Check(t, err)
	_, err = chromedp.Call(tab, browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: &browser.Bounds{WindowState: state}})
	testenv.Check(t, err)
}

const zonesAndPhases = "SELECT name FROM events WHERE RUN AND kind IN ('zone', 'phase') ORDER BY frame, kind"

func TestInChromium(t *testing.T) {
	s := startSite(t)

	t.Run("a three.js scene", func(t *testing.T) {
		await(t, s.open(t, s.url, "scene"), "the end")
		s.awaitRun(t, "scene", "state = 'ended'")
		s.want(t, "scene", "SELECT device, hardware['gpu'] LIKE '%SwiftShader%', hardware['os'], settings['browser'] LIKE 'Chrome %', missing_frames FROM runs WHERE RUN",
			"[[browser 1 Linux 1 0]]")
		s.want(t, "scene", zonesAndPhases, "[[loading] [hall] [play] [loading] [crypt] [play]]")
		// The hall has 20 boxes, and one more is drawn over it.
		s.want(t, "scene", "SELECT name, median(value) FROM stats WHERE RUN AND zone = 'hall' AND name IN ('draw_calls', 'triangles', 'geometries') GROUP BY name ORDER BY name",
			"[[draw_calls 21] [geometries 1] [triangles 252]]")
		s.want(t, "scene", "SELECT name FROM stats WHERE RUN AND value > 0 AND name IN ('game_ms', 'gpu_ms', 'cpu/render', 'mem/js_heap') GROUP BY name HAVING count() > 20 ORDER BY name",
			"[[cpu/render] [game_ms] [gpu_ms] [mem/js_heap]]")
		s.want(t, "scene", "SELECT count() FROM scopes WHERE RUN AND frame > 110 AND name = 'render, compiling shaders'", "[[1]]")
		// One is in a scope of the game's, and the browser names the other.
		s.want(t, "scene", "SELECT name FROM culprits WHERE RUN AND name IN ('rebuildPaths', 'saveGame') ORDER BY name", "[[rebuildPaths] [saveGame]]")
		s.want(t, "scene", "SELECT depth, subject FROM scopes WHERE RUN AND name = 'rebuildPaths' AND ms > 100", "[[1 goblin]]")
	})

	t.Run("hidden time", func(t *testing.T) {
		tab := s.open(t, s.url, "hiding")
		await(t, tab, "play")
		setWindow(t, tab, browser.WindowStateMinimized)
		// A hidden page may never be heard of again.
		s.awaitRun(t, "hiding", "state = 'ended'")
		setWindow(t, tab, browser.WindowStateNormal)
		await(t, tab, "play again")
		frames := eval[int](t, tab, "frame")
		testenv.Check(t, chromedp.Do(tab, chromedp.Navigate("about:blank")))
		s.awaitRun(t, "hiding", fmt.Sprint("state = 'ended' AND missing_frames = 0 AND frames >= ", frames))
		s.want(t, "hiding", zonesAndPhases, "[[loading] [play] [hidden] [play]]")
	})

	t.Run("an embedded game out of sight", func(t *testing.T) {
		await(t, s.open(t, s.url, "embedded"), "the end")
		s.awaitRun(t, "embedded", "state = 'ended' AND frames >= 30")
		s.want(t, "embedded", zonesAndPhases, "[[loading] [play] [hidden] [play]]")
	})

	t.Run("too much of everything", func(t *testing.T) {
		tab := s.open(t, s.url, "much")
		await(t, tab, "the end")
		s.awaitRun(t, "much", "missing_frames = 2 AND frames = 28")
		// WebGL 1 has no GPU time.
		s.want(t, "much", "SELECT name FROM stats WHERE RUN AND name IN ('cpu/render', 'gpu_ms')", "[[cpu/render]]")
		s.want(t, "much", "SELECT count() FROM refusals", "[[0]]")
		s.want(t, "much", "SELECT name, entity FROM events WHERE RUN AND kind = 'marker'", "[[half \ufffd 0]]")
		s.want(t, "much", "SELECT count() FROM scopes WHERE RUN AND name = 'last of thousands'", "[[1]]")
		const crowd, tooDeep = 3000, 300 - 128
		s.want(t, "much", "SELECT count() FROM scopes WHERE RUN AND name LIKE 'scope %'",
			fmt.Sprintf("[[%d]]", crowd+tooDeep-eval[int](t, tab, "droppedScopes")))
		if said := eval[string](t, tab, "problems.join()"); !strings.Contains(said, "one too many") {
			t.Errorf("it said %q", said)
		}
	})

	t.Run("a link with an experiment's variables", func(t *testing.T) {
		tab := s.open(t, s.url, "linked")
		await(t, tab, "the end")
		s.awaitRun(t, "linked", "state = 'ended' AND game = 'keep' AND kind = 'playtest'")
		const ignored = "are ignored; a build for experiments passes experiments: true"
		if said := eval[string](t, tab, "problems.join()"); strings.Count(said, ignored) != 2 {
			t.Errorf("it said %q", said)
		}
		if asked := eval[int](t, tab, "performance.getEntriesByType('resource').filter((r) => r.name.includes('/elsewhere/api')).length"); asked > 0 {
			t.Errorf("the link's server got %d requests", asked)
		}
	})

	t.Run("a page that cannot report", func(t *testing.T) {
		tab := s.open(t, strings.Replace(s.url, "127.0.0.1", "localhost", 1), "refused")
		await(t, tab, "the end")
		said := eval[string](t, tab, "problems.join()")
		for _, want := range []string{"write an address such as", `game is "two words"`, "--allow-origin http://localhost:"} {
			if !strings.Contains(said, want) {
				t.Errorf("it said %q, without %q", said, want)
			}
		}
	})
}
