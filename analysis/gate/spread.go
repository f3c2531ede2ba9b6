package gate

import (
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
)

const (
	// learntDF is how many nights it takes for their own spread to replace all else.
	learntDF = 10
	// leastNightNoise is assumed however well nights agree.
	leastNightNoise = 0.006
	// farSigmas is the most that one night adds to that spread. Three normal
	// values in four lie within upperQuartileDistance of their mean.
	farSigmas             = 2.5
	upperQuartileDistance = 1.15
	// A series that has twice left its level by less than twoLevelSize, and come back, has two levels.
	twoLevelSize = 0.12
)

// refineNoise sets the noise by the spread of the nights around the levels
// that were found. Neighbours understate a series that wanders.
func (c *cell) refineNoise(opts Options) (changed bool) {
	levels := c.levels
	if c.hasTwoLevels() {
		levels = c.mergedLevels()
	}
	var distances []float64
	var df float64
	var perRun mean
	// The last level takes in the earlier ones that it has rejoined.
	counted := map[int]bool{c.lastBuild(): true}
	for _, level := range slices.Backward(levels) {
		level = slices.DeleteFunc(slices.Clone(level), func(n night) bool { return counted[n.build] })
		if len(level) < 2 {
			continue
		}
		centre := c.meanScore(level)
		for _, n := range level {
			// A disturbed night is expected to lie further out.
			distances = append(distances, math.Abs(n.score-centre)*math.Sqrt(c.noise.variance(len(n.kept))/c.variance(n)))
			perRun.add(1/float64(len(n.kept)), 1)
			counted[n.build] = true
		}
		df += float64(len(level) - 1)
	}
	// A lone night far from the rest is a passing fault, and counts only so much.
	squares, most := 0.0, farSigmas*robust.Quantile(distances, 0.75)/upperQuartileDistance
	for _, distance := range distances {
		squares += min(distance, most) * min(distance, most)
	}
	if df < priorDF {
		return false
	}
	seen, known := squares/df, c.noise.night+c.noise.run*perRun.value()
	switch {
	case seen >= known:
		c.noise.night += seen - known
	case df < learntDF:
		return false
	case !c.isKey():
		// Only what steps added to the gaps between nights is taken back.
		c.noise.night = max(c.noise.night+seen-known, min(c.noise.night, c.noise.run/df))
	default:
		// The nights have shown their noise, and outweigh what the runs suggested.
		seen = max(seen, min(known, leastNightNoise*leastNightNoise))
		c.noise.run, c.noise.night = c.noise.run*seen/known, c.noise.night*seen/known
	}
	c.noise.nightDF = max(c.noise.nightDF, df)
	c.allowForWander(opts)
	return true
}

// hasTwoLevels counts only the excursions that the machine may have made.
func (c *cell) hasTwoLevels() bool {
	excursions := slices.Clone(c.dips)
	for _, e := range c.events {
		if e.undone > 0 {
			excursions = append(excursions, e)
		}
	}
	return c.byClock() && len(slices.DeleteFunc(excursions, func(e *event) bool {
		return math.Abs(e.rise) > twoLevelSize || e.isOfSystems()
	})) >= 2
}

// isOfSystems reports whether systems that moved against the others, at the
// same build, account for most of a change by the clock.
func (e *event) isOfSystems() bool {
	ms := 0.0
	for _, c := range e.cell.zone.cells {
		if !c.adjusted || !isThread(c.parent) {
			continue
		}
		for _, own := range slices.Concat(c.events, c.dips) {
			if own.confirmed && own.first == e.first {
				ms += c.addedMS(own.fit)
			}
		}
	}
	return ms/(e.after-e.before) > 0.5
}

// mergedLevels joins neighbouring levels that are near enough to be the series' two.
func (c *cell) mergedLevels() (merged [][]night) {
	for i, level := range c.levels {
		if i == 0 || math.Abs(c.meanScore(level)-c.meanScore(c.levels[i-1])) > twoLevelSize {
			merged = append(merged, nil)
		}
		merged[len(merged)-1] = append(merged[len(merged)-1], level...)
	}
	for i, level := range merged {
		slices.SortFunc(level, func(a, b night) int { return a.build - b.build })
		merged[i] = slices.CompactFunc(level, func(a, b night) bool { return a.build == b.build })
	}
	return merged
}
