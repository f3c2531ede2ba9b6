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

// heatSample is one play frame with a position.
type heatSample struct {
	x, y, value, ms float32
	// index is the frame's place in its trail's timeline.
	index int32
}

// heatTrail is the frames of one run that can be put on a map.
type heatTrail struct {
	run      string
	timeline *analysis.Timeline
	samples  []heatSample
}

func newHeatTrail(run string, t *analysis.Timeline, x, y, values []float32) heatTrail {
	trail := heatTrail{run: run, timeline: t}
	if x == nil || y == nil || values == nil {
		return trail
	}
	for _, span := range t.Spans {
		if span.Phase != telemetry.PhasePlay {
			continue
		}
		for i := span.From; i < span.To; i++ {
			if sum := float64(x[i]) + float64(y[i]) + float64(values[i]); !math.IsNaN(sum) && !math.IsInf(sum, 0) {
				trail.samples = append(trail.samples, heatSample{x[i], y[i], values[i], t.FrameMS[i], int32(i)})
			}
		}
	}
	return trail
}

// cellSize is the round length that puts at most about cells cells along the
// trails' longer side. Being round, it gives like runs the same grid.
func cellSize(trails []heatTrail, cells int) float64 {
	lowX, lowY := float32(math.MaxFloat32), float32(math.MaxFloat32)
	highX, highY := -lowX, -lowY
	for _, trail := range trails {
		for _, s := range trail.samples {
			lowX, highX, lowY, highY = min(lowX, s.x), max(highX, s.x), min(lowY, s.y), max(highY, s.y)
		}
	}
	exact := max(float64(highX)-float64(lowX), float64(highY)-float64(lowY)) / float64(cells)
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

type heatBin struct {
	values []float32
	ms     float64
	worst  heatSample
	trail  *heatTrail
}

// heatCells reduces the trails to a figure for each cell that they visit.
func heatCells(trails []heatTrail, heat api.HeatMap, figure func(*heatBin) float64) map[heatKey]api.HeatCell {
	bins, size, worse := map[heatKey]*heatBin{}, heat.CellSize, float32(1)
	if heat.Better == telemetry.BetterHigher {
		worse = -1
	}
	for i := range trails {
		var bin *heatBin
		var at heatKey
		for _, s := range trails[i].samples {
			// A player stays in a cell for many frames, so most need no look-up.
			if key := (heatKey{math.Floor(float64(s.x) / size), math.Floor(float64(s.y) / size)}); bin == nil || key != at {
				at, bin = key, bins[key]
				if bin == nil {
					bin = &heatBin{worst: s, trail: &trails[i]}
					bins[key] = bin
				}
			}
			bin.values, bin.ms = append(bin.values, s.value), bin.ms+float64(s.ms)
			if worse*s.value > worse*bin.worst.value {
				bin.worst, bin.trail = s, &trails[i]
			}
		}
	}
	cells := make(map[heatKey]api.HeatCell, len(bins))
	for key, bin := range bins {
		t, index := bin.trail.timeline, int(bin.worst.index)
		cells[key] = api.HeatCell{
			X: key.column * size, Y: key.row * size, Value: figure(bin), Frames: len(bin.values),
			Run: bin.trail.run, Frame: t.Frame[index], Zone: t.SpanAt(index).Zone,
		}
	}
	return cells
}

var heatFigures = map[string]func(*heatBin) float64{
	"mean": func(b *heatBin) float64 { return analysis.Distribute(b.values).Mean },
	"p95":  func(b *heatBin) float64 { return analysis.Distribute(b.values).P95 },
	"max":  func(b *heatBin) float64 { return float64(slices.Max(b.values)) },
	"min":  func(b *heatBin) float64 { return float64(slices.Min(b.values)) },
}

// perMinute is the rate of the frames whose value is not 0.
func perMinute(b *heatBin) float64 {
	count := 0.0
	for _, v := range b.values {
		if v != 0 {
			count++
		}
	}
	if b.ms == 0 {
		return 0
	}
	return count * 60_000 / b.ms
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
