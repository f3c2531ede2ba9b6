package period

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// mostPerOwner bounds the problems that are spelled out for one owner.
const mostPerOwner = 10

// addProblems fills in what regressed, what was fixed, and what stands.
func (s *Service) addProblems(ctx context.Context, d *api.Digest, runs []model.Run) error {
	faults, err := s.Triage.Problems(ctx, model.ProblemFilter{Game: []string{d.Game}, Grouped: true})
	if err != nil {
		return err
	}
	shifts, err := s.Query.Store.Shifts(ctx, d.Game)
	if err != nil {
		return err
	}
	log, err := s.Query.Store.TriageLog(ctx)
	if err != nil {
		return err
	}
	nameBranches(shifts, faults, runs)
	addShifts(d, shiftsOn(d, shifts, runs), faults, ofPeriod(d, runs))
	if d.Traits.Narrows() {
		if faults, err = s.Triage.Problems(ctx, model.ProblemFilter{Game: []string{d.Game}, Grouped: true, Traits: d.Traits}); err != nil {
			return err
		}
		nameBranches(shifts, faults, runs)
	}
	addMarkedFixed(d, faults, log)
	slices.SortStableFunc(d.Regressed, func(a, b api.DigestChange) int { return cmp.Compare(rank(a), rank(b)) })
	slices.SortStableFunc(d.Fixed, func(a, b api.DigestChange) int { return cmp.Compare(rank(a), rank(b)) })
	addOwners(d, faults)
	return nil
}

// shiftsOn copies the shifts. If the digest keeps to some traits, it takes those of the series that such runs played.
func shiftsOn(d *api.Digest, shifts []model.ShiftRecord, runs []model.Run) []model.ShiftRecord {
	played := map[model.SeriesKey]bool{}
	for _, run := range runs {
		played[model.SeriesKeyOf(run.Run)] = true
	}
	return slices.DeleteFunc(slices.Clone(shifts), func(r model.ShiftRecord) bool { return d.Traits.Narrows() && !played[r.Series.SeriesKey] })
}

// nameBranches adds its branch to each shift's title if there are several, so that none is taken for the main branch's.
func nameBranches(shifts []model.ShiftRecord, faults []model.Problem, runs []model.Run) {
	branches, suffixes := map[string]bool{}, map[string]string{}
	for _, run := range runs {
		if run.Kind == telemetry.KindNightly {
			branches[run.Branch] = true
		}
	}
	for _, r := range shifts {
		branches[r.Series.Branch] = true
	}
	for i, r := range shifts {
		if len(branches) > 1 && r.Series.Branch != "" {
			suffixes[r.Shift.Finding] = ", on " + r.Series.Branch
			shifts[i].Shift.Title += suffixes[r.Shift.Finding]
		}
	}
	for i, p := range faults {
		faults[i].Title += suffixes[p.Finding]
	}
}

func rank(change api.DigestChange) int {
	return slices.Index([]string{api.DigestStanding, api.TriageExpected, api.TriageFixed, api.DigestClosed, api.DigestImproved}, change.State)
}

// addShifts lists each change once, newest first, however many series show it.
func addShifts(d *api.Digest, shifts []model.ShiftRecord, faults []model.Problem, isOfPeriod func(model.BuildRef) bool) {
	problems := map[string]model.Problem{}
	for _, fault := range faults {
		for _, p := range append(fault.Beneath(), fault) {
			problems[p.ID] = p
		}
	}
	shifts = slices.DeleteFunc(shifts, func(r model.ShiftRecord) bool { return r.State == analysis.StateWithdrawn })
	// A twin comes after the shift that it repeats.
	slices.SortStableFunc(shifts, func(a, b model.ShiftRecord) int {
		return cmp.Or(min(len(a.Twin), 1)-min(len(b.Twin), 1), model.CompareBuilds(*b.Shift.FirstBad, *a.Shift.FirstBad))
	})
	for _, r := range shifts {
		change := changeOf(r, problems[r.Problem])
		// A drift is news for as long as it grows.
		began := isOfPeriod(*r.Shift.FirstBad) || r.Reached.Time.After(d.Since) && !r.Shift.FirstBad.Time.After(d.Until)
		if began && r.Worse {
			d.Regressed = addChange(d.Regressed, change, r)
		}
		if began && !r.Worse || r.Worse && isOfPeriod(r.FixedIn) {
			d.Fixed = addChange(d.Fixed, change, r)
		}
	}
}

