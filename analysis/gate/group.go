package gate

import (
	"cmp"
	"math"
	"slices"
)

const (
	// blurBuilds is how far off a faint change may be placed.
	blurBuilds = 3
	// sharpSigmas is the jump from one build to the next that leaves no doubt where it was.
	sharpSigmas = 5
	// strongSigmas is the rise whose fix cannot go unnoticed.
	strongSigmas = 8
)

// group is the events, in any cells, that one change made. The first is the clearest.
type group struct {
	shape
	events []*event
}

func (g *group) lead() *event { return g.events[0] }
func (g *group) worse() bool  { return g.lead().rise > 0 }

// groups gathers events by when they happened, the clearest first.
func (t *table) groups() []*group {
	var events []*event
	for _, z := range t.zones {
		for _, c := range z.cells {
			for _, e := range c.events {
				if e.repairs || !e.traded() && !e.isFree() {
					events = append(events, e)
				}
			}
		}
	}
	slices.SortStableFunc(events, func(a, b *event) int {
		return cmp.Or(compareBool(b.confirmed, a.confirmed), cmp.Compare(b.sigmas(), a.sigmas()))
	})
	var groups []*group
	for _, e := range events {
		var nearest *group
		for _, g := range groups {
			if g.admits(e) && (nearest == nil || g.misfit(e) < nearest.misfit(e)) {
				nearest = g
			}
		}
		if nearest == nil {
			groups = append(groups, &group{e.shape, []*event{e}})
		} else {
			nearest.add(e)
		}
	}
	return groups
}

func (g *group) admits(e *event) bool {
	if g.worse() != (e.rise > 0) {
		return false
	}
	if e.first == g.first && !g.isDrift() && !e.isDrift() {
		return true
	}
	// A step that is plain to see is its own change, even in the midst of a drift.
	if e.isSharp() || e.isDrift() && g.lead().isSharp() && e.exceeds(g.shape) {
		return false
	}
	return e.first <= g.reached+blurBuilds && e.reached >= g.first-blurBuilds
}

func (g *group) misfit(e *event) int {
	return max(e.first-g.first, g.first-e.first) + max(e.reached-g.reached, g.reached-e.reached)
}

func (g *group) add(e *event) {
	g.events = append(g.events, e)
	if lead := g.lead(); e.cell == lead.cell && e.confirmed && !lead.isSharp() {
		// Faint steps in a row are one drift.
		g.Range = Range{min(g.From, e.From), max(g.To, e.To)}
		g.previous, g.first, g.reached = min(g.previous, e.previous), min(g.first, e.first), max(g.reached, e.reached)
	}
}

func (e *event) isSharp() bool {
	if e.isDrift() {
		return false
	}
	pair := e.cell.within(Range{e.previous, e.first + 1})
	return e.cell.step(pair[:1], pair[len(pair)-1:]).sigmas() > sharpSigmas
}

// exceeds reports whether a drift is more than a blurred view of a step.
func (e *event) exceeds(step shape) bool {
	step.Range = Range{step.first - blurBuilds, step.first + blurBuilds}
	there, ok := e.cell.fit(step)
	return !ok || there.rise/e.rise < 0.5
}

// traded reports whether the time only moved between parts of one parent, as
// when agents go to a cheaper tier or two passes merge.
func (e *event) traded() bool {
	c := e.cell
	parent := c.tradesWithin()
	if parent == "" {
		return false
	}
	net := 0.0
	for _, sibling := range c.zone.cells {
		if sibling.tradesWithin() != parent || sibling.onlyPriced != c.onlyPriced {
			continue
		}
		if f, ok := sibling.refit(sibling.sinceLastChange(e.fit)); ok {
			if sibling.offsets(e, f) {
				net += sibling.addedMS(f)
			}
		} else if gone := sibling.within(Range{e.previous, e.first}); len(gone) > 0 {
			net += sibling.addedMS(fit{before: gone[0].value})
		} else if added := sibling.within(Range{e.first, e.reached + 1}); len(added) > 0 {
			net += sibling.addedMS(fit{after: added[0].value})
		}
	}
	return net/c.addedMS(e.fit) < 0.25
}

