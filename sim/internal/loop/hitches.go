package loop

import (
	"fmt"
	"math"

	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/telemetry"
)

// hitch is a bug that now and then puts a long call within one of the engine's costs.
type hitch struct {
	cost *meter.Cost
	// ms is on the reference device, and the other two are seconds of the run.
	ms, next, every float64
	call            func(s sight, count int) meter.Call
	count           int
}

func (m *machine) plantHitches(bugs scene.Bugs) {
	if bugs.WaitForNavTiles {
		m.hitches = append(m.hitches, hitch{cost: m.world, ms: 64, next: 3, every: 8, call: rebuildTile})
	}
	if bugs.CompileLate && m.renderer != nil {
		m.hitches = append(m.hitches, hitch{cost: m.meter.Cost("render/DrawCalls"), ms: 90, next: 5.5, every: 17, call: compilePipeline})
	}
	if bugs.LoadInPlay {
		m.hitches = append(m.hitches, hitch{cost: m.props, ms: 70, next: 8, every: 13, call: loadProp})
	}
}

func (h *hitch) step(now float64, s sight) {
	if now >= h.next && s.phase == telemetry.PhasePlay {
		h.count++
		h.cost.AddCall(h.ms, h.call(s, h.count))
		h.next = now + h.every
	}
}

func rebuildTile(s sight, _ int) meter.Call {
	const tileSize = 1000
	return meter.Call{
		Worker: "worker 1", WaitIn: "Nav::WaitForTiles", Path: []string{"Jobs::Run", "Nav::Update", "Nav::RebuildTile"},
		Subject: fmt.Sprintf("%s tile %d,%d", s.zone, int(math.Floor(s.pos.X/tileSize)), int(math.Floor(s.pos.Y/tileSize))),
	}
}

func compilePipeline(s sight, count int) meter.Call {
	return meter.Call{Path: []string{"Material::Bind", "Shader::CompilePipeline"}, Subject: fmt.Sprintf("materials/%s/effect_%02d", s.zone, count)}
}

func loadProp(s sight, count int) meter.Call {
	return meter.Call{Path: []string{"Props::Spawn", "Assets::LoadSync"}, Subject: fmt.Sprintf("props/%s/chest_%02d.mesh", s.zone, count)}
}
