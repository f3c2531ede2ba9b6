package pages_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/npmpkg"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// TestAnswers holds the pages to what is true. Each part has a game of its own.
func TestAnswers(t *testing.T) {
	if _, err := npmpkg.UPlot().Dir(t.Context(), nil); err != nil {
		testenv.Missing(t, err.Error())
	}
	browser, d := startBrowser(t), daemontest.Start(t)
	t.Run("maps", func(t *testing.T) { checkMaps(t, d) })
	t.Run("levels", func(t *testing.T) { checkLevels(t, d) })
	t.Run("a whole playtest", func(t *testing.T) { checkAWholePlaytest(t, d) })
	t.Run("regressions", func(t *testing.T) { checkRegressions(t, d) })
	t.Run("an idle branch", func(t *testing.T) { checkAnIdleBranch(t, d) })
	for name, check := range map[string]func(*testing.T, *tab, *daemontest.Daemon){
		"a long history": checkALongHistory, "a zone that was fixed": checkAZoneThatWasFixed,
		"a timeline": checkTimeline, "a match": checkMatch, "the inbox": checkInbox, "SQL": checkConsole,
	} {
		t.Run(name, func(t *testing.T) { check(t, openTab(t, browser, d.URL()), d) })
	}
}

func checkTimeline(_ *testing.T, b *tab, d *daemontest.Daemon) {
	w := newWalk("crowded")
	w.run.Game, w.spike, w.addedMS = "timeline", true, 20
	batch := w.whole()
	batch.Phase, batch.FrameMS[0], batch.Events = telemetry.PhaseLoading, 900, []telemetry.Event{{Frame: 1, Kind: telemetry.EventPhase, Name: telemetry.PhasePlay}}
	for frame := range uint64(1200) {
		attrs := map[string]string{"to": []string{"full", "low"}[frame%2]}
		batch.Events = append(batch.Events, telemetry.Event{Frame: frame + 1, Kind: telemetry.EventTier, Name: "enemy", Entity: 7, Attrs: attrs})
	}
	batch.Events = append(batch.Events, telemetry.Event{Frame: 1500, Kind: telemetry.EventTier, Name: "fish", Entity: 7, Attrs: map[string]string{"to": "asleep"}})
	d.Send(batch)
	d.WaitFinal("crowded")

	b.visit("/runs/crowded?frame=5&agent=7")
	b.await(timelineDrawn)
	b.awaitText("#timeline", "highest in each slice")
	b.press("m")
	b.awaitText("#inspector h2", "Frame 1,234")
	b.await(`(marks => marks.length > 1 && marks.every(a => marks.every(b =>
		a === b || a.right <= b.left + 1 || b.right <= a.left + 1 || a.top !== b.top)))([...document.querySelectorAll("#marks a")].map(a => a.getBoundingClientRect()))`)
	b.awaitText(".history", "Stays 1 to 1,000 of 1,200")
	b.awaitText(".history + .history", "fish #7")
	b.click(".history a.button")
	b.awaitText(".history", "Stays 1,001 to 1,200 of 1,200")
}

func checkMatch(_ *testing.T, b *tab, d *daemontest.Daemon) {
	server := newWalk("host")
	server.run.Game, server.run.Match = "match", hostile
	guest := server
	server.run.Role = telemetry.RoleServer
	guest.run.ID, guest.run.Started, guest.spike = "guest", server.run.Started.Add(20*time.Second), true
	d.Send(server.whole(), guest.batches()[0])

	b.visit("/runs/guest")
	b.click(`a[href^="/match"]`)
	b.await(`%s && location.pathname === "/match" && !window.hacked`, timelineDrawn)
	b.awaitText(".lane", "server host")
	d.Send(guest.batches()[1:]...)
	b.awaitText("#position", "to 1:00.1")
	b.await(`%s && !$("[data-refresh]")`, timelineDrawn)
	// The guest's spike lies where the match's clock puts it.
	const chart, spikeAt = ".lane + .lane .u-over", (20_000 + 20.0*spikeFrame) / 60_100
	fromX, y := b.spot(chart, spikeAt-0.05)
	toX, _ := b.spot(chart, spikeAt+0.05)
	b.do(chromedp.DragAndDropXY(fromX, y, toX, y))
	b.await(`%s && location.search.includes("from_ms=41") && $(".lane + .lane a.finding")`, timelineDrawn)
	b.clickAt(chart, 0.505)
	b.await(`location.pathname === "/runs/guest" && location.search.includes("frame=%d")`, spikeFrame)
}

func checkInbox(t *testing.T, b *tab, d *daemontest.Daemon) {
	for i, build := range []string{"i1", "i2", "i2"} {
		w := newWalk(fmt.Sprint("inbox-", i))
		w.run.Game, w.run.Build, w.spike = "inbox", build, true
		d.Send(w.whole())
	}
	d.WaitFinal("inbox-0", "inbox-1", "inbox-2")
	const hitches = "/findings?game=inbox&rule=hitch"
	b.visit(hitches + "&build=i2")
	b.awaitText("#inbox .runs", "2 of 3")
	b.click("#inbox .runs a")
	b.await(`document.querySelectorAll("#inbox tbody tr").length === 2`)

	clickTwice := func(selector string) {
		b.await(`(window.stale = true, $(%[1]q).click(), $(%[1]q).click(), true)`, selector)
		b.await(`!window.stale`)
	}
	b.visit(hitches)
	b.click("[name=ids]")
	b.typeIn("#bulk [name=by]", "bo")
	b.typeIn("#bulk [name=owner]", "ana")
	clickTwice("#bulk .primary")
	b.awaitText("#inbox tbody", "by bo")
	b.visit(hitches + "&owner=" + url.QueryEscape("(nobody)"))
	b.awaitText("#inbox", "Nothing matches")
	b.typeIn("[data-filter] [name=owner]", "ana")
	b.awaitText("#total", "1 problem")
	b.click("[name=ids]")
	b.typeIn("#bulk [name=note]", "being rebuilt")
	clickTwice("#silence")
	b.click("[name=ids]")
	// The second click of a slow double click comes after the page has loaded again.
	x, y := b.spot("#silence", 0.5)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	clickTwice("[data-clear=owner]")
	b.awaitText("#inbox", "Nothing matches")

	problem := get[[]model.Problem](t, d, "/problems", model.ProblemFilter{Game: []string{"inbox"}, Rule: []string{"hitch"}})[0]
	detail := get[api.ProblemDetail](t, d, "/problems/"+problem.ID, nil)
	var done []string
	for _, entry := range detail.Log {
		done = append(done, entry.By+": "+entry.Change())
	}
	for _, silence := range detail.Silences {
		done = append(done, silence.By+": "+silence.Note)
	}
	if want := []string{"bo: owner ana", "bo: owner nobody", "bo: being rebuilt"}; !slices.Equal(done, want) {
		t.Errorf("got %q, want %q", done, want)
	}
}

func checkConsole(_ *testing.T, b *tab, _ *daemontest.Daemon) {
	b.do(chromedp.EmulateViewport(390, 800))
	b.visit("/sql?q=" + url.QueryEscape("SELECT toDate('2026-03-02') + number AS day, -1 / sum(number) AS v FROM numbers(3) GROUP BY day WITH TOTALS ORDER BY day"))
	b.await(`$("#result tbody tr").textContent === "2026-03-02-inf"`)
	b.await(`$("#result tfoot").textContent === "Totals-0.3333333"`)
	b.await(`document.documentElement.scrollWidth <= 390 && $("#query").clientWidth > 300`)
}
