// Package world holds what every scenario's map is made of: places, players'
// routes and seeded chance.
package world

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// Vec is a place or a direction on the ground, in centimetres.
type Vec struct{ X, Y float64 }

// Heading is the direction of length 1 at an angle in radians.
func Heading(angle float64) Vec {
	sin, cos := math.Sincos(angle)
	return Vec{cos, sin}
}

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Scale returns v times k.
func (v Vec) Scale(k float64) Vec { return Vec{v.X * k, v.Y * k} }

// Dot returns the dot product.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y }

// Len returns v's length.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Dist returns the distance to w.
func (v Vec) Dist(w Vec) float64 { return v.Sub(w).Len() }

// Toward returns the place reached by going at most step toward goal.
func (v Vec) Toward(goal Vec, step float64) Vec {
	if left := v.Dist(goal); left > step {
		return v.Add(goal.Sub(v).Scale(step / left))
	}
	return goal
}

// Pose is where a player stands and looks. Facing has length 1.
type Pose struct{ Pos, Facing Vec }

// Bearing returns the distance to a place, and the cosine of its angle off Facing.
func (p Pose) Bearing(to Vec) (distance, ahead float64) {
	offset := to.Sub(p.Pos)
	distance = offset.Len()
	if distance == 0 {
		return 0, 1
	}
	return distance, offset.Dot(p.Facing) / distance
}

// Nearest returns the index of the player nearest to a place, and the distance.
func Nearest(players []Pose, to Vec) (index int, distance float64) {
	least := math.Inf(1)
	for i, p := range players {
		if offset := p.Pos.Sub(to); offset.Dot(offset) < least {
			index, least = i, offset.Dot(offset)
		}
	}
	return index, math.Sqrt(least)
}

// Cos returns the cosine of an angle in degrees.
func Cos(degrees float64) float64 { return math.Cos(degrees * math.Pi / 180) }

// Rect is an area with its sides along the axes.
type Rect struct{ Min, Max Vec }

// Scatter returns the i-th of a sequence of places of which any first few are
// evenly spread, so that adding agents never moves the others. Shift, with
// both parts from 0 to 1, picks the sequence.
func (r Rect) Scatter(i int, shift Vec) Vec {
	const plastic = 1.324717957244746
	_, x := math.Modf(shift.X + float64(i)/plastic)
	_, y := math.Modf(shift.Y + float64(i)/(plastic*plastic))
	return Vec{r.Min.X + x*(r.Max.X-r.Min.X), r.Min.Y + y*(r.Max.Y-r.Min.Y)}
}

// Dist returns how far a place lies outside the area.
func (r Rect) Dist(v Vec) float64 {
	return Vec{max(r.Min.X-v.X, 0, v.X-r.Max.X), max(r.Min.Y-v.Y, 0, v.Y-r.Max.Y)}.Len()
}

// Stream returns the seed's random numbers for one purpose. What one purpose
// draws never changes another's.
func Stream(seed uint64, purpose string) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(purpose))
	mixer := rand.NewPCG(seed, hash.Sum64())
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}
