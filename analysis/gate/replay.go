package gate

import (
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/changepoint"
)

const (
	// proposalPenalty is low, since every proposed change is then tested.
	// It is lower still for an adjusted time, which does not wander.
	proposalPenalty = 7
	adjustedPenalty = 5
	// hindsight allows for the many places where an older change could be put.
	// A change is older after recentBuilds, or recentAdjustedBuilds.
	hindsight            = 4
	recentBuilds         = 2
	recentAdjustedBuilds = 6
	// A rise that is doubtShare times too likely to fail a build still keeps
	// it from passing, as does a key metric's of doubtSigmas while the history is short.
	doubtShare  = 4
	doubtSigmas = 3
	shortNights = 5
	// settledBuilds is how long a lower level must hold before builds are held to
	// it, if only the clock shows it: real machines sit on another level for days.
	settledBuilds = 5
)

// event is a change of level in one cell.
type event struct {
	fit
	cell      *cell
	confirmed bool
	// left is what later falls have not taken back of a rise, in scores, and
	// undone is the build that took the rest.
	left   float64
	undone int
	// mayBeFixed means that the last build is not clearly on the raised level.
	mayBeFixed bool
	// repairs means that a fall only took back earlier rises.
	// took is what it took from each.
	repairs bool
	took    map[*event]float64
}

// replay walks the cell's nights, and notes each change from the level then current.
func (c *cell) replay(opts Options) {
	c.events, c.levels, c.dips, c.against = nil, nil, nil, nil
	settled := c.nights
	if len(settled) == 0 {
		return
	}
	if opts.Baseline != History && c.hasLastBuild() {
		settled = settled[:len(settled)-1]
	}
	level := c.walk(settled, opts)
	c.levels = append(c.levels, level)
	if opts.Baseline != History {
		c.events = nil
	}
	if !c.hasLastBuild() || len(c.nights) < 2 {
		return
	}
	last := c.nights[len(c.nights)-1:]
	switch {
	case opts.Baseline == Previous:
		c.against = c.within(Range{c.lastBuild() - 1, c.lastBuild()})
	case opts.Baseline == Level:
		c.against = level
	case len(level) > 1:
		c.against = level[:len(level)-1]
		c.doubtStanding(c.against, last[0])
	default:
		// The walk has already found the last build to be a level of its own.
		c.against = c.events[len(c.events)-1].earlier
		return
	}
	if len(c.against) > 0 {
		c.tryLast(c.step(c.against, last), opts)
	}
}

// walk tests each proposed change, and returns the nights of the final level.
func (c *cell) walk(nights []night, opts Options) (level []night) {
	var changes []changepoint.Change
	if !opts.Lenient {
		changes = c.propose(nights)
	}
	taken := 0
	for i, change := range changes {
		if change.Index < max(taken, 1) {
			continue
		}
		to := len(nights)
		if i+1 < len(changes) {
			to = max(changes[i+1].Index, change.End+1)
		}
		level, taken = c.findFixes(slices.Concat(level, nights[taken:change.Index])), to
		stretch := nights[change.Index:to]
		level = c.tryChange(c.fitNights(level, stretch, nights[change.End].build))
	}
	return c.findFixes(slices.Concat(level, nights[taken:]))
}

// tryChange records a change if it is real, and returns the nights of the level that follows.
func (c *cell) tryChange(f fit) (level []night) {
	if !c.isReal(f) {
		return slices.Concat(f.earlier, f.later)
	}
	c.levels = append(c.levels, f.earlier)
	if dip := c.briefDip(f); dip != nil {
		// The lower level was not borne out, so the one before it still holds.
		c.withdraw(dip)
		return c.tryChange(c.fitNights(dip.earlier, f.later, f.reached))
	}
	c.record(f)
	level = slices.DeleteFunc(slices.Clone(f.later), func(n night) bool { return n.build < f.reached })
	return c.rejoin(level)
}

// isSettled reports whether some nights are enough to make a level. By the
// clock, one does not count if most of its runs were set aside as slower.
func (c *cell) isSettled(level []night) bool {
	if !c.byClock() {
		return len(level) > 1
	}
	return len(slices.DeleteFunc(slices.Clone(level), func(n night) bool { return 2*len(n.kept) < n.runs })) >= settledBuilds
}

