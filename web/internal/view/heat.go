package view

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	// heatShades is how many classes the styles give each scale.
	heatShades = 9
	// heatSide is the drawing's longer side, about a pixel a unit at 1280 by 800.
	heatSide    = 640
	worstListed = 15
	// fewestCells is room enough that a lone cell does not fill the page.
	fewestCells = 16
)

// Heat is a heat map laid out for drawing, with y growing upwards unless its picture has it otherwise.
type Heat struct {
	Width, Height, Side float64
	Picture             *HeatPicture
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

// HeatPicture is the level's picture, placed under the cells.
type HeatPicture struct {
	X, Y, Width, Height float64
	Link                string
	// Outside counts the cells that lie beyond its bounds.
	Outside int
}

// frameOf returns the part of the world to draw: the cells, and as much of the picture as leaves them large enough to see.
func frameOf(m api.HeatMap) model.Bounds {
	f := model.Bounds{MinX: math.Inf(1), MinY: math.Inf(1), MaxX: math.Inf(-1), MaxY: math.Inf(-1)}
	for _, cell := range m.Cells {
		f.MinX, f.MinY = min(f.MinX, cell.X), min(f.MinY, cell.Y)
		f.MaxX, f.MaxY = max(f.MaxX, cell.X+m.CellSize), max(f.MaxY, cell.Y+m.CellSize)
	}
	l := m.Level
	if l == nil {
		// A margin for the labels.
		return model.Bounds{MinX: f.MinX - m.CellSize, MinY: f.MinY - m.CellSize, MaxX: f.MaxX + m.CellSize, MaxY: f.MaxY + 2*m.CellSize}
	}
	reach := max(f.MaxX-f.MinX, f.MaxY-f.MinY, fewestCells*m.CellSize)
	return model.Bounds{
		MinX: min(f.MinX, max(l.MinX, f.MinX-reach)), MinY: min(f.MinY, max(l.MinY, f.MinY-reach)),
		MaxX: max(f.MaxX, min(l.MaxX, f.MaxX+reach)), MaxY: max(f.MaxY, min(l.MaxY, f.MaxY+reach)), YDown: l.YDown,
	}
}

// NewHeat lays out a map that has at least one cell.
func NewHeat(m api.HeatMap) Heat {
	frame := frameOf(m)
	columns, rows := (frame.MaxX-frame.MinX)/m.CellSize, (frame.MaxY-frame.MinY)/m.CellSize
	h := Heat{Side: max(math.Floor(heatSide/max(columns, rows, fewestCells)), 1)}
	h.Width, h.Height = max(columns, fewestCells)*h.Side, max(rows, fewestCells)*h.Side
	// corner is where a rectangle of the world has its top left in the drawing.
	corner := func(minX, minY, maxY float64) (x, y float64) {
		down := frame.MaxY - maxY
		if frame.YDown {
			down = minY - frame.MinY
		}
		return math.Round((minX - frame.MinX) / m.CellSize * h.Side), math.Round(down / m.CellSize * h.Side)
	}
	if l := m.Level; l != nil {
		h.Width, h.Height = columns*h.Side, rows*h.Side
		h.Picture = &HeatPicture{
			Width: (l.MaxX - l.MinX) / m.CellSize * h.Side, Height: (l.MaxY - l.MinY) / m.CellSize * h.Side,
			Link: Link("/api/v1/levels/picture", "game", l.Game, "scenario", l.Scenario, "zone", l.Zone),
		}
		h.Picture.X, h.Picture.Y = corner(l.MinX, l.MinY, l.MaxY)
		for _, cell := range m.Cells {
			if cell.X > l.MaxX || cell.X+m.CellSize < l.MinX || cell.Y > l.MaxY || cell.Y+m.CellSize < l.MinY {
				h.Picture.Outside++
			}
		}
	}

	shade := h.scale(m)
	zones := map[string][]HeatSquare{}
	for _, cell := range m.Cells {
		square := HeatSquare{Class: shade(cell.Value), Title: heatTitle(m, cell), Link: Link("/runs/"+cell.Run, "frame", cell.Frame)}
		square.X, square.Y = corner(cell.X, cell.Y, cell.Y+m.CellSize)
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
