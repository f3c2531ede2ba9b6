package main

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/telemd/telemd/internal/dev/testenv"
)

var screenshots = flag.String("screenshots", "", "a folder for screenshots of the editors and of every dashboard")

// tab is a page of the test host in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func testBrowser(t *testing.T, w fixture) {
	chromium := testenv.Need(t, "chromium")
	host := startHost(t, w.grafana)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1600, 900),
		chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(testenv.Patience))
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(allocator)
	defer closeTab()
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleException || message.Type == "error") {
				t.Errorf("console: %s %s", message.Text, message.URL)
			}
		}
	}()
	defer func() { closeTab(); <-heard }()
	tab{t, ctx}.do(chromedp.Navigate(host))

	t.Run("config editor", func(t *testing.T) { tab{t, ctx}.configure(w) })
	t.Run("query editor", func(t *testing.T) { tab{t, ctx}.editQuery(w) })
	t.Run("variable editor", func(t *testing.T) { tab{t, ctx}.editVariable() })
	t.Run("dashboard", func(t *testing.T) { tab{t, ctx}.followLinks(w) })
	// A pointer that is left over a panel would open its tooltip.
	tab{t, ctx}.do(chromedp.MouseClickXY(0, 0))
	for _, uid := range shippedUIDs(t) {
		t.Run(uid, func(t *testing.T) { tab{t, ctx}.drawDashboard(w, uid) })
	}
	t.Run("Deck devices", func(t *testing.T) { tab{t, ctx}.drawDeckDevices(w) })
}

func (b tab) configure(w fixture) {
	b.open("page=config")
	b.do(chromedp.SendKeys(chromedp.CSS("#telemd-url"), w.url), chromedp.Click(chromedp.CSS("#save")))
	b.waitText("#health", "error: telemd did not accept the token")
	b.do(chromedp.SendKeys(chromedp.CSS("#telemd-token"), readToken), chromedp.SendKeys(chromedp.CSS("#telemd-public-url"), publicURL), chromedp.Click(chromedp.CSS("#save")))
	b.waitText("#health", "success: Connected to telemd")
	b.screenshot("config-editor")
}

func (b tab) editQuery(w fixture) {
	deck := w.showcase[0]
	b.open("page=query&var-game=demo&var-device=deck&var-device=switch&" + timeRange(deck.Started, 21*time.Second))
	b.waitText(legend, "gtx1070")

	// A variable with two values, through Grafana's own expansion.
	b.choose("add-filter", "device", "device")
	b.choose("filter-device", "$dev", "$device")
	b.wait("two devices' runs", `(text => text.includes("switch") && !text.includes("gtx1070"))(`+textOf(legend)+`)`)

	// Suggestions come from the data, and follow the other filters.
	b.choose("add-filter", "run", "run")
	b.choose("filter-run", deck.ID, "dungeon · "+deck.ID)
	b.choose("stats", "frame_", "frame_ms")
	b.choose("stats", "gpu_m", "gpu_ms")
	b.waitText(legend, "frame_ms gpu_ms")
	b.waitDrawn()
	b.screenshot("query-editor")

	b.choose("kind", "SQL", "SQL")
	b.do(chromedp.Click(chromedp.Search(`//label[normalize-space(.)="series"]`)))
	sql := chromedp.CSS(`textarea[id$="-sql"]`)
	b.do(chromedp.SendKeys(sql, "SELECT $__timeGroup(time) AS at, zone, max(frame_ms) FROM frames WHERE $__timeFilter(time) "+
		"AND run_id IN (SELECT run_id FROM runs WHERE $__in(device, $device) AND $__in(build, $build)) GROUP BY at, zone"), chromedp.Blur(sql))
	b.waitText(legend, "lagoon")
	b.screenshot("sql-editor")
	b.do(chromedp.SendKeys(sql, ", nothing"), chromedp.Blur(sql))
	b.waitText("#error", "nothing")
}

func (b tab) editVariable() {
	b.open("page=variable")
	b.choose("field", "scen", "scenario")
	b.waitText("#options", "crowd, dungeon, guards, openwater")
}

// followLinks opens a shipped dashboard, whose variables load in a chain, and reads its links as Grafana fills them in.
func (b tab) followLinks(w fixture) {
	b.open("dashboard=telemd-run&var-game=odd&var-device=pc&" + timeRange(w.odd.Started, time.Minute))
	b.waitText("main", oddBuild)
	b.waitText("main", oddZone)
	b.waitDrawn()
	started := w.odd.Started.UnixMilli()
	for _, link := range []string{
		publicURL + "/runs/odd", publicURL + "/findings/f-",
		fmt.Sprintf("/d/telemd-run?var-source=telemd&var-game=odd&var-run=odd&from=%d&to=%d", started, started+30_490),
	} {
		b.wait("a link to "+link, fmt.Sprintf(`[...document.links].some(a => a.getAttribute("href").startsWith(%q))`, link))
	}
}

const legend = `[data-testid^="data-testid VizLegend series"]`

func timeRange(from time.Time, length time.Duration) string {
	return url.Values{"from": {from.UTC().Format(time.RFC3339)}, "to": {from.Add(length).UTC().Format(time.RFC3339)}}.Encode()
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testenv.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.fail(err.Error())
	}
}

func (b tab) fail(why string) {
	b.t.Helper()
	b.screenshot("failed-" + filepath.Base(b.t.Name()))
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	b.t.Fatalf("%s; the page says:\n%s", why, text)
}

func (b tab) open(address string) {
	b.t.Helper()
	b.wait(address, fmt.Sprintf("window.show(%q).then(() => true)", address))
}

func (b tab) wait(what, condition string) {
	b.t.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](condition, chromedp.WithPollingInterval(100*time.Millisecond), chromedp.WithPollingTimeout(testenv.Patience))); err != nil {
		b.fail(fmt.Sprintf("waiting for %s: %v", what, err))
	}
}

func textOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText.trim()).join(" ")`, selector)
}

func (b tab) waitText(selector, text string) {
	b.t.Helper()
	b.wait(text, fmt.Sprintf("%s.includes(%q)", textOf(selector), text))
}

// choose types into one of the editor's lists, and clicks the option that holds the text.
func (b tab) choose(list, typed, option string) {
	b.t.Helper()
	input := chromedp.CSS(`input[id$="-` + list + `"]`)
	b.do(chromedp.Click(input))
	// A list keeps its last search, so type over it.
	b.wait("the list's text", `(document.activeElement.select(), true)`)
	b.do(chromedp.KeyEvent(typed))
	// The list moves as suggestions arrive, so a click aimed at a position can miss.
	b.wait("the option "+option, fmt.Sprintf(`(() => {
		const option = [...document.querySelectorAll('[role="option"]')].find(e => e.textContent.includes(%q));
		option?.click();
		return option !== undefined;
	})()`, option))
	b.do(chromedp.KeyEvent(kb.Escape), chromedp.Blur(input))
}

// waitDrawn waits for a chart that fits its panel, and has a line in the palette's first colour.
func (b tab) waitDrawn() {
	b.t.Helper()
	b.wait("a drawn series", strings.TrimSpace(`
		[...document.querySelectorAll(".uplot canvas")].some(canvas => {
			if (canvas.width === 0 || getComputedStyle(canvas).position !== "relative") return false;
			const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
			let green = 0;
			for (let i = 0; i < pixels.length; i += 4) if (pixels[i + 1] > pixels[i] + 50 && pixels[i + 1] > pixels[i + 2] + 50) green++;
			return green > 100;
		})`))
}

func (b tab) screenshot(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	image := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t)
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o644); err != nil {
		b.t.Fatal(err)
	}
}
