package view

import (
	"fmt"
	"math"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present"
)

// Bar is a stretch of a figure's width. Places are percentages, so that a
// figure fits any width while its text keeps its size.
type Bar struct {
	X, Width string
	Class    string
}

// NewBar spans from and to, in either order, on an axis from low to high.
func NewBar(from, to, low, high float64, class string) Bar {
	if high <= low {
		return Bar{X: "0", Width: "0", Class: class}
	}
	width := math.Abs(to-from) / (high - low)
	if width > 0 {
		width = max(width, 0.002)
	}
	return Bar{X: percent((min(from, to) - low) / (high - low)), Width: percent(width), Class: class}
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// WaterfallStep is one row of a waterfall.
type WaterfallStep struct {
	analysis.Cause
	Bar Bar
}

// Waterfall shows how causes and the rests after them add up.
type Waterfall struct {
	Steps, Rests []WaterfallStep
	Total        WaterfallStep
}

// NewWaterfall starts each bar where the one before it ended.
func NewWaterfall(causes []analysis.Cause, unexplainedMS float64, rests ...analysis.Cause) Waterfall {
	steps, low, high := present.Waterfall(causes, unexplainedMS, rests...)
	var w Waterfall
	for _, step := range steps[:len(causes)] {
		class := "c5"
		if step.MS < 0 {
			class = "c2"
		}
		w.Steps = append(w.Steps, WaterfallStep{step.Cause, NewBar(step.From, step.To, low, high, class)})
	}
	for _, rest := range steps[len(causes):] {
		w.Rests = append(w.Rests, WaterfallStep{rest.Cause, NewBar(rest.From, rest.To, low, high, "c7")})
	}
	total := steps[len(steps)-1].To
	w.Total = WaterfallStep{analysis.Cause{MS: total}, NewBar(0, total, low, high, "c0")}
	return w
}

// ShiftWaterfall names its total, which need not be the frame's change.
func ShiftWaterfall(s model.Shift) Waterfall {
	w := NewWaterfall(s.Causes, s.UnexplainedMS, present.ShiftRest(s))
	w.Total.Name = present.ShiftTotal(s)
	return w
}

// histogramHeight is that of the tallest bar, in pixels; the template's axis sits at it.
const histogramHeight = 130

// Histogram is one or two distributions of frame time, on a logarithmic axis.
type Histogram struct {
	Bars  []HistogramBar
	Ticks []Tick
	// Budget is where the budget lies, if within the axis.
	Budget   string
	Overlaid bool
}

// HistogramBar is one bin.
type HistogramBar struct {
	Bar
	Y, Height float64
	Title     string
}

// Tick is a label on an axis.
type Tick struct{ X, Label string }

// NewHistogram draws each side's bins as shares of its frames. Heights are
// square roots, so that the few slow frames that matter can be seen.
func NewHistogram(budgetMS float64, sides ...[]analysis.Bin) Histogram {
	const shortestMS = 0.1
	edge := func(ms float64) float64 { return math.Log(max(ms, shortestMS)) }
	extent := present.NewHistogram(sides...)
	low, high := edge(extent.LowMS), edge(extent.HighMS)
	h := Histogram{Overlaid: len(sides) > 1}
	if extent.Tallest == 0 {
		return h
	}
	if budgetMS > 0 {
		low, high = min(low, edge(budgetMS)), max(high, edge(budgetMS))
	}
	low, high = low-0.05, high+0.05
	if budgetMS > 0 {
		h.Budget = percent((edge(budgetMS) - low) / (high - low))
	}
	for i, bins := range sides {
		for _, bin := range bins {
			share := float64(bin.Count) / extent.Frames[i]
			height := math.Round(max(2, histogramHeight*math.Sqrt(share/extent.Tallest)))
			h.Bars = append(h.Bars, HistogramBar{
				Bar: NewBar(edge(bin.FromMS), edge(bin.ToMS), low, high, fmt.Sprintf("c%d", i)), Y: histogramHeight - height, Height: height,
				Title: fmt.Sprintf("%s to %s ms: %s, %.2f%%", plaintext.Number(bin.FromMS), plaintext.Number(bin.ToMS), counted(bin.Count, "frame"), 100*share),
			})
		}
	}
	h.Ticks = logTicks(low, high)
	return h
}

// logTicks labels round times, as far apart as their text needs.
func logTicks(low, high float64) (ticks []Tick) {
	const apart, margin = 0.08, 0.02
	last := -1.0
	for power := 0.1; math.Log(power) < high; power *= 10 {
		for _, step := range []float64{1, 1.2, 1.4, 1.6, 1.8, 2, 2.5, 3, 3.5, 4, 5, 6, 8} {
			if at := (math.Log(step*power) - low) / (high - low); at > margin && at < 1-margin && at-last >= apart {
				ticks, last = append(ticks, Tick{percent(at), fmt.Sprintf("%.6g", step*power)}), at
			}
		}
	}
	return ticks
}
