package gate

import (
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/changepoint"
)

const (
	// proposalPenalty is low, since every proposed change is then tested.
	proposalPenalty = 7
	// hindsight allows for the many places where an older change could be put.
	hindsight = 4
	// A rise that is doubtShare times too likely to fail a build still keeps
	// it from passing, as does a key metric's of doubtSigmas while the history is short.
	doubtShare  = 4
	doubtSigmas = 3
	shortNights = 5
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
	// repairs means that a fall only took back earlier rises.
	repairs bool
}

// replay walks the cell's nights, and notes each change from the level then current.
func (c *cell) replay(opts Options) {
	c.events, c.levelChanges, c.against = nil, nil, nil
	settled := c.nights
	if len(settled) == 0 {
		return
	}
	if opts.Baseline != History && c.hasLastBuild() {
		settled = settled[:len(settled)-1]
	}
	level := c.walk(settled, opts)
	if !c.hasLastBuild() || len(c.nights) < 2 {
		if opts.Baseline != History {
			c.events = nil
		}
		return
	}
	last := c.nights[len(c.nights)-1:]
	switch {
	case opts.Baseline == Previous:
		c.events, c.against = nil, c.within(Range{c.lastBuild() - 1, c.lastBuild()})
	case opts.Baseline == Level:
		c.events, c.against = nil, level
	case len(level) > 1:
		c.against = level[:len(level)-1]
	default:
		// The walk has already found the last build to be a level of its own.
		c.against = c.within(Range{c.events[len(c.events)-1].From, c.lastBuild()})
		return
	}
	if len(c.against) > 0 {
		c.tryLast(c.step(c.against, last), opts)
	}
}

// walk tests each proposed change, and returns the nights of the final level.
func (c *cell) walk(nights []night, opts Options) (level []night) {
	changes := c.propose(nights)
	from := 0
	for i, change := range changes {
		to := len(nights)
		if i+1 < len(changes) {
			to = max(changes[i+1].Index, change.End+1)
		}
		if change.Index <= from {
			continue
		}
		f, _ := c.fit(shape{
			Range{nights[from].build, nights[to-1].build + 1},
			nights[change.Index-1].build, nights[change.Index].build, nights[change.End].build,
		})
		// One lucky build must not become the level that the next is held to.
		lucky := f.rise < 0 && to-change.Index == 1 && to < len(nights) && nights[to].score > nights[to-1].score && len(c.standing()) == 0
		if !lucky && !opts.Lenient && c.isReal(f) {
			c.record(f)
			from, c.levelChanges = change.End, append(c.levelChanges, f.shape)
		}
	}
	return nights[from:]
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
	for i, n := range nights {
		opts.Noise[i], opts.Firm[i] = math.Sqrt(c.noise.variance(len(n.kept))), n.runs > 1
	}
	return changepoint.Detect(values, opts)
}

// isReal reports whether a change is significant, large enough, and more than an outlier.
func (c *cell) isReal(f fit) bool {
	alpha := c.alpha
	if f.first < c.lastBuild()-1 {
		alpha /= hindsight
	}
	if !c.passesFloors(f) || f.chance() > alpha {
		return false
	}
	if f.rise < 0 || f.isDrift() {
		return true
	}
	after := c.within(Range{f.first, f.To})
	// If the next build is slower still, it bears a lone run out.
	next := c.within(Range{f.To, c.lastBuild() + 1})
	if countRuns(after) < 2 && (len(next) == 0 || next[0].score < after[0].score) {
		return false
	}
	return !c.couldBeFluke(f, 0)
}

// tryLast is the first-night test.
func (c *cell) tryLast(f fit, opts Options) {
	switch {
	case !opts.Lenient && c.isReal(f):
		c.record(f)
	case f.rise < 0:
		// A fix deserves the benefit of the doubt.
		if f.sigmas() > doubtSigmas && len(c.standing()) > 0 {
			c.takeBack(f)
		}
	case !c.passesFloors(f):
	case opts.Lenient,
		f.chance() < doubtShare*c.alpha && !c.couldBeFluke(f, 1),
		c.isKey() && len(c.nights) <= shortNights && f.sigmas() > doubtSigmas:
		c.events = append(c.events, &event{fit: f, cell: c, left: f.rise})
	}
}

func (c *cell) record(f fit) {
	e := &event{fit: f, cell: c, confirmed: true, left: f.rise}
	if f.rise < 0 {
		e.repairs = c.takeBack(f)
	}
	c.events = append(c.events, e)
}

func (c *cell) standing() []*event {
	return slices.DeleteFunc(slices.Clone(c.events), func(e *event) bool { return e.rise < 0 || e.undone > 0 })
}

// takeBack sets a fall against the standing rises, the nearest in size first,
// and reports whether they account for all of it.
func (c *cell) takeBack(fall fit) bool {
	rest := -fall.rise
	slack := func(stderr float64) float64 {
		return max(c.floor(fall.after)/c.perScore(fall.after), doubtSigmas*math.Hypot(stderr, fall.stderr))
	}
	for {
		var nearest *event
		for _, e := range c.standing() {
			if nearest == nil || math.Abs(e.left-rest) <= math.Abs(nearest.left-rest) {
				nearest = e
			}
		}
		if nearest == nil {
			return false
		}
		taken := min(rest, nearest.left)
		nearest.left, rest = nearest.left-taken, rest-taken
		if nearest.left <= min(slack(nearest.stderr), nearest.rise/2) {
			nearest.undone = fall.reached
		}
		if rest <= slack(nearest.stderr) {
			return true
		}
	}
}
