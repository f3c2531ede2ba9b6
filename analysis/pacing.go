package analysis

import (
	"math"
	"sort"

	"github.com/telemd/telemd/analysis/internal/hitch"
)

// stutterRatio is how far over the moving average a frame stutters.
const stutterRatio = 2.5

// Hitches returns the indexes of the frames that are hitches, in every phase.
// They mean nothing in a sampled run, whose neighbours are not consecutive.
func (t *Timeline) Hitches() []int {
	rule := hitch.Rule{MinMS: hitch.DefaultMinMS, Ratio: hitch.DefaultRatio, QuietMS: hitch.DefaultQuietMS}
	var detector hitch.Detector
	var indexes []int
	for i, ms := range t.FrameMS {
		if i > 0 && t.Frame[i] != t.Frame[i-1]+1 {
			detector = hitch.Detector{}
		}
		if detector.Next(rule, t.TimeMS[i], float64(ms)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (f frameSummarizer) pacing(spans []Span, frames []float32, z ZoneSummary) *Pacing {
	p := &Pacing{StutterPct: stutterPct(frames, z.FrameMS.Mean)}
	refreshes := 0.0
	for i, span := range spans {
		p.Hitches += sort.SearchInts(f.hitches, span.To) - sort.SearchInts(f.hitches, span.From)
		held := f.timeline.FrameMS[span.From:span.To]
		if i == len(spans)-1 {
			held = held[:len(held)-1]
		}
		refreshes += f.opts.target(span.Zone) * sum(held) / 1000
	}
	if z.Seconds > 0 {
		p.HitchesPerMinute = float64(p.Hitches) * 60 / z.Seconds
	}
	if expected := math.Floor(refreshes); expected > 0 {
		p.MissedVsyncPct = 100 * max(expected-float64(len(frames)), 0) / expected
	}
	return p
}

// stutterPct compares each frame with the average of a window that ends with it.
func stutterPct(frames []float32, meanMS float64) float64 {
	if meanMS <= 0 {
		return 0
	}
	window := max(1, int(math.Round(10*math.Sqrt(meanMS))))
	windowMS, stutterMS := 0.0, 0.0
	for i, ms := range frames {
		windowMS += float64(ms)
		if i >= window {
			windowMS -= float64(frames[i-window])
		}
		if float64(ms)*float64(min(i+1, window)) > stutterRatio*windowMS {
			stutterMS += float64(ms)
		}
	}
	return 100 * stutterMS / (meanMS * float64(len(frames)))
}
