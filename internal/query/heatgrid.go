package query

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/telemetry"
)

const posX, posY = "pos/x", "pos/y"

// heatTrail is one run's frames, with the map's stat.
type heatTrail struct {
	*analysis.Recording
	x, y, values []float32
}

func newHeatTrail(r *analysis.Recording, stat string) heatTrail {
	trail := heatTrail{r, r.Values(posX), r.Values(posY), r.Values(stat)}
	if stat == api.HitchesStat && !r.Run.Sampled {
		// A hitch keeps its length, so that a cell leads to its worst.
		trail.values = make([]float32, len(r.Frame))
		for _, i := range r.Hitches() {
			trail.values[i] = r.FrameMS[i]
		}
	}
	return trail
}

// each visits the play frames that can be put on a map: those of a zone, or of all for "".
func (t heatTrail) each(zone string, visit func(index int, zone string)) {
	if t.x == nil || t.y == nil || t.values == nil {
		return
	}
	for _, span := range t.Spans {
		if span.Phase != telemetry.PhasePlay || zone != "" && span.Zone != zone {
			continue
		}
		for i := span.From; i < span.To; i++ {
			if sum := float64(t.x[i]) + float64(t.y[i]) + float64(t.values[i]); !math.IsNaN(sum) && !math.IsInf(sum, 0) {
				visit(i, span.Zone)
			}
		}
	}
}

// extent holds the least and the greatest position on each axis.
type extent map[string][2]float64

func (e extent) include(axis string, least, greatest float64) {
	if known, ok := e[axis]; ok {
		least, greatest = min(least, known[0]), max(greatest, known[1])
	}
	e[axis] = [2]float64{least, greatest}
}

// cellSize is the round length that puts at most about cells cells along the
// longer side. Being round, it gives like runs the same grid.
func (e extent) cellSize(cells int) float64 {
	exact := max(e[posX][1]-e[posX][0], e[posY][1]-e[posY][0]) / float64(cells)
	if exact <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(exact)))
	for _, step := range []float64{1, 2, 2.5, 5} {
		if step*power >= exact {
			return step * power
		}
	}
	return 10 * power
}

type heatKey struct{ column, row float64 }

// heatGrid takes one run after another, and keeps none of them.
type heatGrid struct {
	// heat says what to map.
	heat *api.HeatMap
	bins map[heatKey]*heatBin
}

// add reports whether the trail had a frame for the map.
func (g heatGrid) add(t heatTrail) bool {
	size, worse, keep := g.heat.CellSize, float32(1), g.heat.Reduce == reduceP95
	if g.heat.Better == telemetry.BetterHigher {
		worse = -1
	}
	var bin *heatBin
	var at heatKey
	t.each(g.heat.Zone, func(i int, zone string) {
		value := t.values[i]
		// A player stays in a cell for many frames, so most need no look-up.
		if key := (heatKey{math.Floor(float64(t.x[i]) / size), math.Floor(float64(t.y[i]) / size)}); bin == nil || key != at {
			at, bin = key, g.bins[key]
			if bin == nil {
				bin = &heatBin{HeatCell: api.HeatCell{X: key.column * size, Y: key.row * size}, least: value, greatest: value}
				g.bins[key] = bin
			}
			if bin.lastRun != t.Run.ID {
				bin.lastRun, bin.Runs = t.Run.ID, bin.Runs+1
			}
		}
		if bin.Frames == 0 || worse*value > worse*bin.worst {
			bin.worst, bin.Run, bin.Frame, bin.Zone = value, t.Run.ID, t.Frame[i], zone
		}
		bin.add(value, t.FrameMS[i])
		if keep {
			bin.keep(value)
		}
	})
	return bin != nil
}

// cells reduces each cell that was visited to a figure.
func (g heatGrid) cells(figure func(*heatBin) float64) map[heatKey]api.HeatCell {
	cells := make(map[heatKey]api.HeatCell, len(g.bins))
	for key, bin := range g.bins {
		bin.Value = figure(bin)
		cells[key] = bin.HeatCell
	}
	return cells
}

// subtractCells leaves in after the cells that before has too, as differences.
func subtractCells(after, before map[heatKey]api.HeatCell) {
	for key, cell := range after {
		base, ok := before[key]
		if !ok {
			delete(after, key)
			continue
		}
		cell.Before, cell.Value = &base.Value, cell.Value-base.Value
		after[key] = cell
	}
}

func sortedCells(cells map[heatKey]api.HeatCell) []api.HeatCell {
	sorted := slices.AppendSeq(make([]api.HeatCell, 0, len(cells)), maps.Values(cells))
	slices.SortFunc(sorted, func(a, b api.HeatCell) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	return sorted
}
