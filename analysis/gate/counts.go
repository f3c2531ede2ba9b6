package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// A count has no timing noise. Priced at what one of its kind costs, it shows
// a regression on any machine, and tells more work from dearer work.

// timers lists the stats that may hold what a count costs, the most specific first.
func (m metric) timers() []string {
	if m.unit != unitCount && m.unit != "" {
		return nil
	}
	if tier, ok := strings.CutPrefix(m.id, "tier/"); ok {
		return []string{"tier_ms/" + tier}
	}
	switch {
	case m.id == "spawn/count":
		return []string{"spawn/ms", "cpu/spawn"}
	case m.id == "perception/traces":
		return []string{"cpu/perception"}
	case strings.HasSuffix(m.id, "drawcalls"), strings.HasSuffix(m.id, "draw_calls"):
		return []string{"render/drawcalls", "render_ms"}
	}
	return nil
}

// findPrice links a count to its timer. One with no direction of its own is
// then gated, from the rise that costs as much as the least time that counts.
func (c *cell) findPrice() {
	for _, id := range c.timers() {
		if timer := c.zone.byID[id]; c.timer == nil && timer != nil && timer.unit == unitMS && timer.size > 0 && c.size > 0 {
			c.timer = timer
		}
	}
	if c.timer == nil {
		return
	}
	totalMS := 0.0
	for _, s := range c.timer.samples {
		totalMS += s.value * float64(s.count) / float64(len(c.timer.samples))
	}
	c.price = totalMS / c.zone.frames / c.size
	if !c.gated && c.price > 0 {
		c.gated, c.unit, c.onlyPriced = true, unitCount, true
		c.floors.relative, c.floors.absolute = c.timer.floors.relative, c.zone.leastMS/c.price
		c.rescore()
	}
}

// addedMS is what a change of a time, or of a count with a price, adds to a frame.
func (c *cell) addedMS(f fit) float64 { return (f.after - f.before) * cmp.Or(c.price, 1) }

// isFree reports whether a count's timer rules out most of what the count
// should have cost, as when more agents are each made cheaper.
func (e *event) isFree() bool {
	if !e.cell.onlyPriced {
		return false
	}
	f, ok := e.cell.timer.refit(e.fit)
	if !ok {
		return true
	}
	low, high := e.cell.timer.interval(f)
	return max(low/e.cell.addedMS(e.fit), high/e.cell.addedMS(e.fit)) < 0.25
}

// splitByCounts moves the part of a timer's rise that a count explains to a
// cause of its own. analysis.Explain has done so for tiers.
func splitByCounts(x analysis.Explanation, events []*event) analysis.Explanation {
	done := map[*cell]bool{}
	for _, e := range events {
		timer := e.cell.timer
		if timer == nil || timer.zone != events[0].cell.zone || done[timer] || e.rise < 0 || strings.HasPrefix(timer.id, "tier_ms/") {
			continue
		}
		done[timer] = true
		i := slices.IndexFunc(x.Causes, func(cause analysis.Cause) bool { return strings.EqualFold(cause.Name, timer.id) })
		if i < 0 {
			continue
		}
		more := analysis.Cause{Name: timer.name, MS: math.Min(e.cell.addedMS(e.fit), x.Causes[i].MS), Kind: analysis.CauseCount}
		x.Causes[i].MS -= more.MS
		x.Causes = slices.DeleteFunc(append(x.Causes, more), func(cause analysis.Cause) bool { return cause.MS == 0 })
	}
	slices.SortStableFunc(x.Causes, func(a, b analysis.Cause) int { return cmp.Compare(b.MS, a.MS) })
	return x
}
