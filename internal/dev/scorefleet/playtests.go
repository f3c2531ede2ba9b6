package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	pass, inconclusive = api.VerdictPass, api.VerdictInconclusive

	gpus, cpus, zones = 12, 15, 5
	// watched is the GPU that a regression is planted on. It is in about one machine in nine.
	watched = 2
)

// playtests describes two of them. A frame takes as long as the slower of its CPU and its GPU. Like machines
// differ by 5%, a machine's days by 2%, its runs by 2% and a visit to a zone by 3%; 3 runs in 100 are slowed by up to double.
type playtests struct {
	machines, runsEach int
	// returning is the share of the second playtest's machines that were in the first.
	returning float64
	// These shift the second playtest toward slow GPUs, slow CPUs, a driver that costs 25%, and the dear zones.
	gpuMix, cpuMix, driverMix, zoneMix bool
	// capped holds frames to 60 a second, and laptops makes the machines of the watched GPU differ by 20%.
	capped, laptops bool
	// The second build takes rise more time: on the watched GPU or on all, and in one zone or in all.
	rise            float64
	oneGPU, oneZone bool
}

func compareTrials() []trial {
	return []trial{
		{"no change: the same mix", playtests{machines: 200}.play},
		{"no change: other GPUs and zones", playtests{machines: 200, gpuMix: true, zoneMix: true}.play},
		{"no change: slower CPUs too", playtests{machines: 200, gpuMix: true, zoneMix: true, cpuMix: true}.play},
		{"no change: a slow driver spreads", playtests{machines: 200, gpuMix: true, driverMix: true}.play},
		{"no change: 40 machines, 4 runs each, half return", playtests{machines: 40, runsEach: 4, returning: 0.5, gpuMix: true, zoneMix: true}.play},
		{"no change: 20 machines, none return", playtests{machines: 20, gpuMix: true, zoneMix: true}.play},
		{"no change: capped at 60 fps", playtests{machines: 200, gpuMix: true, zoneMix: true, capped: true}.play},
		{"no change: one GPU's machines vary by 20%", playtests{machines: 60, gpuMix: true, laptops: true}.play},
		{"no change: 1 machine, 4 runs, other zones", playtests{machines: 1, runsEach: 4, returning: 1, zoneMix: true}.play},
		{"20% on one GPU", playtests{machines: 200, gpuMix: true, zoneMix: true, rise: 0.2, oneGPU: true}.play},
		{"20% on one GPU: 100 machines", playtests{machines: 100, gpuMix: true, zoneMix: true, rise: 0.2, oneGPU: true}.play},
		{"20% on one GPU: 60 machines, all return", playtests{machines: 60, runsEach: 2, returning: 1, zoneMix: true, rise: 0.2, oneGPU: true}.play},
		{"20% on one GPU, while a slow driver spreads", playtests{machines: 200, gpuMix: true, driverMix: true, rise: 0.2, oneGPU: true}.play},
		{"10% on one GPU", playtests{machines: 200, gpuMix: true, zoneMix: true, rise: 0.1, oneGPU: true}.play},
		{"5% on all", playtests{machines: 200, gpuMix: true, zoneMix: true, rise: 0.05}.play},
		{"10% on all, capped at 60 fps", playtests{machines: 200, gpuMix: true, zoneMix: true, rise: 0.1, capped: true}.play},
		{"20% in one zone", playtests{machines: 200, gpuMix: true, zoneMix: true, rise: 0.2, oneZone: true}.play},
	}
}

type pc struct {
	name       string
	gpu, cpu   int
	slowDriver bool
	speed      float64
}

func gpuName(gpu int) string { return fmt.Sprintf("GPU %d", 100+gpu) }

func (p playtests) play(r *rand.Rand) string {
	var (
		sides [2]judge.Side
		first []pc
	)
	for side := range sides {
		sides[side].Name = fmt.Sprint("b", side)
		for i := range p.machines {
			m := p.newPC(r, side, i)
			if side == 0 {
				first = append(first, m)
			} else if r.Float64() < p.returning {
				m = first[i]
			}
			m.speed *= noise(r, 0.02)
			for range max(p.runsEach, 1) {
				sides[side].Runs = append(sides[side].Runs, p.newRun(r, m, side, len(sides[side].Runs)))
			}
		}
	}
	v := judge.Compare(sides[0], sides[1], judge.Config{})
	if v.Verdict != api.VerdictRegressed {
		return v.Verdict
	}
	isPlanted := func(s model.Shift) bool {
		return p.rise > 0 && s.GPU == map[bool]string{true: gpuName(watched)}[p.oneGPU] && (!p.oneZone || s.Zone == "zone 1")
	}
	return map[bool]string{true: right, false: wrong}[slices.ContainsFunc(v.Regressions, isPlanted)]
}

