package pages_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/npmpkg"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const timelineDrawn = `$("#timeline").ariaBusy === "false"`

// sendNightlies stores a history in which the yard's water gets 3 ms dearer at
// build n8, and returns the regression that the daemon finds in it.
func sendNightlies(t *testing.T, d *daemontest.Daemon, game, zone string) model.Finding {
	t.Helper()
	var ids []string
	for night := range 11 {
		for repeat := range 2 {
			w := newWalk(fmt.Sprintf("%s-%d-%d", game, night, repeat))
			w.run.Game, w.run.Kind, w.run.Build, w.zone = game, telemetry.KindNightly, fmt.Sprint("n", night), zone
			w.run.Started = w.run.Started.Add(time.Duration(night-11) * 24 * time.Hour)
			w.addedMS = float32((night*7+repeat*3)%5) / 50
			if night >= 8 {
				w.addedMS += 3
			}
			ids = append(ids, w.run.ID)
			d.Send(w.whole())
		}
	}
	d.WaitFinal(ids...)
	var found []model.Finding
	testenv.Eventually(t, "the regression", func() bool {
		found = d.Findings(model.FindingFilter{Game: []string{game}, Rule: []string{"regression"}})
		return len(found) > 0 && len(get[[]model.Build](t, d, "/builds", model.BuildFilter{Game: []string{game}})) == 11
	})
	return found[0]
}

