package judge

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/lib/digest"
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

// TrackedShift is a shift with its finding's identity.
type TrackedShift struct {
	model.ShiftRecord
	moreRuns int
	// lapsed means that it rests on too few of the series' first builds.
	lapsed bool
}

// track returns a series' shifts: those found now, each under the id of the
// stored one that it overlaps, and those stored ones that were not found.
func (b GateContext) track(h *seriesResult) []TrackedShift {
	var found []TrackedShift
	for _, s := range h.result.Shifts {
		t := TrackedShift{moreRuns: s.MoreRuns, ShiftRecord: model.ShiftRecord{
			Series: h.series, Shift: h.describe(s), Reached: h.nights[s.Reached].Ref, Worse: s.Worse, State: analysis.StateOpen,
		}}
		if s.Undone > 0 {
			t.FixedIn = h.nights[s.Undone].Ref
		}
		if s.Undone > 0 || !s.Worse || b.isGone(h, t.Shift) {
			t.State = analysis.StateClosed
		}
		found = append(found, t)
	}
	stored := slices.DeleteFunc(slices.Clone(b.Stored), func(r model.ShiftRecord) bool { return r.Series.ID != h.series.ID })
	if h.opts.Baseline != gate.History {
		// Only the build's own shift, already found against its history, can have a finding.
		h.match(found, slices.DeleteFunc(stored, func(r model.ShiftRecord) bool { return r.Shift.FirstBad.Build != h.latest().Ref.Build }))
		return found
	}
	rest := h.match(found, stored)
	for i := range found {
		if t := &found[i]; t.Shift.Finding == "" && !t.Shift.Unconfirmed {
			t.identify(stored)
			stored = append(stored, t.ShiftRecord)
		}
		h.lapse(&found[i], h.result.Shifts[i], b.Stored)
	}
	for _, record := range rest {
		found = append(found, b.carry(h, record))
	}
	return found
}

// isGone reports whether a shift lies in a zone that has been retired.
func (b GateContext) isGone(h *seriesResult, s model.Shift) bool {
	return s.Zone != "" && !slices.Contains(h.latest().Zones(), s.Zone) && b.isRetired(h.series.ID, s.Zone, *s.FirstBad)
}

// position is where a build stands, or would stand, among the nights.
func (h *seriesResult) position(ref model.BuildRef) int {
	if i := slices.IndexFunc(h.nights, func(n Night) bool { return n.Ref.Build == ref.Build }); i >= 0 {
		return i
	}
	i, _ := slices.BinarySearchFunc(h.nights, ref, func(n Night, ref model.BuildRef) int { return model.CompareBuilds(n.Ref, ref) })
	return i
}

