package triage

import (
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

// statuses are in order of how settled a problem is.
var statuses = []string{api.TriageNew, api.TriageAcknowledged, api.TriageFixed, api.TriageExpected}

// buildOrder places builds in time.
type buildOrder map[store.GameBuild]time.Time

// standing works out where a problem stands from its findings and its log. A
// reopening is not written down, so it goes away if its finding is withdrawn.
func standing(record store.ProblemRecord, log []model.TriageEntry, builds buildOrder) model.Problem {
	p := record.Problem
	// statusOf holds the latest status given to each shift, and to the problem as a whole.
	statusOf, lastFixed := map[string]model.TriageEntry{}, false
	for _, entry := range log {
		p.By = entry.By
		if entry.Owner != nil {
			p.Owner = *entry.Owner
		}
		if entry.Note != "" {
			p.Note = entry.Note
		}
		if entry.Status != "" {
			lastFixed = entry.Status == api.TriageFixed
			for _, id := range orWhole(entry.Shifts, p.ID) {
				statusOf[id] = entry
			}
		}
	}

	p.Status = api.TriageExpected
	for _, id := range orWhole(currentShifts(record), p.ID) {
		entry, triaged := statusOf[id]
		status := entry.Status
		if !triaged || status == api.TriageFixed && builds.showsAgain(record, entry) {
			status, p.Reopened = api.TriageNew, p.Reopened || triaged || lastFixed
		}
		if slices.Index(statuses, status) < slices.Index(statuses, p.Status) {
			p.Status = status
		}
	}
	p.ExpectedFindings = []string{}
	for _, shift := range record.Shifts {
		if statusOf[shift].Status == api.TriageExpected {
			p.ExpectedFindings = append(p.ExpectedFindings, shift)
		}
	}
	return p
}

// shiftStanding is where one of a problem's regressions stands by itself.
func (x *Index) shiftStanding(problem, shift string) *api.ShiftStanding {
	p := x.parts[problem][0]
	if p.Rule != model.RuleRegression {
		return nil
	}
	record := p.ProblemRecord
	if !slices.Contains(record.Standing, shift) {
		// The builds that show the problem now show another of its shifts.
		record.LastBuild = ""
	}
	record.Standing, record.Reopened = []string{shift}, false
	own := standing(record, p.log, x.builds)
	return &api.ShiftStanding{Status: own.Status, Reopened: own.Reopened}
}

func orWhole(shifts []string, problem string) []string {
	if len(shifts) == 0 {
		return []string{problem}
	}
	return shifts
}

// currentShifts are the regressions that decide a problem's status: those that
// stand, or else the newest, or else, where there are only improvements, the newest of those.
func currentShifts(record store.ProblemRecord) []string {
	switch {
	case len(record.Standing) > 0:
		return record.Standing
	case len(record.Shifts) > 0:
		return record.Shifts[len(record.Shifts)-1:]
	case record.Rule == model.RuleRegression:
		return []string{record.Finding}
	}
	return nil
}

// showsAgain reports whether a build that should hold the fix has the problem.
// Where a build is not named, or has no runs, the time of the entry stands in for it.
func (b buildOrder) showsAgain(record store.ProblemRecord, fixed model.TriageEntry) bool {
	if record.LastUnnamed.After(fixed.Time) {
		return true
	}
	if record.LastBuild == "" {
		return false
	}
	if fixed.FixedIn != "" {
		if at, known := b[store.GameBuild{Game: record.Game, Build: fixed.FixedIn}]; known {
			return !record.LastBuildAt.Before(at)
		}
	} else if at, known := b[store.GameBuild{Game: record.Game, Build: fixed.LastBuild}]; known {
		return record.LastBuildAt.After(at)
	}
	return record.LastBuildAt.After(fixed.Time)
}
