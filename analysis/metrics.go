package analysis

import (
	"math"
	"slices"
)

// frameSummarizer computes the frame figures of any set of a timeline's spans.
type frameSummarizer struct {
	timeline *Timeline
	opts     SummaryOptions
	hitches  []int
}

func (f frameSummarizer) summarize(zone string, spans []Span) ZoneSummary {
	z := ZoneSummary{Zone: zone, TargetFPS: f.opts.target(zone)}
	var frames []float32
	over := 0
	for _, span := range spans {
		held := f.timeline.FrameMS[span.From:span.To]
		frames = append(frames, held...)
		z.Seconds += f.seconds(span)
		limit := overBudgetMS(f.opts.target(span.Zone))
		for _, ms := range held {
			if float64(ms) > limit {
				over++
			}
		}
	}
	set := borrowSet()
	defer sets.Put(set)
	part := set.Add(frames)
	if part.Count() == 0 {
		return z
	}
	z.FrameMS, z.Histogram = distribution(set, part), histogram(frames)
	p999 := [...]float64{0.999}
	set.Quantiles(part, p999[:])

	slowest := slowestFirst(frames, z.FrameMS.P95)
	z.Metrics = FrameMetrics{
		AverageFPS: fps(z.FrameMS.Mean),
		Low1:       lows(slowest, z.FrameMS, z.FrameMS.P99, 100),
		Low01:      lows(slowest, z.FrameMS, p999[0], 1000),
		SteadyMS:   SteadyMS(frames),
		OverBudget: float64(over) / float64(len(frames)),
	}
	if !f.opts.Sampled {
		z.Metrics.Pacing = f.pacing(spans, frames, z)
	}
	return z
}

// seconds is how long a span lasted. Samples do not add up to that, so they
// go by the clock: up to the next sample, or to their own last before a gap.
func (f frameSummarizer) seconds(span Span) float64 {
	t := f.timeline
	if !f.opts.Sampled {
		return sum(t.FrameMS[span.From:span.To]) / 1000
	}
	end := span.To - 1
	if span.To < len(t.Frame) && t.Frame[span.To] == t.Frame[end]+1 {
		end++
	}
	return max(0, t.TimeMS[end]-t.TimeMS[span.From]) / 1000
}

// slowestFirst returns the frames from fromMS up. No low looks past the
// slowest twentieth, so the rest need no sorting.
func slowestFirst(frames []float32, fromMS float64) []float32 {
	var slowest []float32
	for _, ms := range frames {
		if float64(ms) >= fromMS {
			slowest = append(slowest, ms)
		}
	}
	slices.Sort(slowest)
	slices.Reverse(slowest)
	return slowest
}

// lows returns the lows of one frame in every oneIn: 100 for the 1% lows.
func lows(slowest []float32, all Distribution, percentileMS float64, oneIn int) Lows {
	atOrAbove := 1
	for atOrAbove < len(slowest) && float64(slowest[atOrAbove]) >= percentileMS {
		atOrAbove++
	}
	last, shareMS := 0, all.Mean*float64(all.Count)/float64(oneIn)
	for added := float64(slowest[0]); added < shareMS && last+1 < len(slowest); added += float64(slowest[last]) {
		last++
	}
	share := all.Count / oneIn
	return Lows{
		Percentile:   fps(percentileMS),
		Average:      fps(sum(slowest[:atOrAbove]) / float64(atOrAbove)),
		Integral:     fps(float64(slowest[last])),
		MangoHud:     fps(float64(slowest[max(share-1, 0)])),
		FrameView:    fps(sum(slowest[:share+1]) / float64(share+1)),
		FrameViewFPS: fps(float64(slowest[share])),
	}
}

// fps is 0 for a frame that took no time, since JSON has no infinity.
func fps(ms float64) float64 {
	if ms <= 0 {
		return 0
	}
	return 1000 / ms
}

func sum(values []float32) float64 {
	total := 0.0
	for _, v := range values {
		total += float64(v)
	}
	return total
}

// histogram splits each doubling of time into 32 equal bins, which a float's
// leading bits give directly: 0.5 ms wide from 16 ms, 1 ms from 32, and so on.
func histogram(frames []float32) []Bin {
	const (
		droppedBits = 23 - 5
		finestMS    = 0.5
	)
	first := math.Float32bits(finestMS)>>droppedBits - 1
	edge := func(bin int) float64 { return float64(math.Float32frombits((first + uint32(bin)) << droppedBits)) }

	var counts []int
	for _, ms := range frames {
		bin := 0
		if ms >= finestMS {
			bin = int(math.Float32bits(ms)>>droppedBits - first)
		}
		if bin >= len(counts) {
			counts = append(counts, make([]int, bin+1-len(counts))...)
		}
		counts[bin]++
	}
	var bins []Bin
	for bin, count := range counts {
		switch {
		case count == 0:
		case bin == 0:
			bins = append(bins, Bin{ToMS: finestMS, Count: count})
		default:
			bins = append(bins, Bin{FromMS: edge(bin), ToMS: edge(bin + 1), Count: count})
		}
	}
	return bins
}
