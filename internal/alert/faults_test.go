package alert

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func (s *fixture) silence(match model.SilenceMatch) {
	s.t.Helper()
	_, err := s.Silence(s.t.Context(), api.SilenceRequest{SilenceMatch: match, For: "1d"})
	s.Must(err)
}

func TestACauseAlertsOnceWithItsSymptoms(t *testing.T) {
	// The cause is only a warning, but its symptoms are critical.
	s := newFixture(t, Route{Type: typeWebhook, Severity: "critical"})
	s.silence(model.SilenceMatch{Zone: "stairs"})
	cause, _ := s.Stall("b1", "arena", "stairs")
	a := s.wantMessages("hibernation-stalled firing new").Alerts[0]
	if a.Key != cause.Problem || a.Finding != cause.ID || a.Severity != "critical" {
		t.Errorf("the alert is %+v", a)
	}
	if line := contextLine(a); !strings.HasSuffix(line, "causes frame-overrun · crypt, arena") {
		t.Errorf("chat says %q", line)
	}
	s.Stall("b1", "forest")
	s.wantMessages()

	s.Mark(api.TriageFixed, cause.ID)
	s.wantMessages("hibernation-stalled resolved fixed")
	s.Find(s.Play(telemetry.Run{Build: "b2"}), analysis.Finding{Rule: "frame-overrun", Zone: "arena", Severity: analysis.SeverityCritical})
	s.wantMessages("frame-overrun firing new")
}

func TestZonesShareOneAlert(t *testing.T) {
	s := newFixture(t, Route{Type: typeWebhook})
	reef := s.Burst("b1", "reef")
	s.Burst("b1", "beach")
	if a := s.wantMessages("spawn-burst firing new").Alerts[0]; a.Runs != 2 || !slices.Equal(a.Zones, []string{"reef", "beach"}) {
		t.Errorf("the alert is %+v", a)
	}

	// It keeps its key and zone while other zones go on, or get worse.
	s.after(50 * time.Minute)
	s.Burst("b1", "cove")
	s.after(20 * time.Minute)
	s.wantMessages()
	worse := s.Find(s.Play(telemetry.Run{}), analysis.Finding{Rule: "spawn-burst", Subject: "spawn", Zone: "dock", Severity: analysis.SeverityCritical})
	if a := s.wantMessages("spawn-burst firing worse").Alerts[0]; a.Key != reef.Problem || a.Zone != "reef" || a.Finding != worse.ID {
		t.Errorf("the alert is %+v", a)
	}

	// A silence on one zone does not cover the others.
	s.silence(model.SilenceMatch{Zone: "reef"})
	s.wantMessages("spawn-burst firing new; spawn-burst resolved silenced")
	s.Mark(api.TriageExpected, worse.ID)
	s.wantMessages("spawn-burst resolved expected")
}

func TestAlertsThatTurnOutToBeOneFault(t *testing.T) {
	s := newFixture(t, Route{Type: typeWebhook})
	run := s.Play(telemetry.Run{})
	overrun := s.Find(run, analysis.Finding{Rule: "frame-overrun", State: analysis.StateOpen})
	s.wantMessages("frame-overrun firing new")
	overrun.CausedBy = s.Find(run, analysis.Finding{Rule: "profile-mismatch"}).ID
	s.Become(overrun, analysis.StateClosed)
	s.wantMessages("profile-mismatch firing new; frame-overrun resolved grouped")

	// An earlier release announced each zone.
	for _, zone := range []string{"reef", "beach"} {
		f := s.Burst("b1", zone)
		s.sender.state.Firing[f.Problem] = api.Alert{Key: f.Problem, Problem: f.Problem, Finding: f.ID, Rule: f.Rule, Severity: f.Severity}
	}
	s.wantMessages("spawn-burst resolved grouped")
	s.wantMessages()
}

func TestACauseThatIsElsewhereAnExpectedSymptomAlertsOnce(t *testing.T) {
	s := newFixture(t, Route{Type: typeWebhook, Severity: "critical"})
	run := s.Play(telemetry.Run{})
	accepted := s.Find(run, analysis.Finding{Rule: "wake-storm"})
	s.Find(run, analysis.Finding{Rule: "hitch", Severity: analysis.SeverityCritical, CausedBy: accepted.ID})
	s.Mark(api.TriageExpected, accepted.ID)
	run = s.Play(telemetry.Run{})
	hitch := s.Find(run, analysis.Finding{Rule: "hitch"})
	s.Find(run, analysis.Finding{Rule: "frame-overrun", Severity: analysis.SeverityCritical, CausedBy: hitch.ID})
	s.wantMessages("hitch firing new")
	s.wantMessages()
}