// match gives found shifts the ids of stored ones, the best pairs first, and returns the stored ones left over.
func (h *seriesResult) match(found []TrackedShift, stored []model.ShiftRecord) []model.ShiftRecord {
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
func (h *seriesResult) misfit(found, stored model.ShiftRecord) (misfit int, ok bool) {
	first, reached := h.position(*found.Shift.FirstBad), h.position(found.Reached)
	// A late build may have come between the stored last good and first bad.
	oldFirst, oldReached := h.position(*stored.Shift.FirstBad), h.position(stored.Reached)
	apart := max(first-oldReached, min(h.position(*stored.Shift.LastGood)+1, oldFirst)-reached, 0)
	alike := strings.EqualFold(subjectOf(found.Shift), subjectOf(stored.Shift))
	if found.Worse != stored.Worse || !sameLoad(found.Shift, stored.Shift) || oldReached == 0 && h.isFull() || apart > moveBuilds || apart > 0 && !alike {
		return 0, false
	}
	if found.Shift.Unconfirmed && stored.State != analysis.StateOpen {
		// One slow run must not raise a finding again.
		return 0, false
	}
	misfit = max(first-oldFirst, oldFirst-first)
	if !alike {
		misfit += Window
	}
	if stored.State == analysis.StateWithdrawn {
		misfit += Window / 2
	}
	return misfit, true
}

// isFull reports whether there may be builds before the window. Builds whose
// runs all crashed take up room in it, hence the margin.
func (h *seriesResult) isFull() bool { return len(h.nights) >= Window*2/3 }

// carry decides what becomes of a stored shift that was not found. One that
// has slid out of the window stands for as long as its figure stays high.
func (b GateContext) carry(h *seriesResult, record model.ShiftRecord) TrackedShift {
	t, s := TrackedShift{ShiftRecord: record}, record.Shift
	switch {
	case !h.isFull() || h.position(*s.FirstBad) >= edgeBuilds:
		t.State = analysis.StateWithdrawn
	case record.State != analysis.StateOpen:
	case b.isGone(h, s):
		t.State = analysis.StateClosed
	case s.Adjusted:
		if points := h.history(s); len(points) > 0 && isBack(s, points[len(points)-1].Value) {
			t.State, t.FixedIn = analysis.StateClosed, h.latest().Ref
		}
	default:
		for _, run := range h.latest().Runs {
			_, visited := run.Summary.Zone(s.MeasuredIn)
			value, ok := gate.ReadRun(run.Summary, s.MeasuredIn, s.Metric)
			// A stat that is gone has been taken out of the game, but a load may only be unmeasured.
			if ok && isBack(s, value) || !ok && visited && s.Metric != model.LoadMetric {
				t.State, t.FixedIn = analysis.StateClosed, h.latest().Ref
			}
		}
	}
	return t
}

func isBack(s model.Shift, value float64) bool { return (value-s.Before)/(s.After-s.Before) < 0.25 }

// identify names a new shift after its series and first build, which every
// daemon agrees on before any has stored it.
func (t *TrackedShift) identify(taken []model.ShiftRecord) {
	f := analysis.Finding{Rule: regressionRule, Game: t.Series.Game, Device: t.Series.Device, Subject: subjectOf(t.Shift), Zone: t.Shift.Zone}
	if !t.Worse {
		f.Subject += " improved"
	}
	f.Identify()
	t.Problem = f.Problem
	parts := []string{t.Series.ID, t.Shift.FirstBad.Build, strconv.FormatBool(t.Worse)}
	if t.Shift.IsLoad() {
		parts = append(parts, model.LoadMetric, t.Shift.MeasuredIn)
	}
	for attempt := 0; t.Shift.Finding == ""; attempt++ {
		id := "f-" + digest.Of(append(parts, strconv.Itoa(attempt))...)
		if !slices.ContainsFunc(taken, func(r model.ShiftRecord) bool { return r.Shift.Finding == id }) {
			t.Shift.Finding = id
		}
	}
}

// subjectOf is the top cause, if it explains much, or else the metric.
func subjectOf(s model.Shift) string {
	if len(s.Causes) > 0 && math.Abs(s.Causes[0].MS) >= math.Abs(s.UnexplainedMS)/2 {
		return s.Causes[0].Name
	}
	return s.Metric
}

// LinkTwins ties each new regression to one that the same build made, with the
// same cause, on another device or config or in another load, so that one change alerts once.
func LinkTwins(shifts []TrackedShift, stored []model.ShiftRecord) {
	known := slices.Clone(stored)
	for i := range shifts {
		t := &shifts[i]
		if slices.ContainsFunc(stored, func(r model.ShiftRecord) bool { return r.Shift.Finding == t.Shift.Finding }) {
			continue
		}
		for _, r := range known {
			// Either series may lack some builds, so it is enough that the suspects overlap.
			sameBuild := r.Series.Branch == t.Series.Branch &&
				model.CompareBuilds(*r.Shift.LastGood, *t.Shift.FirstBad) < 0 && model.CompareBuilds(*t.Shift.LastGood, *r.Shift.FirstBad) < 0
			elsewhere := r.Series.ID != t.Series.ID || t.Shift.IsLoad()
			if t.Worse && r.Worse && r.State == t.State && r.Twin == "" && sameBuild && elsewhere && shareCause(r.Shift, t.Shift) {
				t.Twin = r.Shift.Finding
			}
		}
		known = append(known, t.ShiftRecord)
	}
}

// shareCause allows the two largest causes to swap places between devices.
func shareCause(a, b model.Shift) bool {
	return subjectOf(a) == subjectOf(b) || len(a.Causes) > 1 && a.Causes[1].Name == subjectOf(b)
}