// sinceLastChange narrows the earlier side of another cell's change to a few builds on this cell's level.
func (c *cell) sinceLastChange(f fit) fit {
	f.earlier = f.earlier[max(len(f.earlier)-explainBuilds, 0):]
	for _, own := range c.events {
		for _, change := range []int{own.reached, own.undone} {
			for change < f.first && len(f.earlier) > 1 && f.earlier[0].build < change {
				f.earlier = f.earlier[1:]
			}
		}
	}
	return f
}

// offsets reports whether the cell's change counts against a sibling's. Noise
// does not, and nor does a fix, which must not hide a new regression.
func (c *cell) offsets(sibling *event, f fit) bool {
	const clearSigmas = 2
	isFix := slices.ContainsFunc(c.events, func(e *event) bool { return e.undone == sibling.first })
	return f.rise*sibling.rise > 0 || f.sigmas() > clearSigmas && !isFix
}

// tradesWithin is the parent of a time, or of the time that a count costs.
func (c *cell) tradesWithin() string {
	switch {
	case c.onlyPriced:
		return c.timer.parent
	case c.unit == unitMS:
		return c.parent
	}
	return ""
}

// undoneAt is the build that took a rise back, or 0. A stat that is no longer
// reported, in a zone that still is, has been taken out of the game.
func (e *event) undoneAt() int {
	c := e.cell
	if e.undone == 0 && !c.hasLastBuild() && c.zone.has(c.lastBuild()) {
		return c.nights[len(c.nights)-1].build + 1
	}
	return e.undone
}

// standing returns the events that keep a group from being undone. Faint ones
// do not, since their fix may be too faint to see as well.
func (g *group) standing() (events []*event, undone int) {
	for _, e := range g.events {
		if e == g.lead() || e.sigmas() > strongSigmas {
			if e.undoneAt() == 0 {
				events = append(events, e)
			}
			undone = max(undone, e.undoneAt())
		}
	}
	if len(events) > 0 {
		return events, 0
	}
	return nil, undone
}

// isNews leaves out a fall that repairs a rise or is the other side of one,
// and one that rests on a single run.
func (g *group) isNews() bool {
	if g.worse() {
		return true
	}
	lead := g.lead()
	repairs := slices.ContainsFunc(g.events, func(e *event) bool { return e.repairs && (e == lead || e.sigmas() > strongSigmas) })
	return !repairs && countRuns(lead.earlier) > 1 && countRuns(lead.later) > 1
}

// confinedTo returns the zones in which the group's clearest metric moved,
// the worst first, and whether any zone was spared.
func (t *table) confinedTo(g *group, s shape) (zones []*zone, confined bool) {
	moved := map[*zone]fit{}
	var compared []*zone
	for _, z := range t.zones {
		if z.name == "" || !z.has(g.first) {
			continue
		}
		if c := z.byID[g.lead().cell.id]; c != nil {
			moved[z], _ = c.fit(s)
		}
		compared = append(compared, z)
	}
	direction := math.Copysign(1, g.lead().after-g.lead().before)
	change := func(z *zone) float64 { return direction * (moved[z].after - moved[z].before) }
	slices.SortStableFunc(compared, func(a, b *zone) int { return cmp.Compare(change(b), change(a)) })
	for _, z := range compared {
		worst := compared[0]
		inProportion := change(z) > change(worst)/10 && change(z)*math.Abs(moved[worst].before) > change(worst)*math.Abs(moved[z].before)/2
		if change(z) > change(worst)/2 || inProportion ||
			slices.ContainsFunc(g.events, func(e *event) bool { return e.cell.zone == z && e.confirmed && e.first == g.first }) {
			zones = append(zones, z)
		}
	}
	return zones, len(zones) > 0 && len(zones) < len(compared)
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
