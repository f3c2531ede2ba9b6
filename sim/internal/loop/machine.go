package loop

import (
	"cmp"
	"fmt"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/render"
	"github.com/telemd/telemd/sim/internal/world"
	"github.com/telemd/telemd/telemetry"
)

// What every game pays in a frame, in milliseconds on the reference device.
const (
	worldMS, propsMS, physicsMS, interfaceMS, loadingMS = 0.8, 0.5, 0.4, 0.3, 70
	playerMS                                            = 0.08
	// A server sends each character to each client, which animates a proxy of it.
	sendMS, proxyMS = 0.004, 0.16
)

// machine is one process of a game, and so one run.
type machine struct {
	recorder *sdk.Recorder
	meter    *meter.Meter
	renderer *render.Renderer // nil on a server
	thermal  *thermal         // nil without sensors
	heap     heap
	hitches  []hitch
	// now is the run's clock and dt its last frame, in seconds.
	now, dt float64

	world, props, physics, ui, loading *meter.Cost
	x, y, z, memory                    *meter.Value
}

func (c Config) boot(run telemetry.Run, seed uint64, index int, sink sdk.Sink) (*machine, error) {
	recorder, err := sdk.New(run, sink)
	if err != nil {
		return nil, err
	}
	if index > 0 {
		seed = world.Stream(seed, fmt.Sprint("client ", index)).Uint64()
	}
	slowness := c.noise.Slowness(seed, run.Machine, run.Build)
	opts := meter.Options{
		CPU: c.device.CPU * slowness, GPU: c.device.GPU * slowness, CapFPS: c.capFPS,
		Noise: c.noise, Rand: world.Stream(seed, "frames"),
	}
	server := run.Role == telemetry.RoleServer
	if server {
		opts.CapFPS = cmp.Or(c.capFPS, run.TargetFPS)
	}
	m := meter.New(recorder, opts)
	booted := &machine{
		recorder: recorder, meter: m, heap: heap{keepsGarbage: c.bugs.KeepGarbage}, dt: settleStep,
		world: m.Cost("cpu/world"), props: m.Cost("cpu/props"), physics: m.Cost("cpu/physics"), loading: m.Cost("cpu/loading"),
		x: m.Value("pos/x"), y: m.Value("pos/y"), z: m.Value("pos/z"), memory: m.Value("mem/heap"),
	}
	if !server {
		booted.ui, booted.renderer = m.Cost("cpu/interface"), render.New(m, c.quality, c.device.Pixels)
	}
	if !server && (c.sensors || c.bugs.BlockedVent) {
		booted.thermal = newThermal(m, c.bugs.BlockedVent)
	}
	booted.plantHitches(c.bugs)
	return booted, nil
}

// sight is what one machine's player has before them in a frame.
type sight struct {
	zone, phase string
	pos         world.Vec
	characters  float64
}

// endFrame adds the engine's own work to the game's, and ends the frame.
func (m *machine) endFrame(c *Config, s sight) error {
	scale := c.scale.In(s.zone)
	m.recorder.SetZone(s.zone)
	m.recorder.SetPhase(s.phase)
	m.world.Add(worldMS + playerMS*float64(c.Players))
	m.props.Add(propsMS * scale.Props)
	m.physics.Add(physicsMS)
	if s.phase == telemetry.PhaseLoading {
		m.loading.Add(loadingMS)
	}
	if m.renderer != nil {
		m.ui.Add(interfaceMS)
		m.renderer.Draw(render.View{Look: c.Level.Looks[s.zone], Pos: s.pos, Characters: s.characters, Shadows: scale.Shadows})
	}
	for i := range m.hitches {
		m.hitches[i].step(m.now, s)
	}
	if m.thermal != nil {
		m.meter.GPUSpeed = m.thermal.step(m.dt)
	}
	m.x.Set(s.pos.X)
	m.y.Set(s.pos.Y)
	m.z.Set(0)
	m.memory.Set(m.heap.step(m.dt, s.characters))

	ms, err := m.meter.EndFrame(scale.All)
	// The clock adds what the wire holds, so that it agrees with the daemon's.
	m.dt = float64(float32(ms)) / 1000
	m.now += m.dt
	return err
}

// heap is a process's memory: garbage builds up, and is collected now and then.
type heap struct {
	garbage, kept float64
	// keepsGarbage is a bug: a share of each collection is still referred to.
	keepsGarbage bool
}

func (h *heap) step(dt, characters float64) (megabytes float64) {
	const base, perCharacter, garbagePerSecond, collectAt, keptShare = 1400, 0.2, 2, 12, 0.4
	h.garbage += garbagePerSecond * dt
	if h.garbage >= collectAt {
		if h.keepsGarbage {
			h.kept += keptShare * h.garbage
		}
		h.garbage = 0
	}
	return base + perCharacter*characters + h.garbage + h.kept
}
