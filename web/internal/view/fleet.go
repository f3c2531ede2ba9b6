package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
)

// A strip is drawn in this box, and stretched to its cell.
const stripColumns, stripHeight = 64, 24

// Strip is a group's frame times, small enough for a table's row. The strips of a table share one logarithmic axis.
type Strip struct {
	// Outline is an SVG path. Heights are square roots, so that the few slow frames can be seen.
	Outline string
	// Budget is where the budget lies across the box.
	Budget string
}

// NewStrips returns a strip for each group, and the ends of their axis. Frames beyond it count in the last column.
func NewStrips(groups []api.FleetGroup) (strips []Strip, lowMS, highMS float64) {
	lowMS = math.Inf(1)
	for _, g := range groups {
		lowMS, highMS = min(lowMS, g.FrameMS.P50, g.BudgetMS), max(highMS, g.FrameMS.P99, g.BudgetMS)
	}
	lowMS, highMS = max(math.Floor(lowMS/1.5), 0.5), math.Ceil(max(highMS*1.5, 1))
	place := func(ms float64) float64 {
		return stripColumns * math.Log(max(ms, lowMS)/lowMS) / math.Log(highMS/lowMS)
	}
	for _, g := range groups {
		strips = append(strips, Strip{Outline: outline(g.Histogram, place), Budget: fmt.Sprintf("%.1f", place(g.BudgetMS))})
	}
	return strips, lowMS, highMS
}

func outline(bins []analysis.Bin, place func(ms float64) float64) string {
	// A bin is spread over the columns that it covers, or the two sets of edges would make a comb.
	const pieces = 8
	var frames [stripColumns]float64
	tallest := 1.0
	for _, bin := range bins {
		for piece := range pieces {
			column := min(int(place(bin.FromMS+(bin.ToMS-bin.FromMS)*(float64(piece)+0.5)/pieces)), stripColumns-1)
			frames[column] += float64(bin.Count)
			tallest = max(tallest, frames[column])
		}
	}
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %d", stripHeight)
	for _, count := range frames {
		fmt.Fprintf(&path, "V%.0fh1", stripHeight-math.Ceil(stripHeight*math.Sqrt(count/tallest)))
	}
	fmt.Fprintf(&path, "V%dz", stripHeight)
	return path.String()
}
