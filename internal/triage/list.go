package triage

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

// Part returns those findings of a problem that have the given root cause, or none, as
// they stand. Where there are no such findings, the problem's others stand in.
func (x *Index) Part(id, cause string) model.Problem {
	parts := x.parts[id]
	if len(parts) == 0 {
		return model.Problem{}
	}
	return parts[max(0, slices.IndexFunc(parts, func(p *part) bool { return p.CausedBy == cause }))].Problem
}

// zonesLedBy returns the zones of the fault that a problem leads, its own first, or nil.
func (x *Index) zonesLedBy(id string) []*part {
	if own := x.parts[id][0]; own == own.fault.zones[0] {
		return own.fault.zones
	}
	return nil
}

// problem returns a problem over all its findings, with what is listed beneath it.
func (x *Index) problem(id string) store.ProblemRecord {
	record := combine(x.parts[id])
	if zones := x.zonesLedBy(id); zones != nil {
		record.OtherZones, record.Symptoms = problemsOf(perProblem(zones[1:])), problemsOf(perProblem(zones[0].fault.symptoms))
	}
	return record
}

// row returns a fault as it is listed: its leading zone, with the figures of all.
// It is as severe as its worst symptom that has not been settled by itself.
func (f *fault) row() store.ProblemRecord {
	row := combine(f.zones)
	row.OtherZones, row.Symptoms = problemsOf(perProblem(f.zones[1:])), problemsOf(perProblem(f.symptoms))
	for _, symptom := range f.symptoms {
		if !symptom.OwnStatus || symptom.Status == api.TriageNew || symptom.Status == api.TriageAcknowledged {
			row.Severity = model.WorseSeverity(row.Severity, symptom.Severity)
		}
	}
	return row
}

// perProblem combines the parts of each problem, keeping their order.
func perProblem(parts []*part) (records []store.ProblemRecord) {
	byID := map[string][]*part{}
	for _, p := range parts {
		byID[p.ID] = append(byID[p.ID], p)
	}
	for _, p := range parts {
		if same := byID[p.ID]; p == same[0] {
			records = append(records, combine(same))
		}
	}
	return records
}

func problemsOf(records []store.ProblemRecord) (problems []model.Problem) {
	for _, r := range records {
		problems = append(problems, r.Problem)
	}
	return problems
}

// list returns what matches a filter, last seen first. A zone or symptom that
// matches, while its fault does not, is listed by itself.
func (x *Index) list(f model.ProblemFilter) []model.Problem {
	problems, listed := []model.Problem{}, map[string]bool{}
	add := func(r store.ProblemRecord) bool {
		matches := len(r.SelectedRunKeys) > 0 && allows(f.Rule, r.Rule) && allows(f.Zone, r.Zone) &&
			allows(f.Status, r.Status) && allows(f.Owner, r.Owner) && allows(f.Severity, r.Severity)
		if len(f.Build)+len(f.Run)+len(f.Zone) > 0 || f.Narrows() {
			r.Matching = &model.Matching{Runs: len(r.SelectedRunKeys), Open: r.SelectedOpen}
		}
		if matches && !listed[r.ID] {
			problems, listed[r.ID] = append(problems, r.Problem), true
		}
		return matches
	}
	switch {
	case len(f.ID) > 0:
		for _, id := range f.ID {
			if x.parts[id] != nil {
				add(x.problem(id))
			}
		}
	case !f.Grouped:
		for _, parts := range x.parts {
			add(combine(parts))
		}
	default:
		var zones, symptoms []*part
		for _, each := range x.faults {
			if !add(each.row()) {
				zones, symptoms = append(zones, each.zones[1:]...), append(symptoms, each.symptoms...)
			}
		}
		for _, p := range slices.Concat(zones, symptoms) {
			add(p.ProblemRecord)
		}
	}
	slices.SortFunc(problems, func(a, b model.Problem) int { return cmp.Or(b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.ID, b.ID)) })
	return problems
}

func allows(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}
