package changepoint

import (
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
)

const (
	// minShortShift is the fewest values that make a shift, and not spikes.
	minShortShift = 3
	// A short shift is at least this many standard deviations, and this share of its level.
	shortShiftSigmas, shortShiftShare = 6, 0.2
	// flipMargin is how many times larger than the series' flips a short shift must be.
	flipMargin = 1.5

	// rarityReach is how many values on each side show what is usual for the series.
	rarityReach = 500
	// maxSimilarRuns is how often the like of a short shift may occur within that reach.
	maxSimilarRuns = 2
	// maxChance bounds the chance that lone spikes lined up to make it.
	maxChance = 0.01
)

// judgeShortShifts gives a segment of its own to each run of outliers that is
// large, steady and rare. With their cost capped, the segmentation needs up to
// a dozen values to accept a shift of any size.
func (s series) judgeShortShifts(segments []segment) (split []segment) {
	residuals, minShare := make([]float64, len(s.values)), shortShiftShare
	for _, seg := range segments {
		for i := seg.from; i < seg.to; i++ {
			residuals[i] = s.values[i] - seg.level
		}
		if seg.twoLevel() {
			minShare = max(minShare, flipMargin*seg.gap/max(math.Abs(seg.level), seg.gap))
		}
	}
	for _, seg := range s.dropBurstsAtEnds(segments, residuals) {
		var to int
		for from := seg.from; from < seg.to; from = max(to, from+1) {
			to = from
			for to < seg.to && residuals[to]*math.Copysign(1, residuals[from]) > outlierSigmas*s.noise[to] {
				to++
			}
			if to-from < minShortShift {
				continue
			}
			run, noise := residuals[from:to], s.noise[from]
			shift := robust.Median(run)
			large := math.Abs(shift) > max(shortShiftSigmas*noise, minShare*math.Abs(seg.level))
			// Two-level noise goes on flipping during a shift.
			steady := seg.twoLevel() || mostlyWithin(run, shift, math.Abs(shift)/16+shortShiftSigmas*noise)
			if large && steady && isRare(residuals, from, to, shift) {
				split = append(split, segment{seg.from, from, seg.state}, segment{from, to, state{level: seg.level + shift}})
				seg.from = to
			}
		}
		split = append(split, seg)
	}
	return slices.DeleteFunc(split, func(seg segment) bool { return seg.from == seg.to })
}

// mostlyWithin reports whether five in six of the values are within a distance of level.
func mostlyWithin(values []float64, level, distance float64) bool {
	near := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.Abs(v-level) > distance })
	return 6*len(near) >= 5*len(values)
}

// dropBurstsAtEnds undoes a first or last segment that is one more of the
// series' bursts, and was accepted only because it needs one change there, not two.
func (s series) dropBurstsAtEnds(segments []segment, residuals []float64) []segment {
	isBurst := func(seg, neighbour segment) bool {
		short := float64(seg.to-seg.from)*s.limit(seg.from) < 2*s.penalty
		return short && !isRare(residuals, seg.from, seg.to, seg.level-neighbour.level)
	}
	if len(segments) > 1 && isBurst(segments[0], segments[1]) {
		segments = segments[1:]
		segments[0].from = 0
	}
	if last := len(segments) - 1; last > 0 && isBurst(segments[last], segments[last-1]) {
		segments = segments[:last]
		segments[last-1].to = len(s.values)
	}
	return segments
}

// isRare compares a run with the other values near it that went half as far:
// they must not often come in runs half as long, or be common enough to line up.
func isRare(residuals []float64, from, to int, shift float64) bool {
	first, end := max(from-rarityReach, 0), min(to+rarityReach, len(residuals))
	var spikes, similarRuns, length int
	for i := first; i < end; i++ {
		if (i >= from && i < to) || residuals[i]/shift <= 0.5 {
			length = 0
			continue
		}
		spikes, length = spikes+1, length+1
		if length == (to-from+1)/2 {
			similarRuns++
		}
	}
	n := float64(end - first)
	return similarRuns <= maxSimilarRuns && n*math.Pow(float64(spikes)/n, float64(to-from)) < maxChance
}
