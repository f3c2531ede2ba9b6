package changepoint

import (
	"cmp"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
)

const (
	// noiseFloor is the least noise assumed, as a share of the median.
	noiseFloor = 0.005
	// Each block of values takes its noise from those within reach on either side.
	noiseBlock, noiseReach = 5, 25
)

// estimateNoise gives one standard deviation, from the differences between neighbours.
func estimateNoise(values []float64) float64 {
	steps, total := make([]float64, len(values)-1), 0.0
	for i := range steps {
		steps[i] = math.Abs(values[i+1] - values[i])
		total += steps[i]
	}
	sigma := max(robust.Median(steps)/robust.MedianGap, noiseFloor*math.Abs(robust.Median(values)))
	// A count that is mostly zero has neither a median step nor a median.
	return cmp.Or(sigma, total/float64(len(steps)))
}

// localNoise raises sigma where the series is noisier than usual, as it often
// is on a higher level. It never lowers it: a quiet stretch may be luck.
func localNoise(values []float64, sigma float64) []float64 {
	var noise []float64
	for from := 0; from < len(values); from += noiseBlock {
		near := values[max(from-noiseReach, 0):min(from+noiseBlock+noiseReach, len(values))]
		noise = append(noise, slices.Repeat([]float64{max(sigma, estimateNoise(near))}, noiseBlock)...)
	}
	return noise[:len(values)]
}
