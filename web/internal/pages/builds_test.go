package pages_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// sendHistory stores two runs on a Deck for each night, with the given time for every
// frame, waits for their verdicts, and returns the game's regression findings by build.
func sendHistory(t *testing.T, d *daemontest.Daemon, game, branch string, nights int, frameMS func(night int) float32) map[string]model.Finding {
	t.Helper()
	var ids []string
	var batches []*telemetry.Batch
	for night := range nights {
		for repeat := range 2 {
			run := newWalk(fmt.Sprintf("%s-%s-%d-%d", game, branch, night, repeat)).run
			run.Game, run.Branch, run.Kind, run.Build = game, branch, telemetry.KindNightly, fmt.Sprint("n", night)
			run.Started = run.Started.Add(time.Duration(night-nights) * time.Hour)
			ms := frameMS(night) + float32((night*7+repeat*3)%5)/50
			ids, batches = append(ids, run.ID), append(batches, &telemetry.Batch{Run: run, Last: true, FrameMS: slices.Repeat([]float32{ms}, 30)})
		}
	}
	d.Send(batches...)
	d.WaitFinal(ids...)
	testenv.Eventually(t, "every verdict", func() bool {
		builds := get[[]model.Build](t, d, "/builds", model.BuildFilter{Game: []string{game}, Branch: []string{branch}, Limit: nights})
		return len(builds) == nights && !slices.ContainsFunc(builds, func(b model.Build) bool { return b.Runs < 2 || strings.Contains(b.Headline, "arriving") })
	})
	found := map[string]model.Finding{}
	for _, f := range d.Findings(model.FindingFilter{Game: []string{game}, Rule: []string{model.RuleRegression}}) {
		found[f.Build] = f
	}
	return found
}

func wantNone(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if i := strings.Index(page, text); i >= 0 {
			t.Errorf("the page says %q: %.300s", text, page[max(0, i-150):])
		}
	}
}

func checkRegressions(t *testing.T, d *daemontest.Daemon) {
	found := sendHistory(t, d, "steps", "main", 24, func(night int) float32 { return []float32{24, 20, 24, 40}[night/6] })
	better, earlier, later := found["n6"], found["n12"], found["n18"]
	if len(found) != 3 || earlier.Problem != later.Problem {
		t.Fatalf("findings = %+v", found)
	}
	wantNone(t, wantAnswer(t, d, "/findings/"+better.ID, http.StatusOK, "First better: n6"), "First bad", "Last good")
	wantNone(t, wantAnswer(t, d, "/compare?game=steps&a=n7&b=n23", http.StatusOK, "Before: n7", "After: n23"), "First bad", "Last good")
	wantAnswer(t, d, "/findings?game=steps&build=n15&status=any&rule=regression", http.StatusOK, "1 problem")
	wantAnswer(t, d, "/findings?game=steps&build=n3&status=any&rule=regression", http.StatusOK, "Nothing matches")

	if _, err := client.Post[[]model.Problem](t.Context(), d.Client, "/triage", api.Triage{IDs: []string{later.ID}, Status: api.TriageExpected}); err != nil {
		t.Fatal(err)
	}
	const standing = `id="standing"><span class="badge `
	wantAnswer(t, d, "/findings/"+later.ID, http.StatusOK, standing+`tone-none">expected`, "Its problem is new", "First bad: n18", `">expected</span><h2>`)
	wantAnswer(t, d, "/findings/"+earlier.ID, http.StatusOK, standing+`tone-live">new`)
	page := wantAnswer(t, d, "/build?game=steps&build=n23", http.StatusOK, "against a limit of", "Broken since n18")
	wantNone(t, page, "Breaks the Deck verdict", "33.3 →")
}

func checkAZoneThatWasFixed(t *testing.T, b *tab, d *daemontest.Daemon) {
	b.visit("/builds?game=fixed")
	b.awaitText("main", "No ")
	var batches []*telemetry.Batch
	for i := range 2 * 15 {
		night := i / 2
		w := newWalk(fmt.Sprint("fixed-", i))
		w.run.Game, w.run.Kind, w.run.Build = "fixed", telemetry.KindNightly, fmt.Sprint("n", night)
		w.run.Started, w.addedMS = w.run.Started.Add(time.Duration(night-15)*time.Hour), float32(i*7%5)/50
		if night >= 7 && night < 11 {
			w.addedMS += 4
		}
		batches = append(batches, w.whole())
	}
	d.Send(batches...)
	// The page that is open takes in the builds as they are judged.
	b.await(`/Worse at n7 in yard.*fixed in n11/s.test($(".changes").textContent)`)
	wantAnswer(t, d, "/findings?game=fixed&rule=regression", http.StatusOK, "no longer seen")
}

func checkALongHistory(t *testing.T, b *tab, d *daemontest.Daemon) {
	found := sendHistory(t, d, "long", "main", 62, func(night int) float32 { return 20 + float32(max(night-35, 0))/10 })
	for _, drift := range found {
		wantNone(t, wantAnswer(t, d, "/findings/"+drift.ID, http.StatusOK, "drifted", "It built up after", `">regressed<`), `">pass<`, "no regression")
	}
	if len(found) != 1 {
		t.Errorf("findings = %+v, want one drift", found)
	}
	sendHistory(t, d, "long", "release", 1, func(int) float32 { return 20 })

	b.do(chromedp.EmulateViewport(390, 800))
	b.visit("/builds?game=long")
	b.awaitText("main", "on release")
	b.await(`document.documentElement.scrollWidth <= 390 && $("#builds .fill").clientWidth > 300 && $("#builds table").scrollWidth <= 390`)
	b.typeIn("[name=branch]", "main")
	b.await(`location.search.includes("branch=main") && !$("main").textContent.includes("on release")`)
	b.click("[rel=next]")
	b.awaitText("#builds tr:last-child a", "n0")
	b.awaitText(".trend .readout", "n11:")

	b.visit("/build?game=long&build=n0")
	b.click("#branches a")
	b.awaitText("main .row", "on release")
	b.await(`$("#verdict") && $("main a[href^='/runs?']").search.includes("branch=release")`)
	b.click("main a[href^='/runs?']")
	b.await(`$("[name=branch]").value === "release" && $("#runs .fill").clientWidth > 300 && $("#runs table").scrollWidth <= 390`)
}
