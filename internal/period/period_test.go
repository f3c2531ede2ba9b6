package period_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/report"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// crypt is a zone whose name would be markup, a link and a mention if it were not escaped.
const crypt = "<b>[crypt](http://x) @all"

var firstDay = time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)

// play is a load of some seconds into the crypt, and then frames there, which are slowest at x = 900.
func play(run telemetry.Run, day int, loadS, ms float32) *telemetry.Batch {
	run.Game, run.Started = "keep", firstDay.AddDate(0, 0, day)
	b := &telemetry.Batch{Run: run, Phase: telemetry.PhaseLoading, FrameMS: []float32{1000 * loadS}, Last: true, Events: []telemetry.Event{
		{Frame: 1, Kind: telemetry.EventZone, Name: crypt}, {Frame: 1, Kind: telemetry.EventPhase, Name: telemetry.PhasePlay},
	}}
	x := []float32{0}
	for i := range 1000 {
		b.FrameMS, x = append(b.FrameMS, ms+float32(i/900+3*(i/960))), append(x, float32(i))
	}
	b.Stats = []telemetry.Stat{{Name: "pos/x", Values: x}, {Name: "pos/y", Values: make([]float32, len(x))}}
	return b
}

func want(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

// In three weeks, a load grows in the second and is fixed in the third, when a playtest finds a slow GPU.
func TestThreeWeeks(t *testing.T) {
	d := daemontest.Start(t)
	var ids []string
	var batches []*telemetry.Batch
	send := func(b *telemetry.Batch) { batches, ids = append(batches, b), append(ids, b.Run.ID) }
	for day := range 21 {
		for i := range 4 {
			run := telemetry.Run{ID: fmt.Sprint("n", day, "-", i), Kind: telemetry.KindNightly, Build: fmt.Sprint("n", day), Device: []string{"pc", "xbox"}[i/2]}
			send(play(run, day, map[bool]float32{true: 38, false: 8}[day >= 10 && day < 17]+float32(i%2)/8, 12))
		}
	}
	for i := range 30 {
		run, ms := telemetry.Run{ID: fmt.Sprint("p", i), Build: "n18", Device: "pc", Machine: fmt.Sprint("m", i), Hardware: telemetry.Hardware{GPU: "RTX 3060"}}, float32(10)
		if i < 8 {
			run.Hardware.GPU, ms = "Iris Xe", 29
		}
		// A slow machine has the last day to itself.
		send(play(run, 19-min(i, 1), 5, ms))
	}
	send(play(telemetry.Run{ID: "experiment", Kind: telemetry.KindBench, Device: "lab"}, 18, 5, 90))
	d.Send(batches...)
	d.WaitFinal(ids...)
	week := func(n int) api.Digest {
		t.Helper()
		digest, err := client.Get[api.Digest](t.Context(), d.Client, "/digest", api.DigestRequest{Until: firstDay.AddDate(0, 0, 7*n).Add(-time.Hour)})
		testenv.Check(t, err)
		return digest
	}
	var third api.Digest
	testenv.Eventually(t, "the fix", func() bool {
		third = week(3)
		return len(third.Fixed) == 1 && len(third.Fixed[0].Elsewhere) == 1
	})

	want(t, d.SQL("SELECT zone, load_s, partial FROM loads WHERE run_id = 'n10-0'"), "[["+crypt+" 38 false]]")
	want(t, d.SQL(`SELECT r.hardware['gpu'] AS gpu, l.zone, count() AS loads, round(median(l.load_s), 1) AS seconds
		FROM loads AS l JOIN runs AS r USING (run_id) WHERE NOT l.partial AND gpu = 'Iris Xe' GROUP BY ALL`), "[[Iris Xe "+crypt+" 8 5]]")
	want(t, week(1).Headline, "28 runs of 7 builds: no new regressions, 0 fixed, 0 standing problems.")
	if second := week(2); len(second.Regressed) != 1 || len(second.Fixed) > 0 || second.Regressed[0].FixedIn != "n17" || !strings.Contains(second.Regressed[0].Title, "load_s rose") {
		t.Errorf("the second week has %+v, and fixes %+v", second.Regressed, second.Fixed)
	}

	firstNight, err := client.Get[api.Digest](t.Context(), d.Client, "/digest", api.DigestRequest{Until: firstDay.Add(time.Hour)})
	if err != nil || !strings.Contains(firstNight.Headline, "cannot tell") || !strings.Contains(firstNight.Doubt, "n0: too little history") {
		t.Errorf("the first night has %q and %q, %v", firstNight.Headline, firstNight.Doubt, err)
	}

	want(t, []any{third.Trends[2].Points, third.Trends[2].Over}, "[[{2026-03-19 to 2026-03-20 11}] false]")
	want(t, []any{third.Runs, len(third.Regressed), len(third.Trends), third.Trends[0].First(), third.Trends[0].Last(), third.Trends[2].Name, third.Trends[2].SlowRuns}, "[58 0 3 {n13 13} {n20 13} pc / playtests 8]")
	want(t, []any{third.Hardware[0].GPU, third.Hardware[0].Runs, third.Hardware[0].SlowRuns, third.Hardware[0].P95MS}, "[Iris Xe 8 8 30]")
	place := third.Places[0]
	want(t, []any{place.Zone, place.Device, place.SlowRuns, place.Runs, place.Spot.X}, "["+crypt+" pc 8 44 900]")

	on := func(gpu string) api.Digest {
		digest, err := client.Get[api.Digest](t.Context(), d.Client, "/digest", api.DigestRequest{Until: third.Until, Traits: model.Traits{GPU: []string{gpu}}})
		testenv.Check(t, err)
		return digest
	}
	iris, rtx := on("Intel(R) Iris(R) Xe Graphics"), on("rtx3060")
	want(t, []any{iris.Runs, len(iris.Fixed), len(iris.Owners), len(iris.Trends), len(iris.Hardware), iris.Places[0].Runs}, "[8 0 1 1 1 8]")
	want(t, []any{len(rtx.Owners), rtx.Hardware[0].GPU, strings.HasPrefix(report.DigestTitle(rtx), "keep with gpu rtx3060, ")}, "[0 RTX 3060 true]")

	if len(third.Owners) != 1 {
		t.Fatalf("the owners are %+v", third.Owners)
	}
	triage := func(change api.Triage) {
		change.IDs = []string{third.Owners[0].Problems[0].Problem}
		_, err := client.Post[[]model.Problem](t.Context(), d.Client, "/triage", change)
		testenv.Check(t, err)
	}
	triage(api.Triage{Owner: new("render_team*")})
	markdown := report.DigestMarkdown(week(3), d.URL())
	for _, text := range []string{`**render_team\*:**`, `\<b\>\[crypt\](http:&#8203;//x) @&#8203;all`, "8 of 8 runs slow", "**fixed in n17:**"} {
		if !strings.Contains(markdown, text) {
			t.Errorf("no %s in\n%s", text, markdown)
		}
	}
	response, err := http.Get(d.URL() + report.DigestPath(third))
	testenv.Check(t, err)
	page, _ := io.ReadAll(response.Body)
	if response.Body.Close() != nil || strings.Contains(string(page), "<b>[crypt") || !strings.Contains(string(page), "&lt;b&gt;[crypt") || !strings.Contains(string(page), "Iris Xe") {
		t.Errorf("the page is %s", page)
	}

	triage(api.Triage{Status: api.TriageFixed})
	latest, err := client.Get[api.Digest](t.Context(), d.Client, "/digest", api.DigestRequest{Since: time.Now().Add(-time.Minute), Until: time.Now().Add(time.Minute)})
	want(t, []any{latest.Headline, err}, "[No nightly or playtest runs: cannot tell whether anything regressed, 1 fixed, 0 standing problems. <nil>]")

	_, err = client.Get[api.Digest](t.Context(), d.Client, "/digest", api.DigestRequest{Game: "kep"})
	testenv.WantError(t, err, "there are runs of keep")
	_, err = client.Get[api.Digest](t.Context(), d.Client, "/digest", api.DigestRequest{Since: firstDay, Until: firstDay})
	testenv.WantError(t, err, "not before its end")
}