func changeOf(r model.ShiftRecord, p model.Problem) api.DigestChange {
	change := api.DigestChange{Finding: r.Shift.Finding, Title: r.Shift.Title, State: api.DigestStanding, FixedIn: r.FixedIn.Build, Owner: p.Owner}
	switch {
	case !r.Worse:
		change.State = api.DigestImproved
	case r.FixedIn.Build != "":
		change.State = api.TriageFixed
	case slices.Contains(p.ExpectedFindings, r.Shift.Finding):
		change.State = api.TriageExpected
	case r.State == analysis.StateClosed:
		change.State = api.DigestClosed
	}
	return change
}

// addChange folds a twin into the change that it repeats, if they have fared alike.
func addChange(changes []api.DigestChange, change api.DigestChange, r model.ShiftRecord) []api.DigestChange {
	i := slices.IndexFunc(changes, func(c api.DigestChange) bool { return c.Finding == r.Twin && c.State == change.State })
	if i < 0 {
		return append(changes, change)
	}
	place := r.Series.Name
	if r.Shift.IsLoad() && r.Shift.Zone != "" {
		place += " in " + r.Shift.Zone
	}
	changes[i].Elsewhere = append(changes[i].Elsewhere, place)
	return changes
}

// addMarkedFixed adds the faults that somebody marked fixed in the period, and that have not come back.
// A regression counts as fixed only once a build shows it.
func addMarkedFixed(d *api.Digest, faults []model.Problem, log []model.TriageEntry) {
	marked := map[string]model.TriageEntry{}
	for _, entry := range log {
		if entry.Status == api.TriageFixed && within(d, entry.Time) {
			marked[entry.Problem] = entry
		}
	}
	for _, p := range faults {
		if entry, ok := marked[p.ID]; ok && p.Status == api.TriageFixed && p.Rule != model.RuleRegression {
			d.Fixed = append(d.Fixed, api.DigestChange{Finding: p.Finding, Title: p.Title, State: api.TriageFixed, FixedIn: entry.FixedIn, Owner: p.Owner})
		}
	}
}

// stands leaves out what is settled or mild, and what nobody has picked up and the period did not see.
func stands(d *api.Digest, p model.Problem) bool {
	switch {
	case p.Status != api.TriageNew && p.Status != api.TriageAcknowledged, p.FirstSeen.After(d.Until):
		return false
	case p.Rule == model.RuleRegression:
		return p.Open > 0
	}
	return p.Owner != "" || p.Status == api.TriageAcknowledged || p.Severity != analysis.SeverityInfo && p.LastSeen.After(d.Since)
}

func addOwners(d *api.Digest, faults []model.Problem) {
	faults = slices.DeleteFunc(slices.Clone(faults), func(p model.Problem) bool { return !stands(d, p) })
	slices.SortStableFunc(faults, func(a, b model.Problem) int {
		return cmp.Or(model.SeverityRank(b.Severity)-model.SeverityRank(a.Severity), b.Runs-a.Runs)
	})
	owners := map[string]api.DigestOwner{}
	for _, p := range faults {
		if p.Rule == model.RuleRegression {
			p.Runs = 0
		}
		owner := owners[p.Owner]
		owner.Owner, owner.Count = p.Owner, owner.Count+1
		if owner.Count <= mostPerOwner {
			owner.Problems = append(owner.Problems, api.DigestProblem{
				Problem: p.ID, Finding: p.Finding, Title: p.Title, Severity: p.Severity, Status: p.Status, Device: p.Device, Runs: p.Runs, FirstSeen: p.FirstSeen,
			})
		}
		owners[p.Owner] = owner
	}
	d.Owners = slices.AppendSeq(d.Owners, maps.Values(owners))
	slices.SortFunc(d.Owners, func(a, b api.DigestOwner) int {
		return cmp.Or(min(len(b.Owner), 1)-min(len(a.Owner), 1), b.Count-a.Count, cmp.Compare(a.Owner, b.Owner))
	})
}
