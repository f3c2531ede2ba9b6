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
	// rise is in scores, so it is positive for the worse, and stderr is its standard error.
	rise, stderr, df float64
}

// fit regresses the cell's nights on a shape. It fails if a side has none.
func (c *cell) fit(s shape) (fit, bool) {
	nights := c.within(s.Range)
	if len(nights) < 2 || nights[0].build >= s.first || nights[len(nights)-1].build < s.first {
		return fit{}, false
	}
	var w, u, uu, y, uy, v, uv float64
	for _, n := range nights {
		weight, at := 1/c.noise.variance(len(n.kept)), s.progress(n.build)
		w, u, uu = w+weight, u+weight*at, uu+weight*at*at
		y, uy = y+weight*n.score, uy+weight*at*n.score
		v, uv = v+weight*n.value, uv+weight*at*n.value
	}
	spread := uu - u*u/w
	change := (uv - u*v/w) / spread
	before := (v - change*u) / w
	return fit{
		shape: s, before: before, after: before + change,
		rise: (uy - u*y/w) / spread, stderr: 1 / math.Sqrt(spread), df: c.noise.df(len(nights[len(nights)-1].kept)),
	}, true
}

// step fits a step between two adjoining stretches of nights.
func (c *cell) step(before, after []night) fit {
	first := after[0].build
	f, _ := c.fit(shape{Range{before[0].build, after[len(after)-1].build + 1}, before[len(before)-1].build, first, first})
	return f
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
	return math.Abs(f.after-f.before) >= c.floor(f.before) && c.sign*(f.after-f.before)*f.rise > 0
}

// interval bounds the change, in the metric's unit, with 95% confidence.
func (c *cell) interval(f fit) (low, high float64) {
	margin := critical(0.025, f.df) * f.stderr * c.perScore(f.after)
	return f.after - f.before - margin, f.after - f.before + margin
}

func (c *cell) detectablePct() float64 {
	const sigmasFor19In20 = 1.645
	f := c.step(c.against, c.nights[len(c.nights)-1:])
	if f.before <= 0 {
		return 0
	}
	needed := max(critical(c.alpha, f.df)*f.stderr, math.Log1p(c.floor(f.before)/f.before))
	return 100 * math.Expm1(needed+sigmasFor19In20*f.stderr)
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
