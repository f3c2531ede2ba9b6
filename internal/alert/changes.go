package alert

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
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
	reasonGrouped   = "grouped"
)

// changes returns, by key, the alerts whose change has not been announced. It
// also moves those that go on firing to their newest evidence, which is not announced.
func (s *snapshot) changes(firing map[string]api.Alert) map[string]api.Alert {
	changes, announcedFor := map[string]api.Alert{}, map[*fault]api.Alert{}
	// The worst comes first, and goes on where several turn out to be one fault.
	for _, alert := range inOrder(firing) {
		f := s.faults[s.faultID(alert.Key, alert.Problem)]
		_, taken := announcedFor[f]
		if f != nil && !taken && (s.alerted[alert.Key] || s.whyMuted(alert) == "") {
			announcedFor[f] = alert
			continue
		}
		alert.Status, alert.Reason, alert.Was, alert.Ended = api.AlertResolved, s.whyResolved(alert, f), "", s.now
		changes[alert.Key] = alert
	}
	for _, f := range s.faults {
		announced, isFiring := announcedFor[f]
		alert := s.alertFor(f, announced)
		switch {
		case !isFiring && f.isNew:
			changes[alert.Key] = alert
		case isFiring && f.isNew && model.SeverityRank(alert.Severity) > model.SeverityRank(announced.Severity):
			alert.Reason, alert.Was, alert.Started = reasonWorse, announced.Severity, announced.Started
			changes[alert.Key] = alert
		case isFiring:
			alert.Reason, alert.Severity, alert.Started = announced.Reason, announced.Severity, announced.Started
			firing[alert.Key] = alert
		}
	}
	return changes
}

// whyMuted says which decision of somebody's stops an alert, if one does.
func (s *snapshot) whyMuted(alert api.Alert) string {
	return cmp.Or(s.muted[alert.Key], muteReason(alert.Key, s.problems.Part(alert.Problem, "")))
}

func muteReason(key string, problem model.Problem) string {
	switch {
	case key == problem.ID && problem.Status == api.TriageExpected || slices.Contains(problem.ExpectedFindings, key):
		return api.TriageExpected
	case problem.Status == api.TriageFixed:
		return api.TriageFixed
	case !problem.SilencedUntil.IsZero():
		return reasonSilenced
	}
	return ""
}

// whyResolved is given the alert's fault, if that is still going on.
func (s *snapshot) whyResolved(alert api.Alert, f *fault) string {
	switch muted := s.whyMuted(alert); {
	case muted != "":
		return muted
	case f != nil || s.alerted[alert.Key]:
		return reasonGrouped
	case s.findings[alert.Finding].State == analysis.StateWithdrawn:
		return reasonWithdrawn
	case alert.Key != alert.Problem:
		return reasonRecovered
	}
	return reasonQuiet
}

// alertFor describes a fault. One that has been announced keeps its key and zone, by which receivers know it.
func (s *snapshot) alertFor(f *fault, announced api.Alert) api.Alert {
	const mostZones = 20
	evidence, reason := s.findings[f.lead.Finding], reasonNew
	if f.Reopened {
		reason = reasonReopened
	}
	alert := api.Alert{
		Key: f.lead.Key, Status: api.AlertFiring, Reason: reason, Severity: f.Severity,
		Problem: f.ID, Game: evidence.Game, Rule: evidence.Rule, Subject: evidence.Subject, Device: evidence.Device, Zone: evidence.Zone,
		Owner: f.Owner, Runs: len(f.runs), Symptoms: f.SymptomRules(),
		Finding: evidence.ID, Run: evidence.Run, Build: evidence.Build,
		Title: evidence.Title, Detail: evidence.Detail, Advice: evidence.Advice, Causes: evidence.Causes,
		URL: s.findingsURL + evidence.ID, Started: s.now,
	}
	zones := f.Zones()
	alert.Zones = zones[:min(len(zones), mostZones)]
	if announced.Key != "" {
		alert.Key, alert.Problem, alert.Zone = announced.Key, announced.Problem, announced.Zone
	}
	return alert
}
