package changepoint

import "slices"

// maxLevels bounds the candidate levels, and so keeps the search linear.
const maxLevels = 1000

// segment is the values from index from up to to, and their level.
type segment struct {
	from, to int
	level    float64
}

// segment returns the segmentation of least cost over the candidate levels.
func (s series) segment() []segment {
	levels := s.candidateLevels()
	// For each level: the least cost of ending on it, and where that stay began.
	costs, starts := make([]float64, len(levels)), make([]int, len(levels))
	lastOfBest := make([]segment, len(s.values))
	best := 0.0
	for i := range s.values {
		change, winner := best+s.penalty, 0
		for k, level := range levels {
			if costs[k] > change {
				costs[k], starts[k] = change, i
			}
			costs[k] += s.cost(i, level)
			if costs[k] < costs[winner] {
				winner = k
			}
		}
		best, lastOfBest[i] = costs[winner], segment{starts[winner], i + 1, levels[winner]}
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
