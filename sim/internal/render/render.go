// Package render charges the render thread and the GPU's passes for a view.
package render

import (
	"math"

	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/profile"
	"github.com/telemd/telemd/sim/internal/world"
)

// Look is how much of each kind of thing a zone shows. The forest has 1 of each.
type Look struct{ Geometry, Foliage, Water, Lights, Fog float64 }

// View is what is on screen in one frame.
type View struct {
	Look       Look
	Pos        world.Vec
	Characters float64
	// Shadows multiplies the cost of shadow casters.
	Shadows float64
}

// Renderer draws at one quality on one screen.
type Renderer struct {
	quality profile.Quality
	screen  float64

	prePass, basePass, shadows, lights, bounce, fog, translucency *meter.Cost
	water, grass, wind, post                                      *meter.Cost
	visibility, drawCalls, submit                                 *meter.Cost
}

// New returns a Renderer for a screen of so many times 1920 by 1080 pixels.
func New(m *meter.Meter, quality profile.Quality, screen float64) *Renderer {
	return &Renderer{
		quality: quality, screen: screen,
		visibility: m.Cost("render/Visibility"), drawCalls: m.Cost("render/DrawCalls"), submit: m.Cost("rhi_ms"),
		prePass: m.Cost("gpu/PrePass"), basePass: m.Cost("gpu/BasePass"), shadows: m.Cost("gpu/ShadowDepths"),
		lights: m.Cost("gpu/Lights"), bounce: m.Cost("gpu/GlobalIllumination"), fog: m.Cost("gpu/Fog"),
		translucency: m.Cost("gpu/Translucency"), water: m.Cost("gpu/WaterSim"), grass: m.Cost("gpu/GrassSim"),
		wind: m.Cost("gpu/WindSim"), post: m.Cost("gpu/PostProcess"),
	}
}

// Draw charges one frame. The leading figures are milliseconds on a GTX 1070,
// in the forest, on Medium at 1920 by 1080.
func (r *Renderer) Draw(v View) {
	q, look := r.quality, v.Look
	pixels := r.screen * q.Scale * q.Scale
	// A zone is not evenly filled, so what is in view changes with the place.
	clutter := 1 + 0.07*math.Sin(v.Pos.X/830+v.Pos.Y/1270)
	foliage := look.Foliage * (0.7 + 0.3*q.Scatter)
	meshes := clutter * (0.75*look.Geometry + 0.25*foliage) * (0.25 + 0.75*q.ViewDistance)
	effects := 0.55 + 0.45*q.Effects

	r.visibility.Add(1.3 * meshes)
	r.drawCalls.Add(0.8 + 2.2*meshes + 0.03*v.Characters)
	r.submit.Add(0.6 + 1.4*meshes + 0.015*v.Characters)

	r.prePass.Add(1.2*meshes + 0.005*v.Characters)
	r.basePass.Add(pixels*clutter*(3.6+1.2*foliage)*(0.72+0.28*min(q.Materials, 1)) + 0.015*v.Characters)
	r.shadows.Add(v.Shadows * (3.3*meshes + 0.02*v.Characters) * (0.7 + 0.3*q.Shadows) / (1 + 0.2*q.ShadowBias))
	r.lights.Add(2.4 * pixels * look.Lights * (0.75 + 0.25*q.LightFunctions))
	r.bounce.Add(2.7*pixels + 0.8*q.Radiosity*look.Lights)
	r.fog.Add(1.3 * pixels * look.Fog * effects)
	r.translucency.Add(0.8 * pixels * effects * (0.5 + 0.5*look.Water) * (0.8 + 0.2*q.EffectsTexture/2048))
	r.water.Add(0.02 + 0.95*look.Water*square(q.WaterCells/384))
	r.grass.Add(0.65 * look.Foliage * square(q.GrassCells/256))
	r.wind.Add(0.03 + 0.01*square(q.WindCells/256))
	r.post.Add(1.5 * r.screen)
}

func square(x float64) float64 { return x * x }
