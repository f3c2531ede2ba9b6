package madeup

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// Crawler is a game of one zone and one thread, on a machine that may be busy.
// Unchanged and undisturbed, its frame takes 6 ms, half of that in cpu/ai.
type Crawler struct {
	// Dearer gives the shares by which some timers are longer, and AllDearer that for all.
	Dearer    map[string]float64
	AllDearer float64
	// MoreEnemies and MoreSpawns are shares too, and cost as much.
	MoreEnemies, MoreSpawns float64
	// Load is the share by which the machine stretches every time.
	Load float64
	// TimerNoise is each timer's own deviation between runs: 1% unless set.
	TimerNoise float64
	// ReportsWait adds sched/run_queue, and Calibrates calibration/cpu.
	ReportsWait, Calibrates bool
	// Undeclared leaves out that the enemies' tiers lie within cpu/ai.
	Undeclared bool
}

// Build returns the summaries of some runs.
func (c Crawler) Build(random *rand.Rand, runs int) []analysis.Summary {
	build := make([]analysis.Summary, runs)
	for i := range build {
		zone := summarize("", 1, c.means(random))
		for s := range zone.Stats {
			if stat := &zone.Stats[s]; strings.HasPrefix(stat.Name, "tier_ms/") && !c.Undeclared {
				stat.Parent = "cpu/ai"
			}
		}
		build[i].Zones = []analysis.ZoneSummary{zone}
	}
	return build
}

func (c Crawler) means(random *rand.Rand) map[string]float64 {
	stretch := (1 + c.Load) * math.Exp(0.01*random.NormFloat64())
	timed := func(ms float64) float64 {
		return ms * stretch * math.Exp(cmp.Or(c.TimerNoise, 0.01)*random.NormFloat64())
	}
	enemies, spawns := 1+c.MoreEnemies, 1+c.MoreSpawns
	means := map[string]float64{"tier/enemy/high": 30 * enemies, "tier/enemy/low": 60 * enemies, "spawn/count": 2 * spawns}
	for _, timer := range []struct {
		name string
		ms   float64
	}{{"tier_ms/enemy/high", 2 * enemies}, {"tier_ms/enemy/low", enemies}, {"cpu/particles", 1.2}, {"cpu/audio", 1}, {"cpu/spawn", 0.8 * spawns}} {
		means[timer.name] = timed(timer.ms * (1 + c.Dearer[timer.name]) * (1 + c.AllDearer))
		means["game_ms"] += means[timer.name]
	}
	means["cpu/ai"], means[telemetry.FrameStat] = means["tier_ms/enemy/high"]+means["tier_ms/enemy/low"], means["game_ms"]
	if c.ReportsWait {
		means["sched/run_queue"] = means["game_ms"] * c.Load / (1 + c.Load)
	}
	if c.Calibrates {
		means["calibration/cpu"] = timed(0.5)
	}
	return means
}

// Frames returns runs that report only their frame time, with 1% of noise.
func Frames(random *rand.Rand, ms float64, runs int) []analysis.Summary {
	build := make([]analysis.Summary, runs)
	for i := range build {
		build[i].Zones = []analysis.ZoneSummary{summarize("", 1, map[string]float64{telemetry.FrameStat: ms * math.Exp(0.01*random.NormFloat64())})}
	}
	return build
}
