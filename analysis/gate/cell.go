package gate

import (
	"math"
	"slices"
)

// cell is one metric in one zone, over the builds.
type cell struct {
	metric
	zone   *zone
	floors floors
	// size is the metric's usual magnitude.
	size float64
	// alpha is the cell's share of the false alarms.
	alpha   float64
	samples []sample
	nights  []night
	noise   noise
	// spikes is the share of runs that stand far above their neighbours.
	spikes float64

	// adjusted means that its times are those of the machine's usual speed.
	// unevenness is how far off that may be, for all speed lost.
	adjusted   bool
	unevenness float64
	// system is the outermost timer, short of a thread, that it lies within.
	system *cell
	// timer holds what a count costs, and price is the ms for one. onlyPriced
	// means that the count would not be gated without it.
	timer      *cell
	price      float64
	onlyPriced bool

	// What replay finds.
	events []*event
	// levels holds the nights of each level in the history, whatever the baseline.
	levels [][]night
	// dips holds the improvements that were not borne out.
	dips []*event
	// against is the nights that the last build was judged against.
	against []night
}

// sample is one run's reading.
type sample struct {
	RunIndex
	reading
	score float64
	// slowdown is the logarithm of what an adjusted value was divided by.
	slowdown float64
}

// night is the runs of one build, without the outliers.
type night struct {
	build int
	// value, score and slowdown are means over kept.
	value, score, slowdown float64
	kept                   []sample
	// runs counts the outliers too: if the fastest is slow, all are.
	runs int
	// On a disturbed machine, bias is a standard deviation that other such nights
	// share, and scatter a variance that they do not.
	bias, scatter float64
}

// score puts a value on a scale where noise is the same at any level, and
// more is worse. It is logarithmic, so that 0.01 is 1%, but turns linear as
// the value nears its floor, so that it can be zero.
func (c *cell) score(value float64) float64 { return c.sign * math.Asinh(value/c.knee()) }

// perScore is how much the metric moves, near a value, for one unit of score.
func (c *cell) perScore(value float64) float64 { return math.Hypot(value, c.knee()) }

func (c *cell) knee() float64 { return 10 * c.floors.absolute }

// byBuild returns the samples of each build that has some.
func (c *cell) byBuild() [][]sample {
	var groups [][]sample
	for from, to := 0, 0; from < len(c.samples); from = to {
		for to < len(c.samples) && c.samples[to].Build == c.samples[from].Build {
			to++
		}
		groups = append(groups, c.samples[from:to])
	}
	return groups
}

func (c *cell) rescore() {
	for i, s := range c.samples {
		c.samples[i].score = c.score(s.value)
	}
}

// byClock reports whether the cell is a timing with nothing to correct it for the machine.
func (c *cell) byClock() bool { return !c.adjusted && (c.unit == unitMS || c.ofFrames() || c.isLoad()) }

func (c *cell) gatherNights() {
	var builds [][]sample
	var played []int
	for _, runs := range c.byBuild() {
		kept := slices.DeleteFunc(slices.Clone(runs), func(s sample) bool { return c.zone.outlier[s.Build][s.Run] })
		if len(kept) > 0 {
			builds, played = append(builds, kept), append(played, len(runs))
		}
	}
	lead := c.longestLead(builds)
	for i, kept := range builds {
		n := c.newNight(kept, lead)
		n.runs = played[i]
		c.nights = append(c.nights, n)
	}
	if c.byClock() {
		c.doubtClock()
	}
}

// newNight counts no run as more than a lead behind the fastest.
func (c *cell) newNight(kept []sample, lead float64) night {
	n, limit, share := night{build: kept[0].Build, kept: kept}, fastest(kept)+lead, 1/float64(len(kept))
	for _, s := range kept {
		if s.score > limit {
			s.score, s.value = limit, c.knee()*math.Sinh(limit)
		}
		n.value, n.score, n.slowdown = n.value+share*s.value, n.score+share*s.score, n.slowdown+share*s.slowdown
	}
	if c.adjusted {
		c.doubtAdjustment(&n)
	}
	return n
}

// variance is that of a night's score.
func (c *cell) variance(n night) float64 {
	return c.noise.variance(len(n.kept)) + n.scatter + n.bias*n.bias
}

func (c *cell) meanScore(nights []night) float64 {
	var m mean
	for _, n := range nights {
		m.add(n.score, 1/c.variance(n))
	}
	return m.value()
}

// lastBuild is the index of the build being judged.
func (c *cell) lastBuild() int { return len(c.zone.summaries) - 1 }

// hasLastBuild reports whether the last build has the metric.
func (c *cell) hasLastBuild() bool {
	return len(c.nights) > 0 && c.nights[len(c.nights)-1].build == c.lastBuild()
}

// within returns the nights of some builds.
func (c *cell) within(r Range) []night {
	nights := c.nights
	for len(nights) > 0 && nights[0].build < r.From {
		nights = nights[1:]
	}
	for len(nights) > 0 && nights[len(nights)-1].build >= r.To {
		nights = nights[:len(nights)-1]
	}
	return nights
}

// baseline is the newest unbroken stretch of the nights that the last was judged against.
func (c *cell) baseline() Range {
	r := Range{c.against[0].build, c.against[len(c.against)-1].build + 1}
	for i := 1; i < len(c.against); i++ {
		if len(c.within(Range{c.against[i-1].build + 1, c.against[i].build})) > 0 {
			r.From = c.against[i].build
		}
	}
	return r
}

func countRuns(nights []night) (runs int) {
	for _, n := range nights {
		runs += n.runs
	}
	return runs
}
