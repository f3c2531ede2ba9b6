package pages_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/telemetry"
)

func TestCulpritsFromTheGateToTheirFrame(t *testing.T) {
	const fresh = "Nav<b>::Rebuild & Tile"
	d := daemontest.Start(t)
	wantAnswer(t, d, "/culprits", http.StatusOK, "No culprits yet")
	var batches []*telemetry.Batch
	var ids []string
	for night, names := range [][]string{{"CollectGarbage"}, {"CollectGarbage", fresh, fresh}} {
		for i := range 3 {
			built := time.Date(2026, 3, 1+night, 1, 0, 0, 0, time.UTC)
			run := telemetry.Run{ID: fmt.Sprintf("r%d-%d", night, i), Game: "keep", Kind: telemetry.KindNightly, Build: fmt.Sprint("n", night), BuildTime: built, Started: built}
			batches, ids = append(batches, madeup.Stalls(run, 400, names...)...), append(ids, run.ID)
		}
	}
	d.Send(batches...)
	d.WaitFinal(ids...)

	for _, address := range []string{"/gate?game=keep&build=n1", "/compare?a=n0&b=n1"} {
		if v := get[api.Verdict](t, d, address, nil); len(v.NewCulprits) != 1 || v.NewCulprits[0].Name != fresh || v.NewCulprits[0].Hitches != 6 {
			t.Errorf("%s names %+v", address, v.NewCulprits)
		}
	}
	follow := func(page, pattern string, texts ...string) string {
		t.Helper()
		link := regexp.MustCompile(pattern).FindStringSubmatch(page)
		if link == nil || strings.Contains(page, "Nav<b>") {
			t.Fatalf("no link like %s, or a name became markup:\n%s", pattern, page)
		}
		return wantAnswer(t, d, html.UnescapeString(link[1]), http.StatusOK, texts...)
	}
	verdict := wantAnswer(t, d, "/build?game=keep&build=n1", http.StatusOK, "caused 6 hitches in 3 of 3 runs")
	culprit := follow(verdict, `href="(/culprits\?[^"]*name=[^"]+)"`, "6 hitches in 3 runs, since n1", "tile-7")
	finding := follow(culprit, `href="(/findings/f-[^"]+)">worst hitch`, `data-frame="200"`)
	follow(finding, `href="(/culprits\?[^"]*name=[^"]+)"`, "6 hitches in 3 runs")
	wantAnswer(t, d, "/culprits?build=n0", http.StatusOK, "CollectGarbage", "garbage collection")
	wantAnswer(t, d, "/culprits?device=none", http.StatusOK, "No culprit matches")
}
