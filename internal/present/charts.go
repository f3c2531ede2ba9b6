package present

import (
	"slices"

	"github.com/telemd/telemd/analysis"
)

// Step is a bar of a waterfall, which runs From where the one before it ended.
type Step struct {
	analysis.Cause
	From, To float64
}

// Waterfall lays causes end to end, and then the unexplained rest, whose end is
// the total. Low and high bound every bar.
func Waterfall(causes []analysis.Cause, unexplainedMS float64) (steps []Step, low, high float64) {
	sum := 0.0
	for _, cause := range append(slices.Clone(causes), analysis.Cause{Name: "unexplained", MS: unexplainedMS}) {
		steps = append(steps, Step{cause, sum, sum + cause.MS})
		sum += cause.MS
		low, high = min(low, sum), max(high, sum)
	}
	return steps, low, high
}

// Histogram is the extent of some distributions of frame time that share a chart.
type Histogram struct {
	// Frames counts each side's frames, of which its bars are shares. Tallest is the largest share, or 0 with no frames.
	Frames                 []float64
	LowMS, HighMS, Tallest float64
}

// NewHistogram measures sides whose bins come in order.
func NewHistogram(sides ...[]analysis.Bin) Histogram {
	var h Histogram
	for _, bins := range sides {
		frames := Frames(bins)
		h.Frames = append(h.Frames, frames)
		if frames == 0 {
			continue
		}
		if h.Tallest == 0 || bins[0].FromMS < h.LowMS {
			h.LowMS = bins[0].FromMS
		}
		for _, bin := range bins {
			h.HighMS, h.Tallest = max(h.HighMS, bin.ToMS), max(h.Tallest, float64(bin.Count)/frames)
		}
	}
	return h
}

// Frames adds up bins.
func Frames(bins []analysis.Bin) (frames float64) {
	for _, bin := range bins {
		frames += float64(bin.Count)
	}
	return frames
}
