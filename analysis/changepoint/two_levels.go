package changepoint

import (
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
)

const (
	// twoLevelCost is what each value of a two-level segment pays for the choice
	// of level: one bit. So a long stay on one level is cheaper as a change.
	twoLevelCost = math.Ln2
	// twoLevelPenalties is the extra cost of starting to flip, in changes.
	twoLevelPenalties = 2
	// minFlips leaves a regression that was fixed twice as four changes.
	minFlips = 6
	// minGapSigmas is the least distance at which two levels can be told apart.
	minGapSigmas = 3

	shortestWindow, longestWindow = 8, 256
)

// twoLevelCandidates returns the pairs of levels that some window of the series flips between.
func twoLevelCandidates(values []float64, sigma float64) (found []state) {
	for size := longestWindow; size >= shortestWindow; size /= 2 {
		for from := 0; from < max(len(values)-size/2, 1) && len(found) < maxLevels; from += size / 2 {
			window := values[from:min(from+size, len(values))]
			pair := splitInTwo(window)
			known := func(st state) bool {
				return math.Abs(st.level-pair.level) < sigma/2 && math.Abs(st.level+st.gap-pair.level-pair.gap) < sigma/2
			}
			if pair.gap < minGapSigmas*sigma || slices.ContainsFunc(found, known) {
				continue
			}
			// Soon after a step there are few flips, but they are like those before it.
			if flips := pair.flips(window); flips >= minFlips || flips > 0 && slices.ContainsFunc(found, pair.hasGapOf) {
				found = append(found, pair)
			}
		}
	}
	return found
}

// splitInTwo takes the medians of the low and the high values, dividing them where spikes have no say.
func splitInTwo(values []float64) state {
	middle := (robust.Quantile(values, 0.1) + robust.Quantile(values, 0.9)) / 2
	var low, high []float64
	for _, v := range values {
		if v > middle {
			high = append(high, v)
		} else {
			low = append(low, v)
		}
	}
	if len(high) == 0 {
		return state{}
	}
	return state{robust.Median(low), robust.Median(high) - robust.Median(low)}
}

// hasGapOf reports whether the gaps agree within a fifth, as amounts or as shares of their levels.
func (st state) hasGapOf(other state) bool {
	ratio := st.gap / other.gap
	return math.Abs(ratio-1) < 0.2 || math.Abs(ratio*other.level/st.level-1) < 0.2
}

// side gives 0 for a value on the low level and 1 for one on the high level,
// within a tolerance that is a share of the gap.
func (st state) side(value, tolerance float64) (side float64, onLevel bool) {
	position := (value - st.level) / st.gap
	side = min(max(math.Round(position), 0), 1)
	return side, math.Abs(position-side) <= tolerance
}

func (st state) flips(values []float64) int {
	var sides []float64
	for _, v := range values {
		if side, onLevel := st.side(v, 0.25); onLevel {
			sides = append(sides, side)
		}
	}
	return len(slices.Compact(sides)) - 1
}

// mergeBursts joins a two-level segment to a neighbour when both spend most of
// their time on the same level: its bursts have only come closer together.
func (s series) mergeBursts(segments []segment) []segment {
	merged := segments[:1]
	for _, next := range segments[1:] {
		last := &merged[len(merged)-1]
		joins := (last.twoLevel() || next.twoLevel()) && math.Abs(s.usualLevel(*last)-s.usualLevel(next)) < s.noise[next.from]
		if !joins {
			merged = append(merged, next)
			continue
		}
		last.to = next.to
		if !last.twoLevel() {
			last.state = next.state
		}
	}
	return merged
}

// usualLevel is the level of at least two thirds of a segment's values, or NaN if there is none.
func (s series) usualLevel(seg segment) float64 {
	if !seg.twoLevel() {
		return seg.level
	}
	switch share := highShare(s.values, seg); {
	case share <= 1.0/3:
		return seg.level
	case share >= 2.0/3:
		return seg.level + seg.gap
	}
	return math.NaN()
}

// highShare is the share of the two-level segments' values that are on the high level.
func highShare(values []float64, segments ...segment) float64 {
	var high, all float64
	for _, seg := range segments {
		if !seg.twoLevel() {
			continue
		}
		for _, v := range values[seg.from:seg.to] {
			side, _ := seg.side(v, 0)
			high, all = high+side, all+1
		}
	}
	return high / all
}

// foldTwoLevels moves both levels of each two-level segment to their mean, in
// the returned values and in the segment, so that steps and drifts are fitted
// without the flips. One share serves all segments, as each one's own is noisy.
func foldTwoLevels(values []float64, segments []segment) []float64 {
	folded, share := slices.Clone(values), highShare(values, segments...)
	for k, seg := range segments {
		if !seg.twoLevel() {
			continue
		}
		for i := seg.from; i < seg.to; i++ {
			if side, onLevel := seg.side(values[i], 0.5); onLevel {
				folded[i] += (share - side) * seg.gap
			}
		}
		segments[k].level += share * seg.gap
	}
	return folded
}
