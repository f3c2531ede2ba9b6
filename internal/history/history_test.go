package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const pass, regressed, inconclusive = api.VerdictPass, api.VerdictRegressed, api.VerdictInconclusive

func TestLifeOfARegression(t *testing.T) {
	s := newStudio(t)
	s.play(0, 8, 3, game{}, like{Settings: map[string]string{"r.Shadows": "2"}})
	s.play(7, 8, 3, game{Slower: 0.5}, like{Kind: telemetry.KindPlaytest})
	s.gate(build(7), pass)
	s.findings("")

	// Night 8 has not arrived yet.
	dearer := like{Settings: map[string]string{"r.Shadows": "4"}}
	s.play(9, 10, 3, shadows, dearer)
	r := s.gate(build(9), regressed, "gpu/ShadowDepths").Regressions[0]
	if r.LastGood.Commit != "c7" || r.FirstBad.Commit != "c9" || r.Zone != "" || len(r.History) != 9 || fmt.Sprint(r.Differences) != "[{setting r.Shadows 2 4}]" {
		t.Errorf("regression = %+v", r)
	}
	first := s.findings("open n9")[0]
	if again := s.findings("open n9")[0]; first.ID != r.Finding || !again.Updated.Equal(first.Updated) {
		t.Errorf("the gate named %s, and the finding was %+v and then %+v", r.Finding, first, again)
	}
	s.play(8, 9, 3, shadows, dearer)
	s.play(10, 12, 3, shadows, dearer)
	if moved := s.findings("open n8")[0]; moved.ID != first.ID {
		t.Errorf("a late build changed the id from %s to %s", first.ID, moved.ID)
	}
	s.gate(build(11), regressed, "at n8")
	s.builds("ippppppprrrr")

	s.expect(first.ID)
	s.gate(build(11), pass)
	s.findings("open n8")
	s.builds("ippppppppppp")

	// The same trouble again is not covered, and a fix closes it.
	s.play(12, 13, 3, game{Add: added{"gpu/ShadowDepths": 4}}, dearer)
	s.gate(build(12), regressed, "at n12")
	s.findings("open n8, open n12")
	s.play(13, 14, 3, shadows, dearer)
	if v := s.gate(build(13), pass); len(v.Notes) != 1 || !strings.HasPrefix(v.Notes[0], "Fixed") {
		t.Errorf("notes = %q", v.Notes)
	}
	s.findings("open n8, closed n12")
	s.gate(build(12), regressed)
}

func TestEditsWithdrawAFinding(t *testing.T) {
	s := newStudio(t)
	s.play(0, 6, 2, game{}, like{})
	a, b := s.play(6, 7, 1, shadows, like{}), s.play(6, 7, 1, shadows, like{})
	id := s.findings("open n6")[0].ID
	for _, excluded := range []bool{true, false} {
		s.edit(a, func(r *model.Run) { r.Excluded = excluded })
		s.edit(b, func(r *model.Run) { r.Excluded = excluded })
		if excluded {
			s.findings("")
			s.builds("ippppp")
		} else if again := s.findings("open n6")[0].ID; again != id {
			t.Errorf("the id changed from %s to %s", id, again)
		}
	}
	s.check(s.opts.Store.DeleteRun(t.Context(), a))
	s.edit(b, func(r *model.Run) { r.Kind = telemetry.KindPlaytest })
	s.findings("")
	s.builds("ippppp")
	s.play(6, 7, 1, shadows, like{})
	s.findings("")
}

func TestOneChangeOnTwoDevices(t *testing.T) {
	s := newStudio(t)
	for _, device := range []string{"pc", "deck"} {
		before := like{Device: device, Hardware: telemetry.Hardware{Driver: "1"}}
		s.play(0, 4, 2, game{Add: added{"gpu/Water": 3}}, before)
		s.play(4, 8, 2, game{}, before)
		s.play(8, 9, 2, shadows, like{Device: device, Hardware: telemetry.Hardware{Driver: "2"}})
	}
	s.gate(build(8), regressed, "with a change of driver", "and 1 more")
	found := s.findings("closed n4, open n8, closed n4, open n8")
	if deck, pc := found[0], found[2]; pc.CausedBy != deck.ID || deck.CausedBy != "" || found[1].Severity != "info" {
		t.Errorf("findings = %+v", found)
	}
}

func TestDriftKeepsItsID(t *testing.T) {
	s := newStudio(t)
	s.play(0, 10, 3, game{}, like{})
	ids := map[string]bool{}
	for night := 10; night < 30; night++ {
		s.play(night, night+1, 3, game{Slower: 0.004 * float64(night-9)}, like{})
		if night%2 == 0 {
			continue
		}
		s.catchUp()
		shifts, err := s.opts.Store.Shifts(t.Context(), "keep")
		s.check(err)
		for _, shift := range shifts {
			ids[shift.Shift.Finding] = true
		}
	}
	if v := s.gate(build(29), regressed, "drifted"); len(ids) != 1 || !ids[v.Regressions[0].Finding] {
		t.Errorf("a drift had the ids %v, and then %+v", ids, v.Regressions)
	}
}

