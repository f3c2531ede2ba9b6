package pages_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// play sends a game's frames, each of ms, until crash is called or the test ends.
func play(t *testing.T, d *daemontest.Daemon, id string, ms float32) (crash func()) {
	ctx, stop := context.WithCancel(t.Context())
	next := &telemetry.Batch{Run: telemetry.Run{ID: id, Game: "playing", TargetFPS: 60}}
	for range batchFrames {
		next.FrameMS = append(next.FrameMS, ms)
	}
	d.Send(next)
	var playing sync.WaitGroup
	playing.Go(func() {
		for sink := d.Client.Sink(ctx); wait.For(ctx, 200*time.Millisecond) == nil; {
			next.FirstFrame, next.StartMS = next.FirstFrame+batchFrames, next.StartMS+batchFrames*float64(ms)
			_ = sink.Send(next)
		}
	})
	t.Cleanup(playing.Wait)
	return stop
}

func TestPagesStayCurrent(t *testing.T) {
	t.Parallel()
	browser, d := startBrowser(t), daemontest.Start(t)
	inTab := func(name string, test func(*testing.T, *tab)) {
		t.Run(name, func(t *testing.T) { test(t, openTab(t, browser, d.URL())) })
	}

	inTab("cards are there at once, and trouble comes first", func(t *testing.T, b *tab) {
		const order = `[...document.querySelectorAll(".card h2")].map(h => h.textContent).join() === %q`
		play(t, d, "well", 10)
		crash := play(t, d, "crashing", 10)
		wantAnswer(t, d, "/", http.StatusOK, `<a class="line" href="/runs/well">`, "100<small> fps")
		b.visit("/")
		b.await(order, "well,crashing")
		play(t, d, "slow", 40)
		b.await(order, "slow,well,crashing")
		crash()
		b.await(order, "crashing,slow,well")
		b.awaitText(".card.silent", "Silent")
		b.awaitText("#live-summary", "3 games playing · 1 silent · 1 with open findings")
		wantAnswer(t, d, "/runs?game=playing", http.StatusOK, ">silent<")
	})

	inTab("Back keeps the filters and the list in step", func(_ *testing.T, b *tab) {
		b.visit("/runs?game=playing")
		b.typeIn("[name=state]", "e")
		b.awaitText("main", "No run matches")
		b.await(`(history.back(), true)`)
		b.await(`$("#runs") && $("[name=state]").value === "" && $("[name=game]").value === "playing"`)
	})

	inTab("a capture that is dropped again", func(t *testing.T, b *tab) {
		dir := t.TempDir()
		capture := func(name string, frames int) string {
			path := filepath.Join(dir, name)
			testenv.Check(t, os.WriteFile(path, []byte("EVENTS,FrameTime,GameThreadTime\n"+strings.Repeat(",16.5,9.0\n", frames)), 0o600))
			return path
		}
		const wouldAsk = `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`
		b.visit("/import?game=dropped")
		b.typeIn("[name=kind]", "n")
		b.await(`(addEventListener("drop", () => window.asked = %s), true)`, wouldAsk)
		b.drop("#drop", capture("trimmed.csv", 300), capture("tour.csv", 400))
		b.awaitText("#uploads tr:last-child", "400 frames")
		b.await(`window.asked && !%s`, wouldAsk)

		b.await(`($("[name=game]").value = "moved", $("[name=kind]").value = "playtest", $("[name=zone]").value = "hall")`)
		b.drop("#drop", capture("tour (1).csv", 400))
		b.awaitText("#uploads tr:last-child", `game "dropped" to "moved", kind "nightly" to "playtest", zone "" to "hall"`)
		b.click("#uploads button")
		b.awaitText("#uploads tr:last-child", "relabelled")
		got := fmt.Sprint(d.SQL("SELECT game, kind, frames, state FROM runs WHERE game IN ('dropped', 'moved') ORDER BY frames"))
		if got != "[[dropped nightly 300 ended] [moved playtest 400 ended]]" {
			t.Errorf("runs = %s", got)
		}
	})

	inTab("a capture's process and warm-up", func(t *testing.T, b *tab) {
		path := filepath.Join(t.TempDir(), "two.csv")
		rows := strings.Repeat("game.exe,1,0x1,1,10\ngame.exe,1,0x1,1,10\ntool.exe,2,0x2,1,20\n", 200)
		testenv.Check(t, os.WriteFile(path, []byte("Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents\n"+rows), 0o600))
		b.visit("/import")
		b.typeIn("[name=process]", "tool.exe")
		b.typeIn("[name=skip_s]", "1")
		b.drop("#drop", path)
		b.awaitText("#uploads a", "tool: 200 frames")
		b.click("#uploads a")
		b.await(`!$("[data-refresh]") && $("#figures").textContent.includes("Left out: warmup")`)
	})

	inTab("a live finding's page gains lanes and evidence", func(_ *testing.T, b *tab) {
		batch := func(first uint64, spikeMS float32, stats ...telemetry.Stat) *telemetry.Batch {
			frames := slices.Repeat([]float32{10}, 600)
			frames[300] = spikeMS
			return &telemetry.Batch{Run: telemetry.Run{ID: "growing", Game: "growing"}, FirstFrame: first, StartMS: float64(first) * 10.5, FrameMS: frames, Stats: stats}
		}
		d.Send(batch(0, 100))
		b.visit("/runs/growing")
		b.await(timelineDrawn)
		b.click("#findings a")
		b.awaitText("#finding-title", "100 ms")
		d.Send(batch(600, 10, telemetry.Stat{Name: "mem/heap", Values: make([]float32, 600)}))
		b.awaitText("#timeline", "Memory")
		d.Send(batch(1200, 200))
		b.awaitText("#finding-title", "200 ms")
	})

	followed := newWalk("followed")
	followed.spike = true
	inTab("a live run's page follows it to its end", func(_ *testing.T, b *tab) {
		d.Send(followed.batches()[:10]...)
		b.visit("/runs/followed")
		b.awaitText("#figures", "500 frames")
		b.awaitText("#findings", "None so far")
		b.await(`window.sameLoad = true`)
		d.Send(followed.batches()[10:]...)
		b.awaitText("#figures", "2,000 frames")
		b.awaitText("#findings", "hitch")
		b.awaitText("#zone-table", "yard")
		b.await(`window.sameLoad && !$("[data-refresh]") && !$("#state").textContent.includes("live")`)
	})

	inTab("a stat or an agent keeps the zoom", func(_ *testing.T, b *tab) {
		b.visit("/runs/followed?frame=600&from_ms=10000&to_ms=14000")
		b.await(timelineDrawn)
		b.click(`a[href$="stat=gpu%2FWater"]`)
		b.await(`location.search.includes("stat=gpu") && %s`, timelineDrawn)
		b.click(`#agents a[href*="agent="]`)
		b.await(`location.search.includes("agent=9") && %s`, timelineDrawn)
		b.await(`$("[name=agent]").value = "7"`)
		b.typeIn("[name=agent]", kb.Enter)
		b.await(`location.search.includes("agent=7") && location.search.includes("stat=gpu") && %s`, timelineDrawn)
		b.awaitText("#position", "0:10.0 to 0:14.0")
		b.awaitText("#inspector h2", "Frame 600")
	})

	inTab("a run is relabelled, excluded and deleted from its page", func(t *testing.T, b *tab) {
		b.visit("/runs/followed")
		b.click("#edit")
		b.await(`($("[name=game]").value = "tower", $("[name='relabel.target_fps']").value = 45)`)
		b.typeIn("[name='relabel.kind']", "b")
		b.click("#relabel .primary")
		b.awaitText("h1", "tower b1")
		b.click("#edit")
		b.click("[name=excluded]")
		b.awaitText("#state", "excluded")
		if run := d.WaitFinal("followed")[0]; run.Kind != telemetry.KindBench || run.TargetFPS != 45 || run.Device != "deck" || !run.Excluded {
			t.Errorf("run = %+v", run)
		}

		dialogs := chromedp.Events(b.ctx, page.JavascriptDialogOpening)
		go func() {
			for _, err := range dialogs {
				if err == nil {
					_, _ = chromedp.Call(b.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
				}
				return
			}
		}()
		b.click("#edit")
		b.click("#delete button")
		b.await(`location.pathname === "/runs"`)
		if left := get[[]model.Run](t, d, "/runs", model.RunFilter{ID: []string{"followed"}}); len(left) > 0 {
			t.Errorf("the run is still there: %+v", left)
		}
	})
}
