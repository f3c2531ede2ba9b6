package bisect

import (
	"math"
	"slices"
)

const (
	// creepOdds are the prior odds of a cost that built up slowly, against one culprit.
	creepOdds = 0.3
	// fewestToCreep suspects can share a rise so that none of them is a culprit.
	fewestToCreep = 8
)

// creep is the probability that every suspect added a little, rather than one or two of them all of it.
// Such a slope offers the search one suspect after another, until one loses its pairs by chance.
func (w *weighing) creep() float64 {
	if len(w.found) > 0 || w.suspects < fewestToCreep {
		return 0
	}
	shares := map[int]float64{}
	for _, o := range w.observations {
		if _, known := shares[o.revision]; !known {
			shares[o.revision] = w.graph.shareHeld(o.revision)
		}
	}
	// The ends' rise is known only roughly.
	scales := []float64{0.7, 1, 1.3}
	level := filter{graph: w.graph, observations: slices.Clone(w.observations), rise: w.rise}
	var slope, steps float64
	for _, scale := range scales {
		for i, o := range w.observations {
			level.observations[i].value = o.value - scale*w.rise*shares[o.revision]
		}
		for _, m := range w.machines {
			weight, _ := level.explain(nil, m)
			slope += creepOdds * anotherCulprit * math.Exp(weight-w.best.logWeight) / float64(len(scales))
		}
	}
	for _, a := range w.accounts {
		steps += math.Exp(a.logWeight - w.best.logWeight)
	}
	return 1 - steps/(slope+steps)
}

// shareHeld is the share of the range's changes that a revision holds.
func (g *graph) shareHeld(revision int) float64 {
	var held, all float64
	for change, r := range g.revisions {
		if !r.Outside {
			all++
			held += float64(g.holds[revision].Bit(change))
		}
	}
	return held / all
}
