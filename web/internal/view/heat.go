package view

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

const (
	// heatShades is how many classes the styles give each scale.
	heatShades = 9
	// heatSide is the drawing's longer side, about a pixel a unit at 1280 by 800.
	heatSide    = 640
	worstListed = 15
)

// Heat is a heat map laid out for drawing, with y growing upwards.
type Heat struct {
	Width, Height, Side float64
	Cells               []HeatSquare
	Labels              []HeatLabel
	// Shades are the scale's classes, from Low to High.
	Shades    []string
	Low, High string
	Worst     []api.HeatCell
}

// HeatSquare is one cell.
type HeatSquare struct {
	X, Y               float64
	Class, Title, Link string
}

// HeatLabel names a zone just above the middle of its cells.
type HeatLabel struct {
	X, Y float64
	Zone string
}

// NewHeat lays out a map that has at least one cell.
func NewHeat(m api.HeatMap) Heat {
	left, right, bottom, top := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, cell := range m.Cells {
		left, right, bottom, top = min(left, cell.X), max(right, cell.X), min(bottom, cell.Y), max(top, cell.Y)
	}
	// A margin for the labels, and room enough that a lone cell does not fill the page.
	const fewestCells = 16
	columns, rows := (right-left)/m.CellSize+3, (top-bottom)/m.CellSize+4
	h := Heat{Side: math.Floor(heatSide / max(columns, rows, fewestCells))}
	h.Width, h.Height = max(columns, fewestCells)*h.Side, max(rows, fewestCells)*h.Side

	shade := h.scale(m)
	zones := map[string][]HeatSquare{}
	for _, cell := range m.Cells {
		square := HeatSquare{
			X: math.Round((cell.X-left)/m.CellSize+1) * h.Side, Y: math.Round((top-cell.Y)/m.CellSize+2) * h.Side,
			Class: shade(cell.Value), Title: heatTitle(m, cell), Link: Link("/runs/"+cell.Run, "frame", cell.Frame),
		}
		h.Cells, zones[cell.Zone] = append(h.Cells, square), append(zones[cell.Zone], square)
	}
	delete(zones, "")
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		label := HeatLabel{X: h.Side / 2, Y: -h.Side / 2, Zone: zone}
		for _, square := range zones[zone] {
			label.X, label.Y = label.X+square.X/float64(len(zones[zone])), label.Y+square.Y/float64(len(zones[zone]))
		}
		h.Labels = append(h.Labels, label)
	}

	h.Worst = slices.SortedStableFunc(slices.Values(m.Cells), func(a, b api.HeatCell) int {
		if m.Better == telemetry.BetterHigher {
			a, b = b, a
		}
		return cmp.Compare(b.Value, a.Value)
	})[:min(worstListed, len(m.Cells))]
	return h
}

// scale fills in the legend, and returns the class of a value. A difference
// is shaded both ways from 0.
func (h *Heat) scale(m api.HeatMap) func(float64) string {
	low, high, typical := math.Inf(1), math.Inf(-1), 0.0
	for _, cell := range m.Cells {
		low, high = min(low, cell.Value), max(high, cell.Value)
		if cell.Before != nil {
			typical += math.Abs(*cell.Before) / float64(len(m.Cells))
		}
	}
	prefix, write := "heat", plaintext.Number
	if m.Cells[0].Before != nil {
		// The scale spans at least a tenth of the baseline, or noise would look like a change.
		high = max(high, -low, typical/10)
		low, prefix, write = -high, "diff", signed
	}
	h.Low, h.High = write(low), write(high)
	for i := range heatShades {
		h.Shades = append(h.Shades, fmt.Sprint(prefix, i))
	}
	if m.Better == telemetry.BetterHigher {
		slices.Reverse(h.Shades)
	}
	return func(value float64) string {
		switch {
		case high > low:
			return h.Shades[min(heatShades-1, int(heatShades*(value-low)/(high-low)))]
		case prefix == "diff":
			return h.Shades[heatShades/2]
		}
		return h.Shades[0]
	}
}

func heatTitle(m api.HeatMap, cell api.HeatCell) string {
	value := plaintext.Number(cell.Value)
	if cell.Before != nil {
		value = fmt.Sprintf("%s to %s, %s", plaintext.Number(*cell.Before), plaintext.Number(*cell.Before+cell.Value), signed(cell.Value))
	}
	return fmt.Sprintf("%s %s over %s\n%s at %g, %g", value, m.Unit, counted(cell.Frames, "frame"), cell.Zone, cell.X, cell.Y)
}
