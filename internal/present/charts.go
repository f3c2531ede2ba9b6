package present

import "github.com/telemd/telemd/analysis"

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
