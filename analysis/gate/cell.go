package gate

import "math"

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

	// What replay finds.
	events []*event
	// levelChanges are the changes in the history, whatever the baseline.
	levelChanges []shape
	// against is the nights that the last build was judged against.
	against []night
}

// sample is one run's reading.
type sample struct {
	RunIndex
	reading
	score float64
}

// night is the runs of one build, without the outliers.
type night struct {
	build int
	// value and score are means over kept.
	value, score float64
	kept         []sample
	// runs counts the outliers too: if the fastest is slow, all are.
	runs int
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

func (c *cell) gatherNights() {
	kept := make([]sample, 0, len(c.samples))
	for _, runs := range c.byBuild() {
		n, from := night{build: runs[0].Build, runs: len(runs)}, len(kept)
		for _, s := range runs {
			if !c.zone.outlier[s.Build][s.Run] {
				kept, n.value, n.score = append(kept, s), n.value+s.value, n.score+s.score
			}
		}
		n.kept = kept[from:]
		if len(n.kept) > 0 {
			n.value, n.score = n.value/float64(len(n.kept)), n.score/float64(len(n.kept))
			c.nights = append(c.nights, n)
		}
	}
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

func (c *cell) baseline() Range {
	return Range{c.against[0].build, c.against[len(c.against)-1].build + 1}
}

func countRuns(nights []night) (runs int) {
	for _, n := range nights {
		runs += n.runs
	}
	return runs
}
