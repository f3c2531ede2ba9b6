package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

var dashboardFolder = flag.String("dashboards", "../dashboards/json", "the folder of the dashboards to draw")

// drawing is what ui/host/report.ts says of a dashboard that Grafana's libraries have drawn.
type drawing struct {
	Errors      []string
	Controls    []string
	Annotations map[string]int
	Panels      []drawnPanel
}

type drawnPanel struct {
	Title, Type, NoValue, Text string
	Rows                       int
	Notices, Links             []string
	// DroppedOptions are those that the type of panel does not have, and IdleOverrides name no column.
	DroppedOptions, IdleOverrides []string
	TooltipsAtGaps                []string
	// Ink counts the coloured pixels of a canvas, and Marks gives the colour of each label in a sketch.
	Ink   int
	Marks map[string]string
	Pager bool

	Cells           []string
	Clipped         []struct{ Column, Text string }
	ScrollsSideways bool
}

func (d drawing) panel(t *testing.T, title string) drawnPanel {
	t.Helper()
	at := slices.IndexFunc(d.Panels, func(p drawnPanel) bool { return p.Title == title })
	if at < 0 {
		t.Fatalf("there is no panel %q", title)
	}
	return d.Panels[at]
}

func shipped(t *testing.T, uid string) (d dashboardModel) {
	t.Helper()
	if err := json.Unmarshal(must(fs.ReadFile(os.DirFS(*dashboardFolder), uid+".json"))(t), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func shippedUIDs(t *testing.T) (uids []string) {
	for _, name := range must(fs.Glob(os.DirFS(*dashboardFolder), "*.json"))(t) {
		uids = append(uids, strings.TrimSuffix(name, ".json"))
	}
	return uids
}

func (d dashboardModel) hasVariable(name string) bool {
	for _, variable := range d.Templating.List {
		if variable.Name == name {
			return true
		}
	}
	return false
}

// isAboutOneRun tells a variable that chooses a run from one that only narrows a list of them.
func (d dashboardModel) isAboutOneRun() bool {
	for _, variable := range d.Templating.List {
		if variable.Name == "run" {
			return variable.AllValue == ""
		}
	}
	return false
}

// draw waits until every query is answered and every panel has had time to paint, and then judges them all.
func (b tab) draw(w fixture, address, screenshot string) drawing {
	b.t.Helper()
	b.open(address)
	b.wait("every panel's data", "window.report?.() !== undefined")
	var d, previous drawing
	testenv.Eventually(b.t, "the drawing to settle", func() bool {
		b.wait("a paint", "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))")
		previous, d = d, must(chromedp.Run(b.ctx, chromedp.Evaluate[drawing]("window.report() ?? {}")))(b.t)
		return len(d.Panels) > 0 && fmt.Sprint(previous) == fmt.Sprint(d)
	})
	b.screenshot(screenshot)
	for _, message := range d.Errors {
		b.t.Errorf("%s: %s", screenshot, message)
	}
	followed := map[string]bool{}
	for _, panel := range d.Panels {
		for _, flaw := range append(panel.flaws(), deadLinks(b.t, w, panel.Links, followed)...) {
			b.t.Errorf("%s, %s: %s", screenshot, panel.Title, flaw)
		}
	}
	return d
}

// runsToDraw names, by a part of their ids, the demo's runs that between them fill a dashboard. The default is the first.
var runsToDraw = map[string][]string{"telemd-tiers": {"dungeon-pc", "guards"}, "telemd-spawns": {"openwater", "dungeon-deck"}}

// drawDashboard opens it on the demo, and on a game whose one run has a gap, odd names and almost no stats.
func (b tab) drawDashboard(w fixture, uid string) {
	model := shipped(b.t, uid)
	drawn := map[string]bool{}
	draw := func(run telemetry.Run, length time.Duration, name string) drawing {
		address := "dashboard=" + uid + "&var-game=" + run.Game
		if model.isAboutOneRun() {
			address += "&var-run=" + run.ID + "&" + timeRange(run.Started, length)
		}
		if uid == "telemd-health" {
			// Over six hours, a young daemon's lines are less than a pixel long.
			address += "&from=" + w.odd.Started.UTC().Format(time.RFC3339)
		}
		d := b.draw(w, address, name)
		for _, panel := range d.Panels {
			// A flame graph with nothing to draw has one row, which says so.
			drawn[panel.Title] = drawn[panel.Title] || panel.Rows > 1 || panel.Rows == 1 && panel.Type != "flamegraph"
		}
		for name, count := range d.Annotations {
			drawn["annotation "+name] = drawn["annotation "+name] || count > 0
		}
		return d
	}
	parts := runsToDraw[uid]
	if parts == nil {
		parts = []string{"dungeon-deck"}
	}
	for i, part := range parts {
		at := slices.IndexFunc(w.showcase, func(run telemetry.Run) bool { return strings.Contains(run.ID, part) })
		b.checkControls(uid, model, draw(w.showcase[at], 21*time.Second, fmt.Sprint(uid, "-", i+1)))
	}
	if model.hasVariable("game") {
		sparse := draw(w.odd, 31*time.Second, uid+"-sparse")
		if uid == "telemd-run" {
			equal(b.t, "the lane's zones", slices.Sorted(maps.Keys(sparse.panel(b.t, "Zones").Marks)), []string{oddZone, "yard"})
			equal(b.t, "the slowest frame", sparse.panel(b.t, "Slowest frame").Text, fmt.Sprintf("%d.0 ms", oddSpike))
		}
	}
	for part, ok := range drawn {
		if !ok {
			b.t.Errorf("%s was never drawn", part)
		}
	}
}

func (b tab) checkControls(uid string, model dashboardModel, d drawing) {
	var wanted []string
	if uid != "telemd-overview" {
		wanted = append(wanted, "telemd dashboards")
	}
	for _, annotation := range model.Annotations.List {
		wanted = append(wanted, annotation.Name)
	}
	for _, control := range wanted {
		if !slices.Contains(d.Controls, control) {
			b.t.Errorf("%s: %q is not in view above the panels", uid, control)
		}
	}
}

func (b tab) drawDeckDevices(w fixture) {
	send := func(game, id, device string) {
		run := telemetry.Run{ID: id, Game: game, Build: "b1", Device: device, Started: time.Now().Add(-time.Hour)}
		batch := telemetry.Batch{Run: run, Last: true, FrameMS: slices.Repeat([]float32{30}, 100)}
		if err := w.admin.Sink(b.t.Context()).Send(&batch); err != nil {
			b.t.Fatal(err)
		}
	}
	send("handheld", "on-lcd", "deck")
	send("handheld", "on-oled", "Steam Deck OLED")
	send("handheld", "on-pc", "pc")
	send("nameless", "on-unknown", "")
	if err := w.admin.Flush(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
	for game, want := range map[string][]string{"handheld": {"on-lcd", "on-oled"}, "nameless": nil} {
		var listed []string
		for _, cell := range b.draw(w, "dashboard=telemd-deck&var-game="+game, "telemd-deck-"+game).panel(b.t, "Runs").Cells {
			if strings.HasPrefix(cell, "on-") {
				listed = append(listed, cell)
			}
		}
		slices.Sort(listed)
		equal(b.t, "the Deck runs of "+game, listed, want)
	}
}

// laneColours is how many zones the plugin can tell apart.
const laneColours = 10

// flaws lists what a viewer would find wrong with a panel.
func (p drawnPanel) flaws() (flaws []string) {
	flag := func(wrong bool, format string, args ...any) {
		if wrong {
			flaws = append(flaws, fmt.Sprintf(format, args...))
		}
	}
	flag(len(p.DroppedOptions) > 0, "Grafana drops %q", p.DroppedOptions)
	flag(p.Text == "Err" || strings.HasPrefix(p.Text, "Data is missing") || strings.Contains(p.Text, "NaN"), "it says %q", p.Text)
	if p.Rows == 0 {
		flag(len(p.Notices) == 0 && !p.explainsItself(), "it is empty, and says only %q", p.Text)
		return flaws
	}
	flag(len(p.IdleOverrides) > 0, "it has no columns %q", p.IdleOverrides)
	switch p.Type {
	case "timeseries", "flamegraph":
		flag(p.Ink < 10, "its canvas has %d coloured pixels", p.Ink)
		flag(len(p.TooltipsAtGaps) > 0, "in a gap, its tooltip says %q", p.TooltipsAtGaps)
	case "stat":
		flag(!strings.ContainsAny(p.Text, "0123456789") && p.Text != p.NoValue, "it says %q", p.Text)
	case "table":
		flag(len(p.Cells) == 0, "it has no cells")
		flag(slices.Contains(p.Cells, p.NoValue) && p.NoValue != "", "blank cells say %q", p.NoValue)
		// A table with a column for each of a game's stats has to scroll.
		flag(p.ScrollsSideways && !strings.HasSuffix(p.Title, " by zone"), "its columns do not fit")
		for _, cell := range p.Clipped {
			flag(cell.Text != oddBuild && cell.Text != oddZone, "%q is cut short in the column %s", cell.Text, cell.Column)
		}
	default:
		colours := slices.Compact(slices.Sorted(maps.Values(p.Marks)))
		flag(len(p.Marks) == 0, "it has no marks")
		flag(len(p.Marks) > 1 && len(colours) == 1, "all is in one colour")
		flag(p.Type == "state-timeline" && len(colours) < min(len(p.Marks), laneColours), "states share colours: %v", p.Marks)
		flag(p.Pager, "it has a pager")
	}
	slices.Sort(flaws)
	return slices.Compact(flaws)
}

func (p drawnPanel) explainsItself() bool {
	if p.Type == "stat" {
		return p.Text != ""
	}
	return len(p.NoValue) > 1 && strings.Contains(p.Text, p.NoValue) || p.Type != "table" && p.Text == "No data"
}

// deadLinks follows one link of each form into the daemon's pages, and checks those to dashboards against their variables.
func deadLinks(t *testing.T, w fixture, links []string, followed map[string]bool) (flaws []string) {
	for _, link := range links {
		address, err := url.Parse(link)
		if err != nil || strings.Contains(link, "${") || strings.Contains(link, "%24%7B") {
			flaws = append(flaws, "it links to "+link)
			continue
		}
		form := fmt.Sprint(address.Path, slices.Sorted(maps.Keys(address.Query())))
		if followed[form] {
			continue
		}
		followed[form] = true
		if problem := cmp.Or(blankParameter(address), follow(t, w, address)); problem != "" {
			flaws = append(flaws, fmt.Sprintf("its link to %s %s", link, problem))
		}
	}
	return flaws
}

func blankParameter(address *url.URL) string {
	for name, values := range address.Query() {
		if slices.Contains(values, "") {
			return "leaves " + name + " blank"
		}
	}
	return ""
}

func follow(t *testing.T, w fixture, address *url.URL) (problem string) {
	if uid, found := strings.CutPrefix(address.Path, "/d/"); found {
		for parameter := range address.Query() {
			if name, found := strings.CutPrefix(parameter, "var-"); found && !shipped(t, uid).hasVariable(name) {
				return "sets a variable that is not there"
			}
		}
		return ""
	}
	if !strings.HasPrefix(address.String(), publicURL+"/") {
		return "leaves telemd"
	}
	req := must(http.NewRequestWithContext(t.Context(), http.MethodGet, w.url+address.RequestURI(), nil))(t)
	req.Header.Set("Authorization", "Bearer "+readToken)
	response, err := http.DefaultClient.Do(req)
	testenv.Check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "gives " + response.Status
	}
	return ""
}
