package alert

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/triage"
)

// snapshot is what the store says at one moment, as one route sees it.
type snapshot struct {
	now      time.Time
	problems *triage.Index
	findings map[string]model.Finding
	// faults holds what should be firing, by faultID.
	faults map[string]*fault
	// alerted holds the keys of the problems in those faults, and muted why other active ones are left out.
	alerted map[string]bool
	muted   map[string]string
	// findingsURL, with a finding's id, is its page.
	findingsURL string
}

// fault is the active zones and symptoms that one alert stands for.
type fault struct {
	// Problem is the worst zone of the cause, with the severity of the whole, and lead its evidence.
	model.Problem
	lead store.Active
	runs map[string]bool
	// isNew says that nobody has picked up some part of it.
	isNew bool
}

func (r *routeSender) observe(ctx context.Context, now time.Time) (*snapshot, error) {
	active, err := r.Store.ActiveProblems(ctx, store.ActiveQuery{
		Game: r.route.Game, Device: r.route.Device, Kind: r.route.Kind, Rule: r.route.Rule,
		Severity: model.Severities()[model.SeverityRank(r.route.Severity):], Since: r.state.CaughtUp.Add(-r.Config.ResolveAfter),
	})
	if err != nil {
		return nil, err
	}
	s := &snapshot{
		now: now, findingsURL: r.findingsURL() + "/", findings: map[string]model.Finding{},
		faults: map[string]*fault{}, alerted: map[string]bool{}, muted: map[string]string{},
	}
	var problemIDs, findingIDs []string
	for _, a := range active {
		problemIDs, findingIDs = append(problemIDs, a.Problem), append(findingIDs, a.Finding, a.CauseFinding)
	}
	for _, alert := range r.state.Firing {
		problemIDs, findingIDs = append(problemIDs, alert.Problem), append(findingIDs, alert.Finding)
	}
	if len(problemIDs) == 0 {
		return s, nil
	}
	if s.problems, err = r.Triage.Load(ctx, model.ProblemFilter{ID: problemIDs}); err != nil {
		return nil, err
	}
	s.group(active, r.route.Rule)
	findings, err := r.Store.Findings(ctx, model.FindingFilter{
		ID: findingIDs, State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn},
	})
	for _, f := range findings {
		s.findings[f.ID] = f
	}
	return s, err
}

// faultID is the same for the zones of one fault. A regression's shift is a fault of its own.
func (s *snapshot) faultID(key, problem string) string {
	return cmp.Or(s.problems.Part(problem, "").ZoneOf, key)
}

// group gathers what is active into faults. A symptom stands by itself where the
// route's rules leave out its cause, or where the cause is muted and it is not.
func (s *snapshot) group(active []store.Active, rules []string) {
	// The first of each fault leads it: a cause before symptoms, and the worst zone before the others.
	slices.SortStableFunc(active, func(a, b store.Active) int {
		return cmp.Or(min(len(a.Cause), 1)-min(len(b.Cause), 1), model.SeverityRank(b.Severity)-model.SeverityRank(a.Severity),
			s.problems.Part(a.Problem, a.Cause).FirstSeen.Compare(s.problems.Part(b.Problem, b.Cause).FirstSeen))
	})
	for _, a := range active {
		problem, cause := s.problems.Part(a.Problem, a.Cause), s.problems.Part(a.Cause, "")
		if reason := muteReason(a.Key, problem); reason != "" {
			s.muted[a.Key] = reason
			continue
		}
		lead, leadProblem := a, problem
		isSymptom := problem.CausedBy != "" && cause.ID != "" && (len(rules) == 0 || slices.Contains(rules, cause.Rule)) && muteReason(cause.ID, cause) == ""
		if isSymptom {
			lead, leadProblem = store.Active{Key: cause.ID, Problem: cause.ID, Finding: a.CauseFinding}, cause
		}
		id := s.faultID(lead.Key, lead.Problem)
		f := s.faults[id]
		if f == nil {
			f = &fault{Problem: leadProblem, lead: lead, runs: map[string]bool{}}
			f.Severity, s.faults[id] = a.Severity, f
		}
		if isSymptom {
			f.Symptoms = append(f.Symptoms, problem)
		} else {
			f.OtherZones = append(f.OtherZones, problem)
		}
		for _, run := range a.Runs {
			f.runs[run] = true
		}
		f.Severity, f.isNew = model.WorseSeverity(f.Severity, a.Severity), f.isNew || problem.Status == api.TriageNew
		s.alerted[a.Key], s.alerted[lead.Key] = true, true
	}
}
