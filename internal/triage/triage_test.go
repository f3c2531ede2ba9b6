package triage_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/triage/triagetest"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func problemOf(t *testing.T, s *triagetest.Fixture, f model.Finding) model.Problem {
	t.Helper()
	detail, err := s.Problem(t.Context(), f.Problem)
	s.Must(err)
	return detail.Problem
}

func wantStatus(t *testing.T, s *triagetest.Fixture, f model.Finding, want string) {
	t.Helper()
	p := problemOf(t, s, f)
	got := p.Status
	if p.Reopened {
		got += ", reopened"
	}
	if got != want {
		t.Errorf("the problem is %s, want %s", got, want)
	}
}

func wantRefusal(t *testing.T, err error, status int, text string) {
	t.Helper()
	if refusal, refused := api.AsError(err); !refused || refusal.Status != status || !strings.Contains(refusal.Message, text) {
		t.Errorf("got %v, want %d with %q", err, status, text)
	}
}

func TestProblemsGroupFindingsOverRuns(t *testing.T) {
	s := triagetest.New(t)
	first := s.Hitch("b2")
	// An older build that is played later still comes first.
	old := s.Play(telemetry.Run{Build: "b1", BuildTime: s.Now.Add(-time.Hour)})
	s.Find(old, analysis.Finding{Severity: analysis.SeverityCritical})
	newest := s.Find(old, analysis.Finding{FirstFrame: 90, StartMS: 3000, EndMS: 4000, State: analysis.StateOpen, Title: "the newest"})
	s.Become(s.Hitch("b3"), analysis.StateWithdrawn)
	other := s.Find(s.Play(telemetry.Run{Build: "b2", Device: "pc"}), analysis.Finding{})

	want := model.Problem{
		ID: first.Problem, Game: "keep", Rule: "hitch", Device: "deck", Zone: "crypt", Finding: newest.ID, Title: "the newest",
		Severity: "critical", Findings: 3, Open: 1, Runs: 2, FirstBuild: "b1", LastBuild: "b2",
		FirstSeen: first.Time, LastSeen: newest.EndTime, Status: "new", ExpectedFindings: []string{},
	}
	if diff := cmp.Diff(want, problemOf(t, s, first)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	s.Mark(api.TriageAcknowledged, other.ID)
	lists := func(f model.ProblemFilter, want ...string) {
		t.Helper()
		problems, err := s.Problems(t.Context(), f)
		if err != nil || !slices.EqualFunc(problems, want, func(p model.Problem, id string) bool { return p.ID == id }) {
			t.Errorf("%+v lists %v (%v), want %v", f, problems, err, want)
		}
	}
	lists(model.ProblemFilter{}, first.Problem, other.Problem)
	lists(model.ProblemFilter{Limit: 1}, first.Problem)
	lists(model.ProblemFilter{Offset: 1}, other.Problem)
	lists(model.ProblemFilter{Offset: 9})
	lists(model.ProblemFilter{Status: []string{"acknowledged"}}, other.Problem)
	lists(model.ProblemFilter{Severity: []string{"critical"}}, first.Problem)
	lists(model.ProblemFilter{Build: []string{"b1"}}, first.Problem)
	lists(model.ProblemFilter{Build: []string{"b3"}})
	lists(model.ProblemFilter{Zone: []string{`'); DROP TABLE triage_rows; -- $1 ? {x}`}})
}

func TestTheLogOnlyGrows(t *testing.T) {
	s := triagetest.New(t)
	crypt := s.Hitch("b1")
	stairs := s.Find(s.Play(telemetry.Run{}), analysis.Finding{Zone: "stairs"})
	say := func(change api.Triage) []model.Problem {
		t.Helper()
		problems, err := s.Triage(t.Context(), change)
		s.Must(err)
		return problems
	}
	both := say(api.Triage{IDs: []string{crypt.ID, crypt.Problem, stairs.Problem}, Status: "acknowledged", Owner: new("ai team"), Note: "it's the pool?", By: "qa"})
	if len(both) != 2 || both[0].Owner != "ai team" || both[1].Status != "acknowledged" {
		t.Errorf("bulk triage gave %+v", both)
	}
	s.Wait(-time.Minute) // as on a daemon whose clock is behind
	say(api.Triage{IDs: []string{crypt.ID}, Status: "expected"})
	p := say(api.Triage{IDs: []string{crypt.ID}, Owner: new("")})[0]
	detail, err := s.Problem(t.Context(), crypt.ID)
	if err != nil || len(detail.Log) != 3 || detail.Log[0].By != "qa" || p.Status != "expected" || p.Owner != "" || p.Note != "it's the pool?" {
		t.Errorf("got %+v (%v)", detail, err)
	}
	if expected, err := s.Store.Expected(t.Context()); err != nil || !expected.Covers(crypt.Finding) || expected.Covers(stairs.Finding) {
		t.Errorf("expected: %+v (%v)", expected, err)
	}

	refused := func(change api.Triage, status int, text string) {
		t.Helper()
		_, err := s.Triage(t.Context(), change)
		wantRefusal(t, err, status, text)
	}
	ids := []string{stairs.ID}
	refused(api.Triage{Status: "fixed"}, http.StatusBadRequest, "ids of problems")
	refused(api.Triage{IDs: ids}, http.StatusBadRequest, "nothing to record")
	refused(api.Triage{IDs: ids, Status: "done"}, http.StatusBadRequest, "use one of new, acknowledged")
	refused(api.Triage{IDs: ids, Status: "new", FixedIn: "b2"}, http.StatusBadRequest, "only with the status fixed")
	refused(api.Triage{IDs: ids, Note: strings.Repeat("x", 5000)}, http.StatusBadRequest, "at most 4096")
	refused(api.Triage{IDs: append(ids, "f-typo"), Status: "fixed"}, http.StatusNotFound, "f-typo")
	wantStatus(t, s, stairs, "acknowledged")
}

func TestFixedReopensOnALaterBuild(t *testing.T) {
	s := triagetest.New(t)
	s.Play(telemetry.Run{Build: "b1"})
	f := s.Hitch("b2")
	s.Mark(api.TriageFixed, f.Problem)
	s.Hitch("b2")
	s.Hitch("b1")
	s.Play(telemetry.Run{Build: "b3"})
	wantStatus(t, s, f, "fixed")

	again := s.Hitch("b3")
	wantStatus(t, s, f, "new, reopened")
	s.Become(again, analysis.StateWithdrawn)
	wantStatus(t, s, f, "fixed")

	_, err := s.Triage(t.Context(), api.Triage{IDs: []string{f.ID}, Status: api.TriageFixed, FixedIn: "b5"})
	s.Must(err)
	s.Hitch("b3")
	wantStatus(t, s, f, "fixed")
	s.Play(telemetry.Run{Build: "b4"})
	s.Play(telemetry.Run{Build: "b5"})
	s.Hitch("b4")
	wantStatus(t, s, f, "fixed")
	s.Hitch("b5")
	wantStatus(t, s, f, "new, reopened")
	s.Mark(api.TriageAcknowledged, f.Problem)
	wantStatus(t, s, f, "acknowledged")

	unnamed := s.Find(s.Play(telemetry.Run{Game: "other"}), analysis.Finding{})
	s.Mark(api.TriageFixed, unnamed.Problem)
	wantStatus(t, s, unnamed, "fixed")
	s.Find(s.Play(telemetry.Run{Game: "other"}), analysis.Finding{})
	wantStatus(t, s, unnamed, "new, reopened")
}

func TestExpectedCoversOneShift(t *testing.T) {
	s := triagetest.New(t)
	wantCovered := func(want string, shifts ...model.Finding) {
		t.Helper()
		expected, err := s.Store.Expected(t.Context())
		s.Must(err)
		var got []bool
		for _, shift := range shifts {
			got = append(got, expected.Covers(shift.Finding))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("covered: %v, want %s", got, want)
		}
	}
	first := s.Regress("n1")
	wantCovered("[false]", first)
	s.Mark(api.TriageExpected, first.Problem)
	wantStatus(t, s, first, "expected")

	second := s.Regress("n2")
	wantStatus(t, s, first, "new")
	s.Mark(api.TriageAcknowledged, first.Problem)
	wantCovered("[true false]", first, second)
	s.Mark(api.TriageExpected, second.ID)
	wantStatus(t, s, first, "expected")
	s.Mark(api.TriageNew, first.ID)
	wantCovered("[false true]", first, second)
	s.Mark(api.TriageNew, first.Problem)
	wantCovered("[false false]", first, second)
}

func TestFixedRegression(t *testing.T) {
	s := triagetest.New(t)
	shift := s.Regress("n1")
	s.Mark(api.TriageFixed, shift.Problem)
	s.Play(telemetry.Run{Build: "n2", Kind: "nightly", Device: "pc"})
	wantStatus(t, s, shift, "fixed")
	s.Play(telemetry.Run{Build: "n2", Kind: "nightly"})
	wantStatus(t, s, shift, "new, reopened")

	// The improvement that ends it shares its problem, and is not the trouble again.
	s.Become(shift, analysis.StateClosed)
	s.Find(s.Play(telemetry.Run{Build: "n3", Kind: "nightly"}), analysis.Finding{Rule: "regression", Subject: shift.Subject, Severity: "info"})
	wantStatus(t, s, shift, "fixed")
	s.Regress("n4")
	wantStatus(t, s, shift, "new, reopened")
}

func TestSilences(t *testing.T) {
	s := triagetest.New(t)
	f := s.Hitch("b1")
	silence := func(match model.SilenceMatch, length string) model.Silence {
		t.Helper()
		made, err := s.Silence(t.Context(), api.SilenceRequest{SilenceMatch: match, For: length})
		s.Must(err)
		return made
	}
	wantUntil := func(want time.Time) {
		t.Helper()
		if got := problemOf(t, s, f).SilencedUntil; !got.Equal(want) {
			t.Errorf("silenced until %v, want %v", got, want)
		}
	}
	silence(model.SilenceMatch{Game: "keep", Device: "pc"}, "2w")
	wantUntil(time.Time{})
	short, long := silence(model.SilenceMatch{Problem: f.ID}, "90m"), silence(model.SilenceMatch{Zone: "Crypt"}, "1.5d")
	wantUntil(s.Now.Add(36 * time.Hour))
	_, err := s.Expire(t.Context(), long.ID)
	s.Must(err)
	wantUntil(short.Until)
	s.Wait(90 * time.Minute)
	wantUntil(time.Time{})
	active, _ := s.Silences(t.Context(), api.SilenceFilter{})
	all, _ := s.Silences(t.Context(), api.SilenceFilter{Expired: true})
	if len(active) != 1 || len(all) != 3 {
		t.Errorf("%d silences are active of %d, want 1 of 3", len(active), len(all))
	}

	keep := model.SilenceMatch{Game: "keep"}
	for text, request := range map[string]api.SilenceRequest{
		"what to silence": {For: "1h"},
		"how long":        {SilenceMatch: keep},
		"either":          {SilenceMatch: keep, For: "1h", Until: "1h"},
		"not a length":    {SilenceMatch: keep, For: "3"},
		"in the future":   {SilenceMatch: keep, Until: s.Now.Format(time.RFC3339)},
		"within a year":   {SilenceMatch: keep, For: "9999w"},
	} {
		_, err := s.Silence(t.Context(), request)
		wantRefusal(t, err, http.StatusBadRequest, text)
	}
	_, err = s.Expire(t.Context(), "s-typo")
	wantRefusal(t, err, http.StatusNotFound, "no silence")
}

func TestServersFindingLinksToItsClients(t *testing.T) {
	s := triagetest.New(t)
	server := s.Play(telemetry.Run{Role: "server", Match: "friday"})
	join := func(match string, late time.Duration, frameMS ...float32) telemetry.Run {
		run := s.Play(telemetry.Run{Match: match, Started: server.Started.Add(late)})
		batch := &telemetry.Batch{Run: run, Zone: "arena", FrameMS: frameMS}
		s.Must(s.Store.NewBatchWriter().Write(t.Context(), []store.Arrival{{Batch: batch, RunArrived: s.Now}}))
		return run
	}
	calm := join("friday", 8*time.Second, 400, 400, 400, 450, 400)
	struck := join("friday", 0, 5000, 4000, 900, 800, 4000, 9000)
	join("friday", 30*time.Second, 10)
	join("monday", 0, 20_000)
	spike := s.Find(server, analysis.Finding{Rule: "wake-storm", StartMS: 10_100, EndMS: 10_500})
	symptom := s.Find(struck, analysis.Finding{StartMS: 10_700, EndMS: 14_700})
	s.Find(struck, analysis.Finding{FirstFrame: 5, StartMS: 14_700, EndMS: 23_700})

	clients, err := s.Clients(t.Context(), spike.ID)
	s.Must(err)
	var got []string
	for _, c := range clients {
		got = append(got, fmt.Sprintln(c.Run, c.Frame, c.FrameMS, c.Zone, len(c.Findings)))
	}
	if want := []string{struck.ID + " 4 4000 arena 1\n", calm.ID + " 3 450 arena 0\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if clients, err := s.Clients(t.Context(), symptom.ID); err != nil || clients == nil || len(clients) != 0 {
		t.Errorf("a client's finding has clients %v (%v)", clients, err)
	}
	_, err = s.Clients(t.Context(), "f-typo")
	wantRefusal(t, err, http.StatusNotFound, "no finding")
}

func TestAClientsLoadingFramesAreNotItsWorst(t *testing.T) {
	s := triagetest.New(t)
	server := s.Play(telemetry.Run{Role: "server", Match: "friday"})
	join := func(events ...telemetry.Event) {
		run := s.Play(telemetry.Run{Match: "friday", Started: server.Started})
		batch := &telemetry.Batch{Run: run, Phase: telemetry.PhaseLoading, FrameMS: []float32{900, 20, 30}, Events: events}
		s.Must(s.Store.NewBatchWriter().Write(t.Context(), []store.Arrival{{Batch: batch, RunArrived: s.Now}}))
	}
	join()
	join(telemetry.Event{Frame: 1, Kind: telemetry.EventPhase, Name: telemetry.PhasePlay})
	clients, err := s.Clients(t.Context(), s.Find(server, analysis.Finding{StartMS: 500, EndMS: 600}).ID)
	s.Must(err)
	var got []string
	for _, c := range clients {
		got = append(got, fmt.Sprint(c.Phase, c.FrameMS))
	}
	if want := []string{"play30", "loading900"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