func TestInABrowser(t *testing.T) {
	if _, err := npmpkg.UPlot().Dir(t.Context(), nil); err != nil {
		testenv.Missing(t, err.Error())
	}
	browser, d := startBrowser(t), daemontest.Start(t)
	regression := sendNightlies(t, d, "keep", hostile)
	spiky := newWalk("spiky")
	spiky.spike, spiky.zone, spiky.stat = true, hostile, "gpu/"+hostile
	spiky.run.Build, spiky.run.Device, spiky.run.Scenario, spiky.run.Config = hostile, hostile, hostile, hostile
	spiky.run.Machine, spiky.run.Match, spiky.run.Settings[hostile] = hostile, hostile, hostile
	server := spiky
	server.run.ID, server.run.Role, server.spike = "server", telemetry.RoleServer, false
	inTab := func(name string, test func(*testing.T, *tab)) {
		t.Run(name, func(t *testing.T) { test(t, openTab(t, browser, d.URL())) })
	}

	inTab("from a live finding to its frame", func(t *testing.T, b *tab) {
		b.visit("/")
		b.awaitText("#live-summary", "0 games playing")
		d.Send(slices.Concat(spiky.batches()[:30], server.batches()[:30])...)
		b.await(`document.querySelectorAll(".card canvas").length === 2 && $("#matches canvas") && $("#idle").hidden`)
		b.awaitText("#matches h2", hostile)
		b.awaitText(".card", hostile)
		b.click(`.card a[href^="/findings/"]`)
		b.await(`$("#inspector").dataset.frame === "%d" && !window.hacked && %s`, spikeFrame, timelineDrawn)
		b.awaitText("#inspector .waterfall tr", "cpu/spawn")
		b.awaitText("#finding", "hitch")
	})
	d.Send(slices.Concat(spiky.batches(), server.batches())...)
	d.WaitFinal("spiky", "server")

	inTab("from a whole run to single frames", func(_ *testing.T, b *tab) {
		const chart, spikeAt = ".lane .u-over", 20.0 * spikeFrame / 40_100
		b.visit("/runs/spiky?frame=5")
		b.await(`%s && $("#timeline").dataset.exact === "false"`, timelineDrawn)
		// A click two pixels off still lands on a spike that is one frame wide.
		b.clickAt(chart, spikeAt+0.002)
		b.await(`location.search.includes("frame=%d")`, spikeFrame)
		fromX, y := b.spot(chart, spikeAt-0.02)
		toX, _ := b.spot(chart, spikeAt+0.02)
		b.do(chromedp.DragAndDropXY(fromX, y, toX, y))
		b.await(`%s && $("#timeline").dataset.exact === "true" && location.search.includes("from_ms=23")`, timelineDrawn)
		b.press(kb.ArrowRight)
		b.awaitText("#inspector h2", "Frame 1,235")
		b.press("m")
		b.awaitText("#inspector h2", "Frame 1,234")
		b.typeIn("#add-stat", "pos/x"+kb.Enter)
		b.await(`%s && location.search.includes("stat=pos")`, timelineDrawn)

		b.do(chromedp.Reload())
		b.await(`%s && $("#timeline").dataset.exact === "true"`, timelineDrawn)
		b.awaitText(".lane + .lane", "pos/x1,234")
		b.press("0")
		b.await(`%s && $("#timeline").dataset.exact === "false"`, timelineDrawn)
	})
	inTab("from a tester's note to the frame before it", func(_ *testing.T, b *tab) {
		for _, link := range []string{"#flags .noted", "#notes a"} {
			b.visit("/runs/spiky?frame=5")
			b.await(`%s && document.querySelectorAll("#flags .flag").length === 2`, timelineDrawn)
			b.awaitText("#notes", hostile)
			b.click(link)
			b.await(`$("#inspector").dataset.frame === "%d" && !window.hacked`, spikeFrame)
		}
	})
	inTab("from a stretch of a run to its file", func(t *testing.T, b *tab) {
		b.visit("/runs/spiky?from_ms=10010&to_ms=11990")
		b.await(timelineDrawn)
		b.click("#export")
		b.await(`$("#downloads").matches(":popover-open")`)
		for link, want := range map[string]struct {
			eachFrame string
			frames    int
		}{
			`[href*="format=csv"]:not([data-in-view])`: {",play,", walkFrames}, `[href*="format=csv"][data-in-view]`: {",play,", 100},
			`[href*="format=trace"][data-in-view]`: {`"name":"Frame",`, 100},
		} {
			address, err := eval[string](b, fmt.Sprintf(`$(%q).pathname + $(%[1]q).search`, link))
			testenv.Check(t, err)
			_, headers, file := fetch(t, d, address)
			if got := strings.Count(file, want.eachFrame); got != want.frames || !strings.HasPrefix(headers.Get("Content-Disposition"), "attachment") {
				t.Errorf("%s has %d frames, want %d, as an attachment: %v", address, got, want.frames, headers)
			}
		}
	})
	inTab("from a change point to its cause", func(_ *testing.T, b *tab) {
		b.visit("/builds?game=keep")
		b.awaitText(".changes", "Worse at n8")
		b.clickAt(".trend .u-over", 8.5/11)
		b.await(`location.search.includes("build=n8")`)
		b.awaitText(".shift .waterfall tr", "gpu/Water")
		b.click(`.shift a[href^="/map"]`)
		b.await(`$(".heat .diff8") && $(".heat .diff4")`)
		b.click(`.heat .diff8`)
		b.await(`location.pathname.startsWith("/runs/keep-8") && %s`, timelineDrawn)
	})
	inTab("through triage, by keyboard", func(t *testing.T, b *tab) {
		b.visit("/status")
		b.press("gf")
		b.awaitText("#selected", "Select rows")
		b.press("jxjx")
		b.awaitText("#selected", "2 selected")
		b.typeIn("#bulk select", "ack\tana\t"+hostile+kb.Enter)
		b.awaitText("#inbox tbody", "acknowledged")
		problems := get[[]model.Problem](t, d, "/problems", model.ProblemFilter{Status: []string{"acknowledged"}, Owner: []string{"ana"}})
		if len(problems) != 2 || problems[0].Note != hostile {
			t.Fatalf("acknowledged problems = %+v", problems)
		}
		b.press("jx")
		b.click("#silence")
		b.awaitText("#inbox tbody", "silenced")
		b.click("#silences td button")
		b.await(`!$("#inbox tbody").textContent.includes("silenced")`)

		b.visit("/findings/" + regression.ID)
		b.awaitText(".shift .waterfall tr", "gpu/Water")
		b.typeIn("#triage select", "exp\t"+kb.Enter)
		b.awaitText("#standing", "expected")
	})
	inTab("a file drop", func(t *testing.T, b *tab) {
		good, bad := filepath.Join(t.TempDir(), "tour.csv"), filepath.Join(t.TempDir(), "notes.txt")
		capture := "EVENTS,FrameTime,GameThreadTime,GPUTime\n" + strings.Repeat(",16.5,9.0,15.0\n", 400)
		for path, text := range map[string]string{good: capture, bad: "not a capture\n"} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		b.expectError("status of 4")
		b.visit("/import")
		b.typeIn("[name=game]", "dropped")
		b.drop("#drop", good, bad)
		b.awaitText("#uploads tr:last-child", "refused")
		b.awaitText("#uploads a", "dropped: 400 frames")
		b.click("#uploads a")
		b.awaitText("#inspector", "16.5 ms")
	})
	inTab("an archive of a game's own logs", func(t *testing.T, b *tab) {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		for name, text := range map[string]string{"a.csv": "dt\n0.02\n0.03\n", "b.csv": "dt\n0.02\n", "<i>.csv": "dt\nslow\n"} {
			member, _ := archive.Create(name)
			_, _ = member.Write([]byte(text))
		}
		path := filepath.Join(t.TempDir(), "logs.zip")
		if err := errors.Join(archive.Close(), os.WriteFile(path, packed.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		b.visit("/import")
		b.typeIn("[name=frame_column]", "dt")
		b.typeIn("[name=unit]", "s")
		b.drop("#drop", path)
		b.awaitText("#uploads", "partly imported")
		b.awaitText("#uploads", "2 frames of csv from a.csv")
		b.awaitText("#uploads", "<i>.csv: it has no valid frames")
	})
	inTab("scripts write numbers as Go does", func(t *testing.T, b *tab) {
		cases, err := os.ReadFile(filepath.Join(testenv.Root(t), "internal/lib/plaintext/testdata/readings.json"))
		if err != nil {
			t.Fatal(err)
		}
		b.visit("/status")
		b.await(`import(new URL("format.js", $("script[type=module]").src)).then(({number}) =>
			document.body.textContent = "wrong: " + JSON.stringify(%s.filter(c => number(c.value) !== c.text)))`, cases)
		b.awaitText("body", "wrong: []")
	})
	inTab("a query", func(_ *testing.T, b *tab) {
		b.visit("/sql")
		b.typeIn("#query", "SELECT run_id, entity, attrs['reason'] FROM events WHERE run_id = 'spiky' AND kind = 'tier'")
		b.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
		b.awaitText("#result tbody", "spiky9223372036854775809"+hostile)
		b.do(chromedp.Reload())
		b.await(`$("#result a").pathname === "/runs/spiky" && !window.hacked`)

		b.expectError("status of 4")
		b.visit("/sql?q=SELECT+nothing+FROM+runs")
		b.awaitText("#result [role=alert]", "nothing")
	})
	inTab("every page keeps names as text, fits a Deck and a phone, and takes the theme", func(_ *testing.T, b *tab) {
		b.visit("/status")
		b.press("t")
		for _, address := range []string{
			"/", "/runs", "/runs/spiky", "/findings?group=zone&status=any", "/findings?group=none", "/builds", "/build?game=keep&build=n9",
			"/compare?a=keep-0-0&b=spiky", "/map?id=spiky",
		} {
			b.visit(address)
			b.awaitText("main", hostile[:20])
			b.await(`!$("[aria-busy=true]") && !window.hacked && !$("main img, main script")`)
			b.await(`document.documentElement.scrollWidth <= 1280 && document.documentElement.dataset.theme === "dark"`)
			b.do(chromedp.EmulateViewport(390, 800))
			b.await(`document.documentElement.scrollWidth <= 390 && $("nav a:last-child").getBoundingClientRect().right <= 390`)
			b.await(`[...document.querySelectorAll(".fill")].every(cell => !cell.checkVisibility() || cell.offsetWidth >= 140)`)
			b.do(chromedp.EmulateViewport(1280, 800))
		}
	})
}

// drop lets go of files over an element.
func (b *tab) drop(selector string, files ...string) {
	x, y := b.spot(selector, 0.1)
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: files, DragOperationsMask: 1}
	for _, kind := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: x, Y: y, Data: data})
			return err
		}))
	}
}
