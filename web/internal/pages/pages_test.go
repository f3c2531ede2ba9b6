package pages_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/npmpkg"
	"github.com/telemd/telemd/telemetry"
)

var (
	anyAddress  = regexp.MustCompile(`(?:href|src)="([^"#]+)`)
	jsonLink    = regexp.MustCompile(`id="json" href="([^"]+)"`)
	exampleLink = regexp.MustCompile(`<li><a href="(/sql\?q=[^"]+)"`)
)

func TestPages(t *testing.T) {
	d := daemontest.Start(t)
	t.Run("with nothing stored, each says what to do next", func(t *testing.T) {
		for address, advice := range map[string]string{
			"/": "telemd sim", "/runs": "telemd sim", "/findings": "telemd sim", "/builds": "--kind nightly", "/compare": "Choose two sides",
			"/map": "pos/x", "/sql": "choose an example", "/import": "Drop capture files", "/status": "All is well",
		} {
			wantAnswer(t, d, address, http.StatusOK, advice)
		}
	})

	regression := sendNightlies(t, d, "keep", "yard")
	spiky, bare := newWalk("spiky"), &telemetry.Batch{Run: telemetry.Run{ID: "bare", Game: "other"}, FirstFrame: 100, Phase: "menu", FrameMS: []float32{0}}
	spiky.spike = true
	d.Send(spiky.whole(), bare)
	d.WaitFinal("spiky")

	t.Run("every kind of link leads somewhere, and none to another host", func(t *testing.T) {
		shape := regexp.MustCompile(`=[^&]*|\d+|f-\w+`)
		seen, queue := map[string]bool{}, []string{"/", "/runs/bare", "/runs/spiky", "/findings/" + regression.ID, "/compare?a=n7&b=n8"}
		for ; len(queue) > 0; queue = queue[1:] {
			page, _ := url.Parse(queue[0])
			body := wantAnswer(t, d, queue[0], http.StatusOK)
			if !strings.HasPrefix(body, "<!doctype html>") {
				continue
			}
			if strings.Contains(body, "ZgotmplZ") || strings.Contains(body, "NaN") || strings.Contains(body, "%!") {
				t.Errorf("%s holds a value that could not be written", page)
			}
			for _, match := range anyAddress.FindAllStringSubmatch(body, -1) {
				link, err := page.Parse(html.UnescapeString(match[1]))
				if err != nil || link.Host != "" {
					t.Fatalf("%s links to %s (%v)", page, match[1], err)
				}
				if kind := shape.ReplaceAllString(link.String(), ""); !seen[kind] {
					seen[kind], queue = true, append(queue, link.String())
				}
			}
		}
		if len(seen) < 50 {
			t.Errorf("only %d kinds of link were followed", len(seen))
		}
	})
	t.Run("its JSON holds what its page shows", func(t *testing.T) {
		page := wantAnswer(t, d, "/runs?build=n3&device=&utm_source=chat", http.StatusOK, "keep-3-0")
		data := wantAnswer(t, d, html.UnescapeString(jsonLink.FindStringSubmatch(page)[1]), http.StatusOK, `"keep-3-0"`)
		if strings.Contains(page+data, "keep-4-0") {
			t.Error("the filter let another build's run through")
		}
	})
	t.Run("a run opens on the frame that its address asks for", func(t *testing.T) {
		f := func(query string, frame int, texts ...string) {
			t.Helper()
			wantAnswer(t, d, "/runs/spiky"+query, http.StatusOK, append(texts, fmt.Sprintf(`frame" data-frame="%d"`, frame))...)
		}
		f("", spikeFrame, "changed tier most often")
		f("?frame=0", 0)
		f("?frame=5000", spikeFrame, "has no frame 5000")
		f(fmt.Sprint("?time=", spiky.run.Started.UnixMilli()+1000), 47)
		f("?time=1", 0)
		f("?time=9e15&agent=boss", walkFrames-1, "no tier events")
	})
	t.Run("a bad address gets a page that says why", func(t *testing.T) {
		wantAnswer(t, d, "/runs/none", http.StatusNotFound, "<nav", "there is no run")
		wantAnswer(t, d, "/findings/none", http.StatusNotFound, "there is no finding")
		wantAnswer(t, d, "/elsewhere", http.StatusNotFound, "there is no page")
		wantAnswer(t, d, "/runs/spiky?frame=-1", http.StatusBadRequest, "a whole number")
		wantAnswer(t, d, "/build", http.StatusBadRequest, "needs a game and a build")
		wantAnswer(t, d, "/compare?a=n1&b=none", http.StatusOK, `role="alert"`, "none")
		wantAnswer(t, d, "/builds/keep/n8", http.StatusOK, "gpu/Water")
	})
	t.Run("the examples of SQL return rows", func(t *testing.T) {
		links := exampleLink.FindAllStringSubmatch(wantAnswer(t, d, "/sql", http.StatusOK, "<summary>frames</summary>"), -1)
		late := newWalk("newest")
		late.spike, late.run.Started = true, get[api.RunDetail](t, d, "/runs/bare", nil).Run.Started.Add(1e9)
		d.Send(late.whole())
		d.WaitFinal("newest")
		for _, link := range links {
			address, _ := url.Parse(html.UnescapeString(link[1]))
			if query := address.Query().Get("q"); len(d.SQL(query)) == 0 {
				t.Errorf("no rows from %s", query)
			}
		}
		if len(links) < 5 {
			t.Errorf("found %d examples", len(links))
		}
	})
	t.Run("the OpenAPI document describes the answers", func(t *testing.T) { checkOpenAPI(t, d, regression.ID) })
	t.Run("headers", func(t *testing.T) {
		_, headers, _ := fetch(t, d, "/")
		if policy := headers.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the content policy is %q", policy)
		}
		_, headers, _ = fetch(t, d, "/assets/site.js")
		if status, _, _ := fetch(t, d, "/assets/site.js", "If-None-Match", headers.Get("ETag")); status != http.StatusNotModified {
			t.Errorf("an unchanged script came again, with status %d", status)
		}
	})
}

func TestWithoutTheChartLibrary(t *testing.T) {
	browser := startBrowser(t)
	// The engine is found before npm and the cache are taken away.
	testenv.ClickHouse(t)
	t.Setenv(npmpkg.CacheEnv, t.TempDir())
	t.Setenv("PATH", os.DevNull)
	d := daemontest.Start(t)
	w := newWalk("spiky")
	w.spike = true
	d.Send(w.batches()[:30]...)

	b := openTab(t, browser, d.URL())
	b.visit("/")
	b.awaitText("#no-charts", "npm pack uplot")
	b.awaitText(".card", "50 fps")
	b.visit("/runs/spiky?frame=1")
	b.await(timelineDrawn)
	b.press("m")
	b.awaitText("#inspector .waterfall", "cpu/spawn")
}
