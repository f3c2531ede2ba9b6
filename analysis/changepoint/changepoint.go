// Package changepoint finds where a noisy, spiky series changed level.
//
// It finds the segmentation of least cost, where a value costs half its
// squared distance from its level, in standard deviations, and a change costs
// a penalty. A value's cost is capped, so that spikes do not buy a change
// (Fearnhead and Rigaill, "Changepoint detection in the presence of outliers").
// That alone would turn a steady trend into a staircase, so a run of steps
// that one ramp fits better is reported as one drift.
//
// A series whose noise is not given may also flip between two levels, which is
// no change, or make a large shift too short to pay the penalty, which is one.
package changepoint

import (
	"cmp"
	"math"
)

const (
	// outlierSigmas is the distance beyond which a value costs no more.
	outlierSigmas = 4
	// penaltyPerLog times ln n is the default cost of a change.
	penaltyPerLog = 5
)

// Options say what is known about the values. The zero value suits a series
// of which nothing is known.
type Options struct {
	// Noise is each value's standard deviation, above zero. If nil, it is
	// estimated, and two-level noise and short shifts are looked for as well.
	Noise []float64
	// Firm marks the values that cannot be spikes, such as the mean of
	// several runs that agree. One firm value can make a level. It may be nil.
	Firm []bool
	// Penalty is the cost of a change; 0 means 5 ln n.
	Penalty float64
}

// Change is a step or a drift from one level to another.
type Change struct {
	// Index is the first value off the old level, and End the first on the
	// new one. They are equal for a step.
	Index, End    int
	Before, After float64
}

// Detect returns the changes in values, which must be finite, in order.
func Detect(values []float64, opts Options) []Change {
	if len(values) < 2 {
		return nil
	}
	s := series{values: values, noise: opts.Noise, firm: opts.Firm}
	s.penalty = cmp.Or(opts.Penalty, penaltyPerLog*math.Log(float64(len(values))))
	if s.noise != nil {
		return s.changes(s.segment(nil))
	}
	sigma := estimateNoise(values)
	if sigma == 0 {
		return nil
	}
	s.noise, s.tieBreak = localNoise(values, sigma), 1e-3
	segments := s.mergeBursts(s.segment(twoLevelCandidates(values, sigma)))
	s.values = foldTwoLevels(values, segments)
	return s.changes(s.judgeShortShifts(segments))
}

type series struct {
	values, noise []float64
	firm          []bool
	penalty       float64
	// tieBreak makes an outlier beside a change a little cheaper on the nearer level.
	tieBreak float64
}

// limit is the most that the value at i can cost.
func (s series) limit(i int) float64 {
	if s.firm != nil && s.firm[i] {
		return math.Inf(1)
	}
	return outlierSigmas * outlierSigmas / 2
}

func (s series) cost(i int, level float64) float64 {
	z := (s.values[i] - level) / s.noise[i]
	cost, limit := z*z/2, s.limit(i)
	if cost <= limit {
		return cost
	}
	return limit + s.tieBreak*(1-limit/cost)
}
