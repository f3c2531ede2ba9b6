package triage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/triage/triagetest"
	"github.com/telemd/telemd/telemetry"
)

func describe(p model.Problem) string {
	text := p.Rule + "@" + p.Zone + " " + p.Status
	if p.Reopened {
		text += " again"
	}
	if !p.SilencedUntil.IsZero() {
		text += " silenced"
	}
	var beneath []string
	for _, other := range p.Beneath() {
		beneath = append(beneath, describe(other))
	}
	slices.Sort(beneath)
	if beneath != nil {
		text += " [" + strings.Join(beneath, ", ") + "]"
	}
	return text
}

// wantRows checks a list, in any order.
func wantRows(t *testing.T, s *triagetest.Fixture, filter model.ProblemFilter, want ...string) []model.Problem {
	t.Helper()
	problems, err := s.Problems(t.Context(), filter)
	s.Must(err)
	var got []string
	for _, p := range problems {
		got = append(got, describe(p))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Fatalf("%+v (-want +got):\n%s", filter, diff)
	}
	return problems
}

var all = model.ProblemFilter{Grouped: true}

func TestSymptomsFollowTheirCause(t *testing.T) {
	s := triagetest.New(t)
	cause, overruns := s.Stall("b1", "crypt", "arena")
	s.Stall("b1", "crypt")
	row := wantRows(t, s, all, "hibernation-stalled@crypt new [frame-overrun@arena new, frame-overrun@crypt new]")[0]
	if row.ID != cause.Problem || row.Severity != "critical" || row.Runs != 2 || row.Symptoms[0].CausedBy != row.ID {
		t.Errorf("the row is %+v", row)
	}
	wantRows(t, s, model.ProblemFilter{}, "hibernation-stalled@crypt new", "frame-overrun@arena new", "frame-overrun@crypt new")
	wantRows(t, s, model.ProblemFilter{Grouped: true, Rule: []string{"frame-overrun"}}, "frame-overrun@arena new", "frame-overrun@crypt new")
	wantRows(t, s, model.ProblemFilter{Grouped: true, Zone: []string{"arena"}}, "frame-overrun@arena new")

	_, err := s.Triage(t.Context(), api.Triage{IDs: []string{cause.ID}, Status: api.TriageExpected, Owner: new("ai")})
	s.Must(err)
	wantRows(t, s, model.ProblemFilter{Grouped: true, Owner: []string{"ai"}}, "hibernation-stalled@crypt expected [frame-overrun@arena expected, frame-overrun@crypt expected]")
	wantStatus(t, s, overruns[1], "expected")

	// The same overrun with no such cause is nobody's yet.
	alone := s.Find(s.Play(telemetry.Run{Build: "b2"}), analysis.Finding{Rule: "frame-overrun"})
	row = wantRows(t, s, model.ProblemFilter{Grouped: true, Status: []string{"new"}}, "frame-overrun@crypt new")[0]
	if row.ID != overruns[0].Problem || row.Finding != alone.ID || row.Runs != 1 || row.Severity != "warning" || row.Owner != "" {
		t.Errorf("the overrun's own row is %+v", row)
	}
	if whole := problemOf(t, s, alone); whole.Runs != 3 || whole.FirstBuild != "b1" || whole.LastBuild != "b2" {
		t.Errorf("the whole problem is %+v", whole)
	}

	// Once it is fixed, only findings of its own reopen it.
	s.Mark(api.TriageFixed, alone.ID)
	s.Mark(api.TriageFixed, cause.ID)
	s.Stall("b3", "crypt")
	wantRows(t, s, all, "frame-overrun@crypt fixed", "hibernation-stalled@crypt new again [frame-overrun@arena new again, frame-overrun@crypt new again]")
}

func TestASymptomKeepsItsOwnDecision(t *testing.T) {
	s := triagetest.New(t)
	cause, overruns := s.Stall("b1", "crypt", "arena")
	s.Mark(api.TriageAcknowledged, overruns[0].ID)
	s.Mark(api.TriageExpected, overruns[1].ID)
	s.Mark(api.TriageFixed, cause.ID)
	wantRows(t, s, all, "hibernation-stalled@crypt fixed [frame-overrun@arena expected, frame-overrun@crypt acknowledged]")
	if row := wantRows(t, s, model.ProblemFilter{Grouped: true, Status: []string{"new", "acknowledged"}}, "frame-overrun@crypt acknowledged")[0]; !row.OwnStatus {
		t.Errorf("the symptom is %+v", row)
	}

	s.Wait(time.Second)
	s.Mark(api.TriageNew, overruns[0].ID)
	wantStatus(t, s, overruns[0], "new")
	s.Wait(time.Second)
	s.Mark(api.TriageAcknowledged, cause.ID)
	wantStatus(t, s, overruns[0], "acknowledged")
}

func TestChainsOfCauses(t *testing.T) {
	s := triagetest.New(t)
	run := s.Play(telemetry.Run{})
	var chain []model.Finding
	causedBy := ""
	for _, rule := range []string{"pool-leak", "pool-exhausted", "hitch", "frame-overrun"} {
		chain = append(chain, s.Find(run, analysis.Finding{Rule: rule, CausedBy: causedBy}))
		causedBy = chain[len(chain)-1].ID
	}
	wantRows(t, s, all, "pool-leak@crypt new [frame-overrun@crypt new, hitch@crypt new, pool-exhausted@crypt new]")
	s.Wait(time.Second)
	s.Become(chain[0], analysis.StateWithdrawn)
	wantRows(t, s, all, "pool-exhausted@crypt new [frame-overrun@crypt new, hitch@crypt new]")

	// No rule makes a circle, but one must hide nothing.
	s.Wait(time.Second)
	chain[1].CausedBy = chain[3].ID
	s.Become(chain[1], analysis.StateClosed)
	wantRows(t, s, all, "pool-exhausted@crypt new", "frame-overrun@crypt new", "hitch@crypt new")
}

