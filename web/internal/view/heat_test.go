package view

import (
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func TestCellsLieWhereThePictureHasThem(t *testing.T) {
	for yDown, wantDown := range map[bool]float64{false: 0.75, true: 0.2} {
		level := &model.Level{Bounds: model.Bounds{MinX: -1000, MinY: 100, MaxX: 1000, MaxY: 2100, YDown: yDown}}
		h := NewHeat(api.HeatMap{CellSize: 100, Level: level, Cells: []api.HeatCell{{X: -500, Y: 500}, {X: 900, Y: 2000}}})
		p, cell := h.Picture, h.Cells[0]
		if across, down := (cell.X-p.X)/p.Width, (cell.Y-p.Y)/p.Height; across != 0.25 || down != wantDown || h.Side/p.Width != 0.05 || p.Outside > 0 {
			t.Errorf("with y down %v, the cell is %v across and %v down %+v", yDown, across, down, p)
		}
	}
}
