package changepoint

import (
	"math"
	"slices"
)

// maxLevels bounds the candidate levels, and so keeps the search linear.
const maxLevels = 1000

// state is one level or, if gap is above zero, noise that flips between level and level+gap.
type state struct{ level, gap float64 }

func (st state) twoLevel() bool { return st.gap > 0 }

// segment is the values from index from up to to, and their state.
type segment struct {
	from, to int
	state
}

// segment returns the segmentation of least cost over the candidate levels and twoLevel.
func (s series) segment(twoLevel []state) []segment {
	var states []state
	for _, level := range s.candidateLevels() {
		states = append(states, state{level: level})
	}
	states = append(states, twoLevel...)
	// For each state: the least cost of ending in it, and where that segment began.
	costs, starts := slices.Repeat([]float64{math.Inf(1)}, len(states)), make([]int, len(states))
	lastOfBest := make([]segment, len(s.values))
	change := 0.0
	for i := range s.values {
		winner, entry := 0, twoLevelPenalties*s.penalty
		if i > 0 && lastOfBest[i-1].twoLevel() {
			entry = 0
		}
		for k, st := range states {
			start, cost := change, s.cost(i, st.level)
			if st.twoLevel() {
				start, cost = change+entry, min(cost, s.cost(i, st.level+st.gap))+twoLevelCost
			}
			if costs[k] > start {
				costs[k], starts[k] = start, i
			}
			costs[k] += cost
			if costs[k] < costs[winner] {
				winner = k
			}
		}
		change, lastOfBest[i] = costs[winner]+s.penalty, segment{starts[winner], i + 1, states[winner]}
	}
	var segments []segment
	for end := len(s.values); end > 0; end = lastOfBest[end-1].from {
		segments = append(segments, lastOfBest[end-1])
	}
	slices.Reverse(segments)
	return segments
}

// candidateLevels thins the values themselves to a quarter of a standard
// deviation apart, or wider if that would leave too many.
func (s series) candidateLevels() []float64 {
	sorted := slices.Clone(s.values)
	slices.Sort(sorted)
	spacing := slices.Min(s.noise) / 4
	levels := thin(sorted, spacing)
	if len(levels) <= maxLevels {
		return levels
	}
	// Far-flung spikes must not crowd out the levels where most values lie.
	common := make([]float64, maxLevels)
	for i := range common {
		common[i] = sorted[i*(len(sorted)-1)/(maxLevels-1)]
	}
	return thin(common, spacing)
}

func thin(sorted []float64, spacing float64) []float64 {
	kept := []float64{sorted[0]}
	for _, value := range sorted[1:] {
		if value-kept[len(kept)-1] > spacing {
			kept = append(kept, value)
		}
	}
	return kept
}