func noise(r *rand.Rand, size float64) float64 { return math.Exp(size * r.NormFloat64()) }

func (p playtests) newPC(r *rand.Rand, side, number int) pc {
	m := pc{name: fmt.Sprintf("pc-%d-%d", side, number), gpu: pick(r, gpus), cpu: pick(r, cpus), speed: noise(r, 0.05)}
	if side == 1 && p.gpuMix && r.Float64() < 0.6 {
		m.gpu = r.IntN(gpus)
	}
	if side == 1 && p.cpuMix && r.Float64() < 0.6 {
		m.cpu = cpus - 1 - pick(r, cpus)
	}
	if p.laptops && m.gpu == watched {
		m.speed = noise(r, 0.2)
	}
	m.slowDriver = p.driverMix && r.Float64() < []float64{0.15, 0.75}[side]
	return m
}

func (p playtests) newRun(r *rand.Rand, m pc, side, number int) judge.Run {
	run := judge.Run{Record: model.Run{State: model.RunEnded, Run: telemetry.Run{
		ID: fmt.Sprintf("r%d-%d", side, number), Game: "game", Build: fmt.Sprint("b", side), Kind: telemetry.KindPlaytest, Machine: m.name,
		Hardware: telemetry.Hardware{GPU: gpuName(m.gpu), CPU: fmt.Sprint("CPU ", m.cpu), Driver: fmt.Sprint(m.slowDriver)},
	}}}
	speed := m.speed * noise(r, 0.02)
	if r.Float64() < 0.03 {
		speed *= 1.2 + 0.8*r.Float64()
	}
	var whole visit
	run.Summary.Zones = make([]analysis.ZoneSummary, 1)
	for zone := range zones {
		// Later zones are dearer for the GPU, and every other one for the CPU.
		lean := map[bool]float64{true: float64(zone+1) / zones, false: float64(zones-zone) / zones}[side == 1 && p.zoneMix]
		if r.Float64() > 0.4+0.6*lean && p.machines > 1 {
			continue
		}
		cost := speed * noise(r, 0.03)
		if side == 1 && (!p.oneGPU || m.gpu == watched) && (!p.oneZone || zone == 1) {
			cost *= 1 + p.rise
		}
		v := visit{
			seconds: 120 * lean * noise(r, 0.5),
			gpuMS:   cost * (6 + 1.5*float64(m.gpu)) * (1 + 0.2*float64(zone)) * map[bool]float64{true: 1.25, false: 1}[m.slowDriver],
			gameMS:  cost * (6 + 0.6*float64(m.cpu)) * (1 + 0.4*float64(zone%2)),
		}
		v.frames = 1000 * v.seconds / max(v.gpuMS, v.gameMS, map[bool]float64{true: 1000.0 / 60}[p.capped])
		// Half the visits begin with a hitch, and others come at random.
		v.hitches = r.IntN(2) + int(v.seconds/60*r.ExpFloat64()+r.Float64())
		run.Summary.Zones = append(run.Summary.Zones, v.summary(fmt.Sprint("zone ", zone), noise(r, 0.05)))
		whole.add(v)
	}
	if whole.frames > 0 {
		run.Summary.Zones[0] = whole.summary("", noise(r, 0.05))
	}
	return run
}

// visit is a stay in a zone.
type visit struct {
	seconds, frames, gpuMS, gameMS float64
	hitches                        int
}

func (v *visit) add(other visit) {
	share := other.frames / (v.frames + other.frames)
	v.gpuMS, v.gameMS = v.gpuMS+share*(other.gpuMS-v.gpuMS), v.gameMS+share*(other.gameMS-v.gameMS)
	v.seconds, v.frames, v.hitches = v.seconds+other.seconds, v.frames+other.frames, v.hitches+other.hitches
}

func (v visit) summary(zone string, tail float64) analysis.ZoneSummary {
	ms, count := 1000*v.seconds/v.frames, int(v.frames)+1
	stat := func(name string, mean float64) analysis.StatSummary {
		return analysis.StatSummary{StatInfo: telemetry.Describe(name), Distribution: analysis.Distribution{Count: count, Mean: mean}}
	}
	return analysis.ZoneSummary{
		Zone: zone, Seconds: v.seconds, TargetFPS: 60,
		FrameMS: analysis.Distribution{Count: count, Mean: ms, P50: ms, P95: 1.2 * ms * tail, P99: 1.5 * ms * tail},
		Metrics: analysis.FrameMetrics{Pacing: &analysis.Pacing{Hitches: v.hitches, HitchesPerMinute: 60 * float64(v.hitches) / v.seconds}},
		Stats:   []analysis.StatSummary{stat("gpu_ms", v.gpuMS), stat("game_ms", v.gameMS)},
	}
}
