package triage

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const maxIDsAtOnce = 10_000

// Triage adds an entry to the log of each problem named and of the zones beneath it,
// and returns those named as they now stand. If any id is unknown, nothing changes.
// Nothing is written for symptoms, so one that comes back without its cause is new.
func (s *Service) Triage(ctx context.Context, t api.Triage) ([]model.Problem, error) {
	if err := checkTriage(t); err != nil {
		return nil, err
	}
	x, problemOf, err := s.resolve(ctx, t.IDs)
	if err != nil {
		return nil, err
	}
	var entries []model.TriageEntry
	var problemIDs []string
	indexes, now := map[string]int{}, s.now()
	for _, id := range t.IDs {
		problem := problemOf[id]
		problemIDs = append(problemIDs, problem)
		targets := x.parts[problem]
		if !t.Only {
			targets = slices.Concat(targets, x.zonesLedBy(problem))
		}
		lastBuild := combine(targets).LastBuild
		for _, p := range targets {
			if _, seen := indexes[p.ID]; !seen {
				indexes[p.ID] = len(entries)
				entries = append(entries, model.TriageEntry{
					Time: p.nextTime(now), Problem: p.ID, Status: t.Status, Owner: t.Owner, Note: t.Note,
					FixedIn: t.FixedIn, LastBuild: lastBuild, By: t.By,
				})
			}
		}
		entry := &entries[indexes[problem]]
		entry.Shifts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(entry.Shifts, targets[0].shiftsFor(id, t.Status)))))
	}
	if err := s.store.AppendTriage(ctx, entries); err != nil {
		return nil, err
	}
	return s.Problems(ctx, model.ProblemFilter{ID: problemIDs})
}

// nextTime keeps a log in order even when daemons' clocks disagree.
func (p *part) nextTime(now time.Time) time.Time {
	if n := len(p.log); n > 0 && now.Sub(p.log[n-1].Time) < time.Microsecond {
		return p.log[n-1].Time.Add(time.Microsecond)
	}
	return now
}

// shiftsFor picks the regressions that a status given to id applies to.
func (p *part) shiftsFor(id, status string) []string {
	switch {
	case status == "" || p.Rule != model.RuleRegression:
		return nil
	case id != p.ID:
		return []string{id}
	case status == api.TriageNew && len(p.Shifts) > 0:
		return p.Shifts
	}
	// Picking up a second shift must not take back that the first was expected.
	current := currentShifts(p.ProblemRecord)
	undecided := slices.DeleteFunc(slices.Clone(current), func(shift string) bool { return slices.Contains(p.ExpectedFindings, shift) })
	if len(undecided) > 0 {
		return undecided
	}
	return current
}

func checkTriage(t api.Triage) error {
	switch {
	case len(t.IDs) == 0 || len(t.IDs) > maxIDsAtOnce:
		return model.Invalid("give from 1 to %d ids of problems or findings", maxIDsAtOnce)
	case t.Status == "" && t.Owner == nil && t.Note == "":
		return model.Invalid("there is nothing to record; give a status, an owner or a note")
	case t.FixedIn != "" && t.Status != api.TriageFixed:
		return model.Invalid("a build with the fix goes only with the status %s", api.TriageFixed)
	case t.Owner != nil && len(*t.Owner) > telemetry.MaxNameBytes, len(t.FixedIn) > telemetry.MaxNameBytes:
		return model.Invalid("an owner or a build is at most %d bytes long", telemetry.MaxNameBytes)
	}
	if t.Status != "" {
		if err := checkStatus(t.Status); err != nil {
			return err
		}
	}
	return checkRemark(t.Note, t.By)
}

func checkStatus(status string) error {
	if !slices.Contains(statuses, status) {
		return model.Invalid("there is no status %.40q; use one of %s", status, strings.Join(statuses, ", "))
	}
	return nil
}

func checkRemark(note, by string) error {
	if len(note) > telemetry.MaxTextBytes || len(by) > telemetry.MaxNameBytes {
		return model.Invalid("a note is at most %d bytes long, and its author's name %d", telemetry.MaxTextBytes, telemetry.MaxNameBytes)
	}
	return nil
}