func TestShiftOutlastsTheWindow(t *testing.T) {
	s := newStudio(t)
	room := game{Zones: []string{"hall"}}
	s.play(0, 5, 2, room, like{})
	room.Add = shadows.Add
	s.play(5, 7, 2, room, like{})
	s.findings("open n5")
	s.play(7, judge.Window+10, 2, room, like{})
	s.findings("open n5")
	s.gate(build(judge.Window+9), regressed, "at n5")
	s.play(judge.Window+10, judge.Window+11, 2, game{Zones: room.Zones}, like{})
	s.gate(build(judge.Window+10), pass)
}

func TestNeverAPass(t *testing.T) {
	s := newStudio(t)
	s.gate(build(0), inconclusive, "no nightly runs")
	s.play(0, 1, 1, game{}, like{Kind: telemetry.KindPlaytest})
	s.gate(build(0), inconclusive, "--kind nightly")
	s.play(0, 6, 2, game{}, like{})
	s.play(0, 5, 2, game{}, like{Device: "switch"})
	s.play(3, 4, 1, game{}, like{Config: "experiment"})
	s.gate(build(0), inconclusive, "too little history")
	s.gate(build(4), pass)
	s.gate(api.GateRequest{Build: "n4", ExpectRuns: 6}, inconclusive, "4 of 6")
	s.gate(build(5), inconclusive, "switch: no runs")

	retire := func(r api.Retirement) {
		r.Game = "keep"
		_, err := s.Retire(t.Context(), r)
		s.check(err)
	}
	retire(api.Retirement{Device: "switch"})
	s.gate(build(5), pass)
	retire(api.Retirement{Device: "switch", Undo: true})
	s.gate(build(5), inconclusive)
	retire(api.Retirement{Device: "switch"})

	short := game{Zones: []string{"forest", "arena"}}
	s.play(6, 12, 2, short, like{})
	s.gate(build(11), inconclusive, "no run reached crypt")
	retire(api.Retirement{Zone: "crypt", Device: "pc"})
	s.gate(build(11), pass)

	run := s.play(11, 12, 1, short, like{})
	s.edit(run, func(r *model.Run) { r.State = model.RunLive })
	s.gate(build(11), inconclusive, "still arriving")
	s.edit(run, func(r *model.Run) { r.State = model.RunLost })
	s.gate(build(11), inconclusive, "crashed")
	s.edit(run, func(r *model.Run) { r.Excluded = true })
	s.gate(build(11), pass)

	short.Slower = 0.1
	s.play(12, 13, 1, short, like{})
	if v := s.gate(build(12), inconclusive, "rerun"); v.MoreRuns != 1 || len(v.Unconfirmed) != 1 {
		t.Errorf("verdict = %+v", v)
	}
	s.play(13, 14, 1, short, like{})
	s.gate(build(13), regressed, "at n12")

	series, err := s.Series(t.Context(), api.SeriesFilter{})
	s.check(err)
	if len(series) != 3 || !slices.Equal(series[0].RetiredZones, []string{"crypt"}) || !series[2].Retired || !slices.Contains(series[0].Metrics, "gpu/Water") {
		t.Errorf("series = %+v", series)
	}
}

func TestARuleThatBeginsToFire(t *testing.T) {
	s := newStudio(t)
	s.play(0, 6, 2, game{}, like{})
	var findings []model.Finding
	for range 2 {
		f := analysis.Finding{
			Rule: "hibernate-spike", Subject: "enemy", Severity: analysis.SeverityWarning, State: analysis.StateClosed,
			Run: s.play(6, 7, 1, game{}, like{}), Game: "keep", Build: "n6",
		}
		f.Identify()
		findings = append(findings, model.Finding{Finding: f, Time: s.now, EndTime: s.now, Updated: s.now})
	}
	s.check(s.opts.Store.PutFindings(t.Context(), findings[:1]))
	s.gate(build(6), pass)
	s.check(s.opts.Store.PutFindings(t.Context(), findings))
	// Analysis stores a run's record after its findings.
	s.edit(findings[1].Run, func(*model.Run) {})
	s.gate(build(6), inconclusive, "hibernate-spike fires in every run from n6")
	s.play(0, 2, 2, game{}, like{Branch: "other"})
	s.catchUp()
	s.buildsOn("main", "ipppppi")
	s.expect(findings[0].Problem)
	s.wantReady("main")
	s.catchUp()
	s.buildsOn("main", "ipppppp")
}