func TestWhichZonesAreOneFault(t *testing.T) {
	s := triagetest.New(t)
	run := s.Play(telemetry.Run{})
	find := func(rule, subject, topCause string, zones ...string) {
		for _, zone := range zones {
			s.Find(run, analysis.Finding{Rule: rule, Subject: subject, Zone: zone, Causes: []analysis.Cause{{Name: topCause}}})
		}
	}
	find("hitch", "spawn/ms", "", "a", "b")
	find("hitch", "cpu/enemy", "", "c")
	find("hitch", "game_ms", "", "d", "e")
	find("hitch", "", "cpu/audio", "f", "g")
	find("frame-overrun", "", "gpu/Water", "a", "b")
	find("frame-overrun", "", "cpu/enemy", "c")
	find("regression", "gpu/Water", "", "a", "b")
	s.Find(s.Play(telemetry.Run{Device: "pc"}), analysis.Finding{Subject: "spawn/ms", Zone: "h"})
	problems, err := s.Problems(t.Context(), all)
	s.Must(err)
	var got []string
	for _, p := range problems {
		got = append(got, p.Rule+" "+strings.Join(slices.Sorted(slices.Values(p.Zones())), ""))
	}
	want := "frame-overrun ab, frame-overrun c, hitch ab, hitch c, hitch d, hitch e, hitch f, hitch g, hitch h, regression a, regression b"
	if diff := cmp.Diff(strings.Split(want, ", "), slices.Sorted(slices.Values(got))); diff != "" {
		t.Error(diff)
	}
}

func TestZonesAreTriagedTogetherOrApart(t *testing.T) {
	s := triagetest.New(t)
	reef, beach, cove := s.Burst("b2", "reef"), s.Burst("b1", "beach"), s.Burst("b3", "cove")
	if row := wantRows(t, s, all, "spawn-burst@reef new [spawn-burst@beach new, spawn-burst@cove new]")[0]; row.Runs != 3 || row.LastBuild != "b3" {
		t.Errorf("the row is %+v", row)
	}

	// An entry for the leading zone alone is also what earlier releases stored.
	_, err := s.Triage(t.Context(), api.Triage{IDs: []string{reef.ID}, Status: api.TriageExpected, Only: true})
	s.Must(err)
	s.Mark(api.TriageAcknowledged, beach.ID)
	wantRows(t, s, all, "spawn-burst@reef expected", "spawn-burst@beach acknowledged [spawn-burst@cove acknowledged]")
	s.Burst("b3", "dock")
	wantRows(t, s, all, "spawn-burst@reef expected", "spawn-burst@beach acknowledged [spawn-burst@cove acknowledged, spawn-burst@dock acknowledged]")

	// Testers on an old build reopen nothing, in any zone.
	s.Mark(api.TriageFixed, beach.ID)
	s.Burst("b3", "beach")
	s.Burst("b3", "pier")
	s.Burst("b4", "cove")
	wantRows(t, s, all, "spawn-burst@reef expected", "spawn-burst@cove new again",
		"spawn-burst@beach fixed [spawn-burst@dock fixed, spawn-burst@pier fixed]")

	// A cost that is accepted in some zones is still reported in the next.
	s.Mark(api.TriageExpected, beach.ID, cove.ID)
	s.Burst("b4", "wreck")
	wantRows(t, s, model.ProblemFilter{Grouped: true, Status: []string{"new"}}, "spawn-burst@wreck new")
}

func TestSilencesOnAFault(t *testing.T) {
	s := triagetest.New(t)
	silence := func(r api.SilenceRequest) {
		t.Helper()
		s.Wait(2 * time.Hour)
		r.For = "1h"
		_, err := s.Silence(t.Context(), r)
		s.Must(err)
	}
	bursts, stalls := model.ProblemFilter{Grouped: true, Rule: []string{"spawn-burst"}}, model.ProblemFilter{Grouped: true, Rule: []string{"hibernation-stalled"}}
	reef := s.Burst("b1", "reef")
	s.Burst("b1", "beach")
	silence(api.SilenceRequest{SilenceMatch: model.SilenceMatch{Problem: reef.ID}, Only: true})
	wantRows(t, s, bursts, "spawn-burst@beach new [spawn-burst@reef new silenced]")
	silence(api.SilenceRequest{SilenceMatch: model.SilenceMatch{Problem: reef.ID}})
	s.Burst("b1", "cove")
	wantRows(t, s, bursts, "spawn-burst@reef new silenced [spawn-burst@beach new silenced, spawn-burst@cove new silenced]")

	cause, overruns := s.Stall("b1", "crypt", "arena")
	silence(api.SilenceRequest{SilenceMatch: model.SilenceMatch{Problem: overruns[1].ID}})
	wantRows(t, s, stalls, "hibernation-stalled@crypt new [frame-overrun@arena new silenced, frame-overrun@crypt new]")
	silence(api.SilenceRequest{SilenceMatch: model.SilenceMatch{Problem: cause.ID}})
	wantRows(t, s, stalls, "hibernation-stalled@crypt new silenced [frame-overrun@arena new silenced, frame-overrun@crypt new silenced]")
}

func TestAClockThatRunsAheadReopensNothing(t *testing.T) {
	s := triagetest.New(t)
	f := s.Find(s.Play(telemetry.Run{Started: s.Now.AddDate(1, 0, 0)}), analysis.Finding{})
	s.Wait(time.Minute)
	s.Mark(api.TriageFixed, f.ID)
	wantStatus(t, s, f, "fixed")
}
