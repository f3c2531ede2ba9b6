package gate

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// shape is how a change unfolds: the builds up to previous are on the old
// level, those from reached on are on the new, and any between are on the way.
type shape struct {
	Range
	previous, first, reached int
}

// progress is how far a build has come, from 0 to 1.
func (s shape) progress(build int) float64 {
	if build < s.first {
		return 0
	}
	return min(float64(build-s.previous)/float64(s.reached-s.previous), 1)
}

func (s shape) isDrift() bool { return s.reached > s.first }

// fit is a shape's two levels in one cell.
type fit struct {
	shape
	before, after float64
	// earlier and later are the nights on each side. A level can skip builds.
	earlier, later []night
	// rise is in scores, so it is positive for the worse, and stderr is its standard error.
	rise, stderr, df float64
}

// fit measures a shape in the cell. It fails if a side has no nights.
func (c *cell) fit(s shape) (fit, bool) {
	earlier, later := c.within(Range{s.From, s.first}), c.within(Range{s.first, s.To})
	if len(earlier) == 0 || len(later) == 0 {
		return fit{}, false
	}
	return c.regress(s, earlier, later), true
}

// refit measures another cell's change in this one, over the same builds.
func (c *cell) refit(f fit) (fit, bool) {
	same := func(others []night) (nights []night) {
		for _, n := range others {
			nights = append(nights, c.within(Range{n.build, n.build + 1})...)
		}
		return nights
	}
	earlier, later := same(f.earlier), same(f.later)
	if len(earlier) == 0 || len(later) == 0 {
		return fit{}, false
	}
	return c.regress(f.shape, earlier, later), true
}

// fitNights fits a change that starts between two sets of nights and is complete at a build.
func (c *cell) fitNights(earlier, later []night, reached int) fit {
	first := later[0].build
	previous := c.within(Range{0, first})
	span := Range{earlier[0].build, later[len(later)-1].build + 1}
	return c.regress(shape{span, previous[len(previous)-1].build, first, reached}, earlier, later)
}

func (c *cell) step(earlier, later []night) fit { return c.fitNights(earlier, later, later[0].build) }

func (c *cell) regress(s shape, earlier, later []night) fit {
	var w, u, uu, y, uy, v, uv, bias float64
	for _, side := range [][]night{earlier, later} {
		var shared mean
		for _, n := range side {
			weight, at := 1/c.variance(n), s.progress(n.build)
			w, u, uu = w+weight, u+weight*at, uu+weight*at*at
			y, uy = y+weight*n.score, uy+weight*at*n.score
			v, uv = v+weight*n.value, uv+weight*at*n.value
			shared.add(n.bias, weight)
		}
		bias = math.Hypot(bias, shared.value())
	}
	spread := uu - u*u/w
	change := (uv - u*v/w) / spread
	before := (v - change*u) / w
	// No number of nights averages away a wandering level, or a disturbance that they share.
	stderr := max(1/math.Sqrt(spread), math.Hypot(c.noise.wander, bias))
	return fit{
		shape: s, before: before, after: before + change, earlier: earlier, later: later,
		rise: (uy - u*y/w) / spread, stderr: stderr, df: c.noise.df(len(later[len(later)-1].kept)),
	}
}

// at is the fitted level at a build.
func (f fit) at(build int) float64 { return f.before + (f.after-f.before)*f.progress(build) }

func (f fit) sigmas() float64 { return math.Abs(f.rise) / f.stderr }

// chance is how often noise alone goes this far in this direction.
func (f fit) chance() float64 {
	t := f.sigmas()
	return mathext.RegIncBeta(f.df/2, 0.5, f.df/(f.df+t*t)) / 2
}

// critical is the value that Student's t passes with the given chance.
func critical(chance, df float64) float64 {
	return math.Sqrt(df * (1/mathext.InvRegIncBeta(df/2, 0.5, 2*chance) - 1))
}

// floor is the least change from a level that counts.
func (c *cell) floor(level float64) float64 {
	return max(c.floors.absolute, c.floors.relative*math.Abs(level))
}

func (c *cell) passesFloors(f fit) bool {
	return math.Abs(f.after-f.before) >= c.floor(f.before) && c.sign*(f.after-f.before)*f.rise > 0 && !c.onlyOthersMoved(f)
}

// interval bounds the change, in the metric's unit, with 95% confidence.
func (c *cell) interval(f fit) (low, high float64) {
	margin := critical(0.025, f.df) * f.stderr * c.perScore(f.after)
	return f.after - f.before - margin, f.after - f.before + margin
}

// detectable is the least rise from the baseline that would keep the last build from passing 19 times in 20.
func (c *cell) detectable() (level, rise float64) {
	const sigmasFor19In20 = 1.645
	f := c.step(c.against, c.nights[len(c.nights)-1:])
	from := c.score(f.before)
	needed := max(critical(doubtShare*c.alpha, f.df)*f.stderr, c.score(f.before+c.floor(f.before))-from)
	return f.before, c.knee()*math.Sinh(from+needed+sigmasFor19In20*f.stderr) - f.before
}

func (c *cell) detectablePct() float64 {
	level, rise := c.detectable()
	if level <= 0 {
		return 0
	}
	return 100 * rise / level
}

// runsToSettle is how many more runs of the last build would confirm a rise
// that holds, or 0 if the noise between nights is too great for any number.
func (c *cell) runsToSettle(f fit) int {
	const most = 8
	last := c.nights[len(c.nights)-1]
	if last.runs < 2 {
		return 1
	}
	kept := len(last.kept)
	for more := 1; more <= most; more++ {
		better := c.noise
		better.runDF += float64(more)
		variance := f.stderr*f.stderr - c.noise.variance(kept) + better.variance(kept+more)
		if variance > 0 && f.rise/math.Sqrt(variance) > critical(c.alpha, better.df(kept+more)) {
			return more
		}
	}
	return 0
}