// briefDip returns the improvement that a rise ends, if it was too brief to be a level.
func (c *cell) briefDip(f fit) *event {
	if len(c.events) == 0 || f.rise < 0 || c.isSettled(f.earlier) {
		return nil
	}
	dip := c.events[len(c.events)-1]
	// A fix is only doubted by the clock, and when the level that it left was the better known.
	if dip.rise > 0 || dip.isDrift() || len(dip.took) > 0 && (!c.byClock() || !c.isSettled(dip.earlier)) {
		return nil
	}
	if rest := c.fitNights(dip.earlier, f.later, f.reached); rest.rise < 0 && c.isReal(rest) {
		return nil // Part of the improvement has lasted.
	}
	return dip
}

// withdraw takes away the last event, a dip, and restores the rises that it took back.
func (c *cell) withdraw(dip *event) {
	c.events, c.dips = c.events[:len(c.events)-1], append(c.dips, dip)
	for rise, taken := range dip.took {
		rise.left, rise.undone = rise.left+taken, 0
	}
}

func (c *cell) propose(nights []night) []changepoint.Change {
	values := make([]float64, len(nights))
	least, most := math.Inf(1), math.Inf(-1)
	for i, n := range nights {
		values[i], least, most = n.score, min(least, n.value), max(most, n.value)
	}
	if most-least < c.floor(min(math.Abs(least), math.Abs(most))) {
		return nil
	}
	opts := changepoint.Options{Noise: make([]float64, len(nights)), Firm: make([]bool, len(nights)), Penalty: proposalPenalty}
	if c.adjusted {
		opts.Penalty = adjustedPenalty
	}
	for i, n := range nights {
		opts.Noise[i], opts.Firm[i] = math.Sqrt(c.variance(n)), n.runs > 1
	}
	return changepoint.Detect(values, opts)
}

// isReal reports whether a change is significant, large enough, and more than an outlier.
func (c *cell) isReal(f fit) bool {
	alpha, recent := c.alpha, recentBuilds
	if c.adjusted {
		recent = recentAdjustedBuilds
	}
	if f.first <= c.lastBuild()-recent {
		alpha /= hindsight
	}
	if !c.passesFloors(f) || f.chance() > alpha {
		return false
	}
	if f.rise < 0 || f.isDrift() {
		return true
	}
	// If the next build is slower still, it bears a lone run out.
	next := c.within(Range{f.To, c.lastBuild() + 1})
	if countRuns(f.later) < 2 && (len(next) == 0 || next[0].score < f.later[0].score) {
		return false
	}
	return !c.couldBeFluke(f, 0)
}

// tryLast is the first-night test.
func (c *cell) tryLast(f fit, opts Options) {
	if dip := c.briefDip(f); dip != nil && c.passesFloors(f) && f.chance() < doubtShare*c.alpha {
		c.withdraw(dip)
		c.against = dip.earlier
		f = c.step(dip.earlier, f.later)
	}
	switch {
	case !opts.Lenient && c.isReal(f):
		c.record(c.backdate(f, opts))
	case f.rise < 0, !c.passesFloors(f):
	case opts.Lenient,
		f.chance() < doubtShare*c.alpha && !c.couldBeFluke(f, 1),
		c.isKey() && len(c.nights) <= shortNights && f.sigmas() > doubtSigmas:
		c.events = append(c.events, &event{fit: c.backdate(f, opts), cell: c, left: f.rise})
	}
}

// backdate moves the last build's rise back over the nights that were just as
// slow, and only stayed on the old level because the machine was doubted.
func (c *cell) backdate(f fit, opts Options) fit {
	if opts.Baseline != History || !c.byClock() || f.rise < 0 {
		return f
	}
	last, first := f.later[0], len(f.earlier)
	for ; first > 1; first-- {
		n := f.earlier[first-1]
		same := min(doubtSigmas*math.Sqrt(2*c.noise.variance(len(n.kept))), f.rise/2)
		if !c.isDisturbed(n) || math.Abs(n.score-last.score) > same {
			break
		}
	}
	return c.step(f.earlier[:first], slices.Concat(f.earlier[first:], f.later))
}

func (c *cell) record(f fit) {
	e := &event{fit: f, cell: c, confirmed: true, left: f.rise}
	if f.rise < 0 {
		e.repairs = c.takeBack(e)
	}
	c.events = append(c.events, e)
}
