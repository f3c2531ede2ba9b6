package perception

import (
	"math"

	"github.com/telemd/telemd/sim/internal/world"
)

// Grid finds the pawns near a place without looking at them all.
type Grid struct {
	// Cell is a cell's side, in units. 0 switches the grid off.
	Cell float64
	// MaxCells is the furthest that a search goes through cells. A longer range reads the whole list.
	MaxCells int

	pawns []world.Vec
	cells map[[2]int][]int
}

// Rebuild files the pawns where they stand now. The grid keeps the slice.
func (g *Grid) Rebuild(pawns []world.Vec) {
	g.pawns, g.cells = pawns, map[[2]int][]int{}
	if g.Cell == 0 {
		return
	}
	for i, pos := range pawns {
		cell := g.cellOf(pos)
		g.cells[cell] = append(g.cells[cell], i)
	}
}

// Count returns how many pawns are within reach, and how many it had to look at.
func (g *Grid) Count(from world.Vec, reach float64) (found, examined int) {
	look := func(pawn int) {
		examined++
		if g.pawns[pawn].Dist(from) <= reach {
			found++
		}
	}
	if reach > g.Cell*float64(g.MaxCells) || g.Cell == 0 {
		for pawn := range g.pawns {
			look(pawn)
		}
		return found, examined
	}
	corner := world.Vec{X: reach, Y: reach}
	low, high := g.cellOf(from.Sub(corner)), g.cellOf(from.Add(corner))
	for x := low[0]; x <= high[0]; x++ {
		for y := low[1]; y <= high[1]; y++ {
			for _, pawn := range g.cells[[2]int{x, y}] {
				look(pawn)
			}
		}
	}
	return found, examined
}

func (g *Grid) cellOf(pos world.Vec) [2]int {
	return [2]int{int(math.Floor(pos.X / g.Cell)), int(math.Floor(pos.Y / g.Cell))}
}