func TestOtherBaselines(t *testing.T) {
	s := newStudio(t)
	s.play(0, 6, 3, game{}, like{})
	s.play(6, 10, 3, shadows, like{})
	s.gate(api.GateRequest{Build: "n9", Baseline: "n7"}, pass)
	s.gate(api.GateRequest{Build: "n9", Baseline: "n2"}, regressed, "against n2")
	s.gate(api.GateRequest{Build: "n2", Baseline: "n9"}, pass)

	s.play(10, 11, 2, shadows, like{Branch: "fix", Build: "pr-1"})
	s.play(11, 12, 2, game{Add: added{"gpu/ShadowDepths": 1.5, "gpu/Water": 2}}, like{Branch: "fix", Build: "pr-2"})
	s.gate(api.GateRequest{Build: "pr-1"}, inconclusive, "--against")
	s.gate(api.GateRequest{Build: "pr-1", Against: "main"}, pass)
	s.gate(api.GateRequest{Build: "pr-2", Against: "main"}, regressed, "gpu/Water")
	for _, req := range []api.GateRequest{{Build: "n9", Baseline: "n99"}, {Build: "n9", Against: "mian"}, {Build: "n9", Baseline: "n9"}, {}} {
		req.Game = "keep"
		if v, err := s.Gate(t.Context(), req); err == nil {
			t.Errorf("%+v gave %s", req, v.Headline)
		}
	}
}

func TestLimits(t *testing.T) {
	s := newStudio(t)
	deck, heavy := like{Device: "deck"}, game{Add: added{"gpu/Water": 14}, Only: "crypt"}
	s.play(0, 4, 2, game{}, deck)
	s.play(4, 5, 2, heavy, deck)
	if v := s.gate(build(4), regressed, "in crypt"); len(v.Regressions) != 1 || len(v.Regressions[0].Breaks) != 1 || v.Series[0].Deck != "fail" {
		t.Errorf("verdict = %+v", v)
	}
	s.expect(s.findings("open n4")[0].ID)
	if r := s.gate(build(4), regressed, "the Deck verdict").Regressions[0]; r.Zone != "crypt" || r.Kind != api.ShiftDeck {
		t.Errorf("regression = %+v", r)
	}
	s.opts.Config.Deck = "report"
	s.gate(build(4), pass)

	s.opts.Rules = &rules.Config{Settings: rules.Settings{Budgets: []rules.Budget{{Stat: "gpu/shadow*", Max: new(4.5)}}}}
	s.gate(build(0), regressed, "the budget on gpu/ShadowDepths")
	s.opts.Rules.Budgets[0].Max = new(5.5)
	s.play(3, 4, 1, game{Slower: 0.2}, deck)
	s.gate(build(3), pass)
}

func TestCompareStoredRuns(t *testing.T) {
	s := newStudio(t)
	one := s.play(0, 8, 3, game{}, like{Config: "low"})
	other := s.play(7, 8, 3, game{Add: added{"gpu/Water": 2}}, like{Config: "high"})
	s.save()
	compare := func(a, b, want string, words ...string) api.Verdict {
		t.Helper()
		v, err := s.Compare(t.Context(), api.CompareRequest{A: a, B: b})
		s.check(err)
		s.wantVerdict(v, want, words...)
		return v
	}
	compare("n5", "n6", pass)
	compare("n7", "n6", inconclusive, "high", "no finished run")
	v := compare("build=n7,config=low", "build=n7, config=high", regressed, "gpu/Water")
	if got := v.Series[0]; fmt.Sprint(got.Differences) != "[{run config low high}]" || got.Zones[0].Causes[0].Name != "gpu/Water" || len(got.After.Histogram) == 0 {
		t.Errorf("series = %+v", got)
	}
	if v := compare(one, other, inconclusive); v.MoreRuns != 2 || !v.Regressions[0].Unconfirmed || v.Regressions[0].Causes[0].Name != "gpu/Water" {
		t.Errorf("one run against another gave %+v", v)
	}
	if v := compare("config=high", "build=n7,config=low", pass); len(v.Improvements) != 1 {
		t.Errorf("improvements = %+v", v.Improvements)
	}
	for name, want := range map[string]string{"n99": "no run, build", "colour=red": "KEY is one of", "": "name both sides"} {
		if _, err := s.Compare(t.Context(), api.CompareRequest{A: name, B: "n1"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", name, err, want)
		}
	}
}

func TestTrends(t *testing.T) {
	s := newStudio(t)
	s.play(0, 8, 2, game{}, like{})
	s.play(8, 12, 2, shadows, like{})
	s.play(0, 2, 2, game{}, like{Device: "deck"})
	s.save()
	trends, err := s.Trends(t.Context(), api.TrendRequest{Metric: "gpu/shadowdepths", Zone: "crypt", Limit: 6, From: epoch.AddDate(0, 0, 3)})
	s.check(err)
	if len(trends) != 1 || len(trends[0].Points) != 6 || len(trends[0].Changes) != 1 || trends[0].Changes[0].Build != "n8" || len(trends[0].Points[0].Runs) != 2 {
		t.Errorf("trends = %+v", trends)
	}
	trends, err = s.Trends(t.Context(), api.TrendRequest{Device: []string{"pc"}, To: epoch.AddDate(0, 0, 4)})
	s.check(err)
	if len(trends) != 1 || len(trends[0].Points) != 5 || trends[0].BudgetMS < 33 {
		t.Errorf("trends = %+v", trends)
	}
}
