// Package robust holds the order statistics that the analyses of history share.
package robust

import "slices"

// MedianGap and QuartileGap are the median and the lower quartile of the
// distance between two normal values, in standard deviations.
const (
	MedianGap   = 0.9539
	QuartileGap = 0.4506
)

// Median returns the middle value, the lower of two, or 0 if there is none.
func Median(values []float64) float64 { return Quantile(values, 0.5) }

// Quantile returns the value at a share of the way through the sorted
// values, rounding down, or 0 if there is none. It leaves values as they are.
func Quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(share*float64(len(sorted)-1))]
}
