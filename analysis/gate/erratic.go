package gate

import (
	"math"
)

// Real captures hold stats that are steady in most runs and several times
// larger in a few, such as streaming or garbage collection. No standard
// deviation describes them, and among hundreds some will spike in two runs
// at once. So a rise in a minor metric must also be unlikely as a fluke.

// spikeSigmas is how far a run must stand above both its neighbours to be a spike.
const spikeSigmas = 5

// measureSpikes notes the share of the cell's runs that are spikes.
func (c *cell) measureSpikes() {
	var runs []sample
	for _, n := range c.nights {
		// A lone last run may be the start of a shift.
		if n.build < c.lastBuild() || len(n.kept) > 1 {
			runs = append(runs, n.kept...)
		}
	}
	limit := spikeSigmas * gapSigma(scoresOf(runs), minorNoise)
	for i, s := range runs {
		above := func(j int) bool {
			return j < 0 || j == len(runs) || s.score-runs[j].score > limit && c.sign*(s.value-runs[j].value) > c.floor(runs[j].value)
		}
		if len(runs) > 1 && above(i-1) && above(i+1) {
			c.spikes += 1 / float64(len(runs))
		}
	}
}

// couldBeFluke reports whether all the runs after a step, and some more,
// might be high by chance.
func (c *cell) couldBeFluke(f fit, more int) bool {
	if c.isKey() {
		return false
	}
	least, runs := math.Inf(1), float64(more)
	for _, n := range f.later {
		least, runs = min(least, fastest(n.kept)), runs+float64(len(n.kept))
	}
	var reached, all float64
	for _, n := range f.earlier {
		for _, s := range n.kept {
			all++
			// The runs of a steady system overlap those of a slightly dearer one.
			if s.score >= least && (c.spikes > 0 || !c.adjusted) {
				reached++
			}
		}
	}
	if rate := max(reached/all, c.spikes); rate > 0 {
		return math.Pow(rate, runs) > c.alpha
	}
	// It has never spiked. Its neighbours say how often an erratic stat hides that long.
	hidden := 0.0
	for _, other := range c.zone.cells {
		hidden += math.Pow(other.spikes, runs) * math.Pow(1-other.spikes, all)
	}
	return hidden > c.alpha*float64(max(len(c.zone.cells), leastMinorCells))
}
