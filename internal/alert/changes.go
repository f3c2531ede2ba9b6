package alert

import (
	"context"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/store"
)

// Why an alert fires, and why it is resolved. The statuses fixed and expected are reasons too.
const (
	reasonNew      = "new"
	reasonReopened = "reopened"
	reasonWorse    = "worse"
	reasonTest     = "test"

	reasonQuiet     = "quiet"
	reasonWithdrawn = "withdrawn"
	reasonRecovered = "recovered"
	reasonSilenced  = "silenced"
)

// snapshot is what the store says at one moment.
type snapshot struct {
	now      time.Time
	troubles map[string]store.Trouble
	problems map[string]api.Problem
	findings map[string]api.Finding
	// findingsURL, with a finding's id, is its page.
	findingsURL string
}

func (r *routeSender) observe(ctx context.Context, now time.Time) (*snapshot, error) {
	troubles, err := r.Store.Troubles(ctx, store.TroubleQuery{
		Game: r.route.Game, Device: r.route.Device, Kind: r.route.Kind, Rule: r.route.Rule,
		Severity: severities[rank(r.route.Severity):], Since: r.state.CaughtUp.Add(-r.Config.ResolveAfter),
	})
	if err != nil {
		return nil, err
	}
	s := &snapshot{
		now: now, findingsURL: r.findingsURL() + "/",
		troubles: map[string]store.Trouble{}, problems: map[string]api.Problem{}, findings: map[string]api.Finding{},
	}
	var problemIDs, findingIDs []string
	for _, t := range troubles {
		s.troubles[t.Key] = t
		problemIDs, findingIDs = append(problemIDs, t.Problem), append(findingIDs, t.Finding)
	}
	for _, alert := range r.state.Firing {
		problemIDs, findingIDs = append(problemIDs, alert.Problem), append(findingIDs, alert.Finding)
	}
	if len(problemIDs) == 0 {
		return s, nil
	}
	problems, err := r.Triage.Problems(ctx, api.ProblemFilter{ID: problemIDs})
	if err != nil {
		return nil, err
	}
	for _, p := range problems {
		s.problems[p.ID] = p
	}
	findings, err := r.Store.Findings(ctx, api.FindingFilter{
		ID: findingIDs, State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn},
	})
	for _, f := range findings {
		s.findings[f.ID] = f
	}
	return s, err
}

// changes returns, by key, the alerts whose news has not been announced. It
// also moves those that go on firing to their newest evidence, which is no news.
func (s *snapshot) changes(firing map[string]api.Alert) map[string]api.Alert {
	changes := map[string]api.Alert{}
	for key, alert := range firing {
		if reason := s.whyResolved(alert); reason != "" {
			alert.Status, alert.Reason, alert.Was, alert.Ended = api.AlertResolved, reason, "", s.now
			changes[key] = alert
		}
	}
	for key, trouble := range s.troubles {
		alert, problem := s.alertFor(trouble), s.problems[trouble.Problem]
		// Only what nobody has picked up is news.
		unattended := problem.Status == api.TriageNew && s.whyResolved(alert) == ""
		announced, isFiring := firing[key]
		switch {
		case !isFiring && unattended:
			changes[key] = alert
		case isFiring && unattended && rank(alert.Severity) > rank(announced.Severity):
			alert.Reason, alert.Was, alert.Started = reasonWorse, announced.Severity, announced.Started
			changes[key] = alert
		case isFiring:
			alert.Reason, alert.Severity, alert.Started = announced.Reason, announced.Severity, announced.Started
			firing[key] = alert
		}
	}
	return changes
}

// whyResolved is empty while the alert should fire.
func (s *snapshot) whyResolved(alert api.Alert) string {
	problem := s.problems[alert.Problem]
	_, troubled := s.troubles[alert.Key]
	shift := alert.Key != alert.Problem
	switch {
	case !shift && problem.Status == api.TriageExpected || slices.Contains(problem.ExpectedFindings, alert.Key):
		return api.TriageExpected
	case problem.Status == api.TriageFixed:
		return api.TriageFixed
	case !problem.SilencedUntil.IsZero():
		return reasonSilenced
	case troubled:
		return ""
	case s.findings[alert.Finding].State == analysis.StateWithdrawn:
		return reasonWithdrawn
	case shift:
		return reasonRecovered
	}
	return reasonQuiet
}

func (s *snapshot) alertFor(t store.Trouble) api.Alert {
	f, problem, reason := s.findings[t.Finding], s.problems[t.Problem], reasonNew
	if problem.Reopened {
		reason = reasonReopened
	}
	return api.Alert{
		Key: t.Key, Status: api.AlertFiring, Reason: reason, Severity: t.Severity,
		Problem: t.Problem, Game: f.Game, Rule: f.Rule, Subject: f.Subject, Device: f.Device, Zone: f.Zone,
		Owner: problem.Owner, Runs: int(t.Runs),
		Finding: f.ID, Run: f.Run, Build: f.Build, Title: f.Title, Detail: f.Detail, Advice: f.Advice, Causes: f.Causes,
		URL: s.findingsURL + f.ID, Started: s.now,
	}
}
