package history

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

const (
	regressionRule = "regression"
	// moveBuilds is how far a shift can move, as builds arrive, and be the same shift.
	moveBuilds = 3
	// edgeBuilds is the start of the window, where too little is left of the
	// old level for a shift to be found again.
	edgeBuilds = 10
)

// tracked is a shift with its finding's identity.
type tracked struct {
	model.ShiftRecord
	// fixedIn is the build that undid it, if that is known.
	fixedIn  string
	moreRuns int
}

// track returns a series' shifts: those found now, each under the id of the
// stored one that it overlaps, and those stored ones that were not found.
func (b bench) track(h *hearing) []tracked {
	var found []tracked
	for _, s := range h.result.Shifts {
		t := tracked{moreRuns: s.MoreRuns, ShiftRecord: model.ShiftRecord{
			Series: h.series, Shift: h.describe(s), Reached: h.nights[s.Reached].ref, Worse: s.Worse, State: analysis.StateOpen,
		}}
		if s.Undone > 0 {
			t.fixedIn = h.nights[s.Undone].ref.Build
		}
		if s.Undone > 0 || !s.Worse || b.isGone(h, t.Shift) {
			t.State = analysis.StateClosed
		}
		found = append(found, t)
	}
	stored := slices.DeleteFunc(slices.Clone(b.stored), func(r model.ShiftRecord) bool { return r.Series.ID != h.series.ID })
	if h.opts.Baseline != gate.History {
		// Only the build's own shift, already found against its history, can have a finding.
		h.match(found, slices.DeleteFunc(stored, func(r model.ShiftRecord) bool { return r.Shift.FirstBad.Build != h.onTrial().ref.Build }))
		return found
	}
	rest := h.match(found, stored)
	for i := range found {
		if t := &found[i]; t.Shift.Finding == "" && !t.Shift.Unconfirmed {
			t.identify(stored)
			stored = append(stored, t.ShiftRecord)
		}
	}
	for _, record := range rest {
		found = append(found, b.carry(h, record))
	}
	return found
}

// isGone reports whether a shift lies in a zone that has been retired.
func (b bench) isGone(h *hearing, s api.Shift) bool {
	return s.Zone != "" && !slices.Contains(h.onTrial().zones(), s.Zone) && b.isRetired(h.series.ID, s.Zone, *s.FirstBad)
}

// position is where a build stands, or would stand, among the nights.
func (h *hearing) position(ref api.BuildRef) int {
	if i := slices.IndexFunc(h.nights, func(n night) bool { return n.ref.Build == ref.Build }); i >= 0 {
		return i
	}
	i, _ := slices.BinarySearchFunc(h.nights, ref, func(n night, ref api.BuildRef) int { return model.CompareBuilds(n.ref, ref) })
	return i
}

// match gives found shifts the ids of stored ones, the best pairs first, and returns the stored ones left over.
func (h *hearing) match(found []tracked, stored []model.ShiftRecord) []model.ShiftRecord {
	type pair struct{ found, stored, misfit int }
	var pairs []pair
	for f := range found {
		for s := range stored {
			if misfit, ok := h.misfit(found[f].ShiftRecord, stored[s]); ok {
				pairs = append(pairs, pair{f, s, misfit})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.misfit, b.misfit) })
	taken := map[string]bool{}
	for _, p := range pairs {
		if t, old := &found[p.found], stored[p.stored]; t.Shift.Finding == "" && !taken[old.Shift.Finding] {
			t.Shift.Finding, t.Problem, t.Twin, taken[old.Shift.Finding] = old.Shift.Finding, old.Problem, old.Twin, true
		}
	}
	return slices.DeleteFunc(slices.Clone(stored), func(r model.ShiftRecord) bool { return taken[r.Shift.Finding] })
}

// misfit says how unlike a stored shift a found one is, if they can be the same at all.
func (h *hearing) misfit(found, stored model.ShiftRecord) (misfit int, ok bool) {
	first, reached := h.position(*found.Shift.FirstBad), h.position(found.Reached)
	// A late build may have come between the stored last good and first bad.
	oldFirst, oldReached := h.position(*stored.Shift.FirstBad), h.position(stored.Reached)
	apart := max(first-oldReached, min(h.position(*stored.Shift.LastGood)+1, oldFirst)-reached, 0)
	alike := strings.EqualFold(subjectOf(found.Shift), subjectOf(stored.Shift))
	if found.Worse != stored.Worse || oldReached == 0 && h.isFull() || apart > moveBuilds || apart > 0 && !alike {
		return 0, false
	}
	if found.Shift.Unconfirmed && stored.State != analysis.StateOpen {
		// One slow run must not raise a finding again.
		return 0, false
	}
	if misfit = max(first-oldFirst, oldFirst-first); !alike {
		misfit += window
	}
	if stored.State == analysis.StateWithdrawn {
		misfit += window / 2
	}
	return misfit, true
}

// isFull reports whether there may be builds before the window. Builds whose
// runs all crashed take up room in it, hence the margin.
func (h *hearing) isFull() bool { return len(h.nights) >= window*2/3 }

// carry decides what becomes of a stored shift that was not found. One that
// has slid out of the window stands for as long as its figure stays high.
func (b bench) carry(h *hearing, record model.ShiftRecord) tracked {
	t, s := tracked{ShiftRecord: record}, record.Shift
	switch {
	case !h.isFull() || h.position(*s.FirstBad) >= edgeBuilds:
		t.State = analysis.StateWithdrawn
	case record.State != analysis.StateOpen:
	case b.isGone(h, s):
		t.State = analysis.StateClosed
	default:
		for _, run := range h.onTrial().runs {
			zone, visited := run.Summary.Zone(s.MeasuredIn)
			value, ok := gate.Read(zone, s.Metric)
			if visited && (!ok || (value-s.Before)/(s.After-s.Before) < 0.25) {
				t.State, t.fixedIn = analysis.StateClosed, h.onTrial().ref.Build
			}
		}
	}
	return t
}

// identify names a new shift after its series and first build, which every
// daemon agrees on before any has stored it.
func (t *tracked) identify(taken []model.ShiftRecord) {
	f := analysis.Finding{Rule: regressionRule, Game: t.Series.Game, Device: t.Series.Device, Subject: subjectOf(t.Shift), Zone: t.Shift.Zone}
	if !t.Worse {
		f.Subject += " improved"
	}
	f.Identify()
	t.Problem = f.Problem
	for attempt := 0; t.Shift.Finding == ""; attempt++ {
		id := "f-" + model.Digest(t.Series.ID, t.Shift.FirstBad.Build, strconv.FormatBool(t.Worse), strconv.Itoa(attempt))
		if !slices.ContainsFunc(taken, func(r model.ShiftRecord) bool { return r.Shift.Finding == id }) {
			t.Shift.Finding = id
		}
	}
}

// subjectOf is the top cause, if it explains much, or else the metric.
func subjectOf(s api.Shift) string {
	if len(s.Causes) > 0 && math.Abs(s.Causes[0].MS) >= math.Abs(s.UnexplainedMS)/2 {
		return s.Causes[0].Name
	}
	return s.Metric
}
