package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// explainBuilds is how many builds on each side a shift's causes are measured over.
const explainBuilds = 5

// deepestNesting ends a walk up through parents, since stats may declare each other as theirs.
const deepestNesting = 8

func (t *table) shifts() []Shift {
	groups := t.groups()
	var shifts []Shift
	for _, g := range groups {
		if !g.isNews() {
			continue
		}
		s := t.describe(g, groups)
		if s.Confirmed && t.looksLikeOutliers(g) {
			s.Confirmed, s.MoreRuns = false, 1
		}
		if s.Confirmed || s.Undone == 0 {
			shifts = append(shifts, s)
		}
	}
	return shifts
}

// outline says when a group happened and how sure it is, and returns the events that can speak for it.
func (g *group) outline() (Shift, []*event) {
	s := Shift{Previous: g.previous, First: g.first, Reached: g.reached, Worse: g.worse(), Confirmed: g.lead().confirmed}
	events := g.events
	if s.Worse {
		var standing []*event
		standing, s.Undone = g.standing()
		if s.Undone == 0 {
			events = slices.DeleteFunc(slices.Clone(events), func(e *event) bool { return e.undoneAt() > 0 })
		}
		if !s.Confirmed {
			s.MoreRuns = g.lead().cell.runsToSettle(g.lead().fit)
		} else if s.Undone == 0 && !slices.ContainsFunc(standing, func(e *event) bool { return !e.mayBeFixed }) {
			s.Confirmed, s.MoreRuns = false, 1
		}
	}
	s.ClockOnly = !slices.ContainsFunc(g.events, func(e *event) bool { return e.confirmed && !e.cell.byClock() })
	return s, events
}

func (t *table) describe(g *group, all []*group) Shift {
	s, events := g.outline()
	near := g.surroundings(all)
	zones, confined := t.confinedTo(g, near)
	if confined {
		for _, z := range zones {
			s.Zones = append(s.Zones, z.name)
		}
	}

	// The best view is of the whole run or, if that would dilute it, of the worst zone.
	place := func(e *event) int {
		if e.cell.zone.name == "" && confined {
			return len(t.zones)
		} else if e.cell.zone.name == "" {
			return -1
		} else if i := slices.Index(zones, e.cell.zone); i >= 0 {
			return i
		}
		return len(t.zones) + 1
	}
	events = slices.SortedStableFunc(slices.Values(events), func(a, b *event) int {
		return cmp.Or(cmp.Compare(a.cell.rank(), b.cell.rank()), cmp.Compare(place(a), place(b)),
			compareBool(b.cell.system == b.cell, a.cell.system == a.cell), cmp.Compare(math.Abs(b.cell.addedMS(b.fit)), math.Abs(a.cell.addedMS(a.fit))))
	})
	shown, seen := events[0], map[string]bool{}
	for _, e := range events {
		if seen[e.cell.id] {
			continue
		}
		seen[e.cell.id] = true
		f := e.fit
		if g.isDrift() {
			f = g.measure(e)
		}
		if e.cell.adjusted && !shown.cell.adjusted {
			// A shift's figures are all adjusted, or all as they were timed.
			f.before, f.after = e.cell.asTimed(f)
		}
		if figure := (Figure{e.cell.name, e.cell.unit, f.before, f.after}); e == shown {
			s.Figure, s.Zone = figure, e.cell.zone.name
			s.Low, s.High = e.cell.interval(f)
		} else {
			s.Also = append(s.Also, figure)
		}
	}
	standsOut := slices.ContainsFunc(g.events, func(e *event) bool { return e.confirmed && !e.cell.byClock() && !e.cell.isKey() })
	s.Adjusted, s.Alike = shown.cell.adjusted, !standsOut && shown.movedAlike()
	view := view{zone: shown.cell.zone}
	if !shown.cell.byClock() {
		view = shown.cell.zone.atUsualSpeed(events)
	}
	before, after := view.sides(g, all)
	s.Explanation = splitByCounts(explain(before, after, events), events)
	return s
}

// measure fits a drift's whole course in an event's cell, of which the event
// may be only a part, unless another change in that cell would be counted in.
func (g *group) measure(e *event) fit {
	for _, other := range e.cell.events {
		if other.first >= g.From && other.first < g.To && !slices.Contains(g.events, other) {
			return e.fit
		}
	}
	if f, ok := e.cell.fit(g.shape); ok {
		return f
	}
	return e.fit
}

// surroundings is the group's shape over a few builds on each side, stopping
// short of any other step.
func (g *group) surroundings(all []*group) shape {
	s := g.shape
	s.Range = Range{max(s.From, s.previous+1-explainBuilds), min(s.To, s.reached+explainBuilds)}
	for _, other := range all {
		switch {
		case other == g || other.isDrift():
		case other.first < g.first:
			s.From = max(s.From, min(other.first, s.previous))
		case other.first > g.reached:
			s.To = min(s.To, other.first)
		}
	}
	return s
}

// sides returns the means before and after a change. Steps that fall
// within a drift are taken out of it.
func (v view) sides(g *group, all []*group) (before, after analysis.Means) {
	s := g.surroundings(all)
	before, after = v.means(Range{s.From, s.first}), v.means(Range{s.reached, s.To})
	for _, other := range all {
		if g.isDrift() && !other.isDrift() && other.first >= g.first && other.first <= g.reached {
			after = subtract(after, v.means(Range{other.previous, other.first}), v.means(Range{other.first, other.first + 1}))
		}
	}
	return before, after
}

// explain splits the time that moved: the frame's if it did, and otherwise,
// as under a frame cap, a thread's.
func explain(before, after analysis.Means, events []*event) analysis.Explanation {
	var moved []string
	for _, e := range events {
		if e.cell.rank() <= 2 {
			moved = append(moved, e.cell.root())
		} else if e.cell.timer != nil {
			moved = append(moved, e.cell.timer.root())
		}
	}
	if len(moved) == 0 {
		return analysis.Explanation{Causes: []analysis.Cause{}}
	}
	if moved[0] != telemetry.FrameStat {
		return analysis.Explain(before, after, analysis.ExplainOptions{Stat: moved[0]})
	}
	whole := analysis.Explain(before, after, analysis.ExplainOptions{})
	moved = slices.DeleteFunc(moved, func(id string) bool { return !metric{id: id}.isKey() || id == telemetry.FrameStat })
	if len(moved) == 0 {
		return whole
	}
	split := func(thread string) analysis.Explanation {
		return analysis.Explain(before, after, analysis.ExplainOptions{Stat: thread})
	}
	if !slices.Contains(moved, strings.ToLower(whole.Stat)) {
		return split(moved[0])
	}
	coversMost := func(x analysis.Explanation) bool { return x.AddedMS/whole.AddedMS >= 0.5 }
	if coversMost(split(whole.Stat)) {
		return whole
	}
	// A burst on a thread that is usually ahead bounds only the slow frames, which means do not show.
	for _, thread := range moved {
		if x := split(thread); coversMost(x) {
			return x
		}
	}
	return whole
}

// root is the outermost stat whose time includes the cell's.
func (c *cell) root() string {
	id, parent := c.id, c.parent
	for depth := 0; parent != "" && depth < deepestNesting; depth++ {
		id = parent
		if c.zone.byID[id] != nil {
			parent = c.zone.byID[id].parent
		} else {
			parent = telemetry.Describe(id).Parent
		}
	}
	return id
}
