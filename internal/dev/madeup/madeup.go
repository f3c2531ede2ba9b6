// Package madeup invents run summaries for tests of the gate, far more
// cheaply than the simulator plays them, and with every cost known.
package madeup

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// Game says how a build performs. Unchanged, it is GPU-bound at 20 ms.
type Game struct {
	// Zones are forest, crypt and arena unless set.
	Zones []string
	// Add raises stats' means by name, in Only or, if that is empty, in every zone.
	Add  map[string]float64
	Only string
	// Slower is the share by which every time is longer, in the same zones.
	Slower float64
	// Noise is the relative deviation between runs: 1% unless set.
	Noise float64
	// CapMS is the shortest frame.
	CapMS float64
	// BurstMS is what slow frames add to the mean frame time, beyond any thread's mean.
	BurstMS float64
	// Erratic is how many further stats there are, which spike in one run in ten.
	Erratic int
}

const (
	zoneSeconds = 30
	zoneFrames  = 1500
)

// Run returns the summary of one run.
func (g Game) Run(random *rand.Rand) analysis.Summary {
	zones, noise := g.Zones, g.Noise
	if zones == nil {
		zones = []string{"forest", "crypt", "arena"}
	}
	if noise == 0 {
		noise = 0.01
	}
	speed := math.Exp(noise * random.NormFloat64())
	summary, whole := analysis.Summary{Zones: make([]analysis.ZoneSummary, 1)}, map[string]float64{}
	for _, zone := range zones {
		means := g.means(zone, speed, random)
		for name, mean := range means {
			whole[name] += mean / float64(len(zones))
		}
		summary.Zones = append(summary.Zones, summarize(zone, 1, means))
	}
	summary.Zones[0] = summarize("", len(zones), whole)
	return summary
}

// Build returns the summaries of some runs.
func (g Game) Build(random *rand.Rand, runs int) []analysis.Summary {
	build := make([]analysis.Summary, runs)
	for i := range build {
		build[i] = g.Run(random)
	}
	return build
}

func (g Game) means(zone string, speed float64, random *rand.Rand) map[string]float64 {
	means := map[string]float64{
		"gpu/BasePass": 11, "gpu/ShadowDepths": 5, "gpu/Water": 4, "cpu/props": 4,
		"tier_ms/enemy/full": 6, "tier_ms/enemy/low": 2, "tier/enemy/full": 6, "tier/enemy/low": 8,
		"mem/heap": 2000, "pool/shark/misses": 0, "hitches": 0,
	}
	for i := range g.Erratic {
		name := fmt.Sprintf("worker/job%d", i)
		means[name] = 0.5 * math.Exp(0.1*random.NormFloat64())
		if random.Float64() < 0.1 {
			means[name] += 1 + random.ExpFloat64()
		}
	}
	if g.Only == "" || g.Only == zone {
		speed *= 1 + g.Slower
		for name, added := range g.Add {
			means[name] += added
		}
	}
	sums := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(means)) {
		if telemetry.Describe(name).Unit == "ms" {
			means[name] *= speed * (1 + 0.002*random.NormFloat64())
		}
		for parent := telemetry.Describe(name).Parent; parent != ""; parent = telemetry.Describe(parent).Parent {
			sums[parent] += means[name]
		}
	}
	maps.Copy(means, sums)
	means[telemetry.FrameStat] = max(g.CapMS, means["gpu_ms"], means["game_ms"]) + g.BurstMS
	return means
}

func summarize(zone string, laps int, means map[string]float64) analysis.ZoneSummary {
	around := func(mean float64) analysis.Distribution {
		return analysis.Distribution{Count: laps * zoneFrames, Mean: mean, Min: mean, P50: mean, P95: 1.1 * mean, P99: 1.2 * mean, Max: 1.3 * mean}
	}
	frameMS := means[telemetry.FrameStat]
	z := analysis.ZoneSummary{
		Zone: zone, Seconds: float64(laps * zoneSeconds), TargetFPS: 30, FrameMS: around(frameMS),
		Histogram: []analysis.Bin{{FromMS: math.Floor(frameMS), ToMS: math.Floor(frameMS) + 1, Count: laps * zoneFrames}},
	}
	z.Metrics.Pacing = &analysis.Pacing{HitchesPerMinute: means["hitches"]}
	for _, name := range slices.Sorted(maps.Keys(means)) {
		if name != telemetry.FrameStat && name != "hitches" {
			z.Stats = append(z.Stats, analysis.StatSummary{StatInfo: telemetry.Describe(name), Distribution: around(means[name])})
		}
	}
	return z
}
