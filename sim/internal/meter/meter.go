// Package meter turns the work that systems do into stats, scopes and a frame
// time, and reports them through the SDK. It is the only source of milliseconds.
package meter

import (
	"math/rand/v2"
	"slices"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

const gameWaitStat = "wait/game"

// Options describe the machine that a Meter stands for.
type Options struct {
	// CPU and GPU are how long work takes against the reference devices.
	CPU, GPU float64
	// CapFPS, if set, makes quick frames wait.
	CapFPS float64
	Noise  Noise
	Rand   *rand.Rand
}

// Meter gathers one frame's work, counts and events at a time.
type Meter struct {
	opts     Options
	recorder *sdk.Recorder
	costs    []*Cost // a parent comes before its children
	values   []*Value
	gameWait sdk.Stat
	// Muted drops events, while a level settles before its first frame.
	Muted bool
	// GPUSpeed is the share of its full clock at which the GPU runs.
	GPUSpeed float64
}

// Cost is a stat in milliseconds, which also counts toward its parents.
type Cost struct {
	name           string
	stat           sdk.Stat
	parent, thread *Cost
	children       []*Cost
	work, ms       float64
	// callWork is the part of work that call does.
	call     Call
	callWork float64
	// A thread, which is a cost with no parent, has a speed of its own.
	slowness, wobble float64
}

// Add charges work, in milliseconds on the reference device.
func (c *Cost) Add(ms float64) { c.work += ms }

// Value is a stat that is reported as it is. It starts each frame at 0.
type Value struct {
	stat  sdk.Stat
	value float64
}

// Add adds a number of things.
func (v *Value) Add(n int) { v.value += float64(n) }

// Set gives the value for this frame.
func (v *Value) Set(value float64) { v.value = value }

// New returns a Meter that reports to recorder.
func New(recorder *sdk.Recorder, opts Options) *Meter {
	m := &Meter{opts: opts, recorder: recorder, GPUSpeed: 1}
	m.Cost("game_ms")
	m.gameWait = recorder.Stat(gameWaitStat)
	return m
}

// Cost registers a cost, and the parents that the vocabulary gives it.
func (m *Meter) Cost(name string) *Cost {
	if i := slices.IndexFunc(m.costs, func(c *Cost) bool { return c.name == name }); i >= 0 {
		return m.costs[i]
	}
	c := &Cost{name: name, slowness: m.opts.CPU}
	c.thread = c
	if parent := telemetry.Describe(name).Parent; parent != "" {
		c.parent = m.Cost(parent)
		c.thread, c.parent.children = c.parent.thread, append(c.parent.children, c)
	} else if name == "gpu_ms" {
		c.slowness = m.opts.GPU
	}
	c.stat = m.recorder.Stat(name)
	m.costs = append(m.costs, c)
	return c
}

// Value registers a count or a measure.
func (m *Meter) Value(name string) *Value {
	v := &Value{stat: m.recorder.Stat(name)}
	m.values = append(m.values, v)
	return v
}

// Event records something that happened in this frame. Attrs are keys and values in turn.
func (m *Meter) Event(kind, name string, entity uint64, attrs ...string) {
	if !m.Muted {
		m.recorder.Event(kind, name, entity, attrs...)
	}
}

// Discard forgets the frame's work and values.
func (m *Meter) Discard() {
	for _, c := range m.costs {
		c.work, c.callWork, c.ms = 0, 0, 0
	}
	for _, v := range m.values {
		v.value = 0
	}
}

// EndFrame reports the frame, with all its work multiplied by scale. Threads
// run side by side, so the frame is as long as the busiest.
func (m *Meter) EndFrame(scale float64) (frameMS float64, err error) {
	rng, noise := m.opts.Rand, m.opts.Noise
	for _, c := range m.costs {
		if c.parent == nil {
			c.wobble = drift(rng, c.wobble)
		}
		own := rng.Float64() - 0.5
		c.ms = c.work * scale * c.thread.slowness * max(1+noise.Frame*(c.thread.wobble+own), 0.1)
		if c.thread.name == "gpu_ms" {
			c.ms /= m.GPUSpeed
		}
	}
	for _, c := range slices.Backward(m.costs) {
		if c.parent != nil {
			c.parent.ms += c.ms
		} else {
			frameMS = max(frameMS, c.ms)
		}
	}
	if lost := noise.stall(rng, frameMS); lost > 0 {
		// A stall belongs to no system, so it shows as the thread's unexplained rest.
		stalled := m.costs[rng.IntN(len(m.costs))].thread
		stalled.ms += lost
		frameMS = max(frameMS, stalled.ms)
	}
	if m.opts.CapFPS > 0 {
		const timerJitter = 0.2
		frameMS = max(frameMS, 1000/m.opts.CapFPS*(1+timerJitter*noise.Frame*(rng.Float64()-0.5)))
	}

	for _, c := range m.costs {
		c.stat.Set(c.ms)
	}
	for _, v := range m.values {
		v.stat.Set(v.value)
	}
	m.gameWait.Set(frameMS - m.costs[0].ms)
	m.addScopes(frameMS)
	m.Discard()
	return frameMS, m.recorder.EndFrame(frameMS)
}
