package pages_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// playFaults plays each fault that one run can show, as a game of the fault's name.
func playFaults(t *testing.T, d *daemontest.Daemon) []sim.Fault {
	t.Helper()
	faults := slices.DeleteFunc(sim.Faults(), func(f sim.Fault) bool { return f.Rule == "regression" })
	var ids []string
	for _, f := range faults {
		game := sim.Options{
			Scenario: f.Scenario, Device: f.Device, Seconds: f.Seconds, Seed: 1, Faults: []string{f.Name},
			Run: telemetry.Run{ID: f.Name, Game: f.Name, Build: "b1"},
		}
		if err := sim.Run(t.Context(), game, d.Client.Sink(t.Context())); err != nil {
			t.Fatal(err)
		}
		ids = append(ids, f.Name)
	}
	d.WaitFinal(ids...)
	return faults
}

func TestEachSimulatedFaultIsOneProblem(t *testing.T) {
	browser := startBrowser(t)
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer webhook.Close()
	d := daemontest.Start(t, daemontest.WithConfig(t, "alerts: {group_wait: 2s, routes: [{type: webhook, url: "+webhook.URL+"}]}"))
	faults, b := playFaults(t, d), openTab(t, browser, d.URL())

	var wantAlerts []string
	for _, f := range faults {
		problems := get[[]model.Problem](t, d, "/problems", model.ProblemFilter{Grouped: true, Game: []string{f.Name}})
		b.visit("/findings?game=" + f.Name)
		b.await(`document.querySelectorAll("#inbox tbody tr").length === %d`, len(problems))
		// Advice, such as that a pool could be smaller, is no fault.
		problems = slices.DeleteFunc(problems, func(p model.Problem) bool { return p.Severity == analysis.SeverityInfo })
		subjects := map[string]bool{}
		for _, p := range problems {
			// Each pool that leaks is a problem.
			if p.Rule != f.Rule || subjects[p.Subject] || len(problems) > 1 && f.Name != "pool-leak" {
				t.Errorf("%s: one of %d problems is %s: %s", f.Name, len(problems), p.Rule, p.Title)
			}
			subjects[p.Subject], wantAlerts = true, append(wantAlerts, p.Game+" "+p.Rule)
		}
		if len(problems) == 0 {
			t.Errorf("%s is no problem", f.Name)
		}
	}
	slices.Sort(wantAlerts)
	testenv.Eventually(t, "one alert for each problem", func() bool {
		var firing []string
		for _, a := range get[[]api.AlertRoute](t, d, "/alerts", nil)[0].Firing {
			firing = append(firing, a.Game+" "+a.Rule)
		}
		return slices.Equal(slices.Sorted(slices.Values(firing)), wantAlerts)
	})

	// A symptom's own status outlasts the triage of its cause, and shows.
	b.visit("/findings?game=deck-profile-lost")
	b.awaitText("#inbox summary", "Causes frame-overrun. Seen in crypt, arena")
	b.click("#inbox summary")
	b.click("#inbox .beneath a")
	b.awaitText("#part-of", "root cause")
	b.typeIn("#triage select", "exp\t"+kb.Enter)
	b.awaitText("#part-of", "a status of its own")
	b.click("#part-of a")
	b.awaitText("#beneath", "expected")
	b.typeIn("#triage select", "ack\t"+kb.Enter)
	b.awaitText("#standing", "acknowledged")
	b.do(chromedp.EmulateViewport(390, 800))
	b.visit("/findings?game=deck-profile-lost")
	b.awaitText("#inbox details[open]", "expected")
	b.await(`document.documentElement.scrollWidth <= 390 && $("#inbox .fill").clientWidth > 300`)

	// One zone can be triaged apart from the others.
	hitches := model.ProblemFilter{Grouped: true, Game: []string{"pool-disabled"}, Status: []string{api.TriageNew}, Rule: []string{"hitch"}}
	before := get[[]model.Problem](t, d, "/problems", hitches)[0]
	b.visit("/findings/" + before.ID)
	b.click("#triage [name=only]")
	b.typeIn("#triage select", "exp\t"+kb.Enter)
	b.awaitText("#standing", "expected")
	if after := get[[]model.Problem](t, d, "/problems", hitches); len(after) != 1 || len(after[0].OtherZones) != len(before.OtherZones)-1 {
		t.Errorf("of %d other zones, these are left: %+v", len(before.OtherZones), after)
	}
}
