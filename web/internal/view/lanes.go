package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/telemetry"
)

// The kinds of lane.
const (
	laneFrames = "frames"
	laneLines  = "lines"
	laneStack  = "stack"
)

// mostFamilyLanes bounds the lanes for systems and pools, of which a game may have hundreds.
const mostFamilyLanes = 4

// Lane is one chart of a run's timeline; lane.js reads it as a LaneSpec.
type Lane struct {
	Title  string   `json:"title"`
	Unit   string   `json:"unit"`
	Kind   string   `json:"kind"`
	Stats  []string `json:"stats"`
	Labels []string `json:"labels"`
	Budget bool     `json:"budget"`
	Added  bool     `json:"added"`
	// Lowest says that higher is better for one of its stats.
	Lowest bool `json:"lowest"`
}

// LaneSource is what decides a run's lanes.
type LaneSource struct {
	Stats []telemetry.StatInfo
	// Whole is the whole run's figures, which rank the stats of a crowded lane.
	Whole analysis.ZoneSummary
	// TierRank orders a system's tiers, best first.
	TierRank func(system, tier string) int
	// Evidence and Added name a finding's stats and the reader's own.
	Evidence, Added []string
}

// Lanes arranges a run's stats: frame time, what was asked for, and then each
// family of the vocabulary that the run has.
func (s LaneSource) Lanes() []Lane {
	lanes := []Lane{{Title: "Frame time", Unit: "ms", Kind: laneFrames, Stats: []string{telemetry.FrameStat}, Labels: []string{""}, Budget: true}}
	add := func(lane Lane, stats []telemetry.StatInfo, trim int) {
		for _, stat := range s.largest(stats) {
			lane.Stats, lane.Labels, lane.Unit = append(lane.Stats, stat.Name), append(lane.Labels, stat.Name[min(trim, len(stat.Name)):]), stat.Unit
			lane.Lowest = lane.Lowest || stat.Better == telemetry.BetterHigher
		}
		if len(stats) > SeriesColours {
			lane.Title += ", the largest"
		}
		if len(stats) > 0 {
			lanes = append(lanes, lane)
		}
	}
	for _, stat := range s.named(s.Added...) {
		add(Lane{Title: stat.Name, Kind: laneLines, Added: true}, []telemetry.StatInfo{stat}, len(stat.Name))
	}
	for _, stats := range groupBy(s.named(s.Evidence...), func(stat telemetry.StatInfo) string { return stat.Unit }) {
		add(Lane{Title: "Evidence", Kind: laneLines}, stats, 0)
	}
	add(Lane{Title: "On the display", Kind: laneLines, Budget: true}, s.named(s.Whole.Metrics.DisplayStat), 0)
	add(Lane{Title: "Threads", Kind: laneLines, Budget: true}, s.named("game_ms", "render_ms", "rhi_ms", "gpu_ms", "MsCPUBusy", "wait/present"), 0)
	add(Lane{Title: "GPU passes", Kind: laneStack}, s.under("gpu/"), len("gpu/"))
	add(Lane{Title: "Game thread", Kind: laneStack}, s.under("cpu/"), len("cpu/"))
	for _, tiers := range s.families("tier/") {
		system := part(tiers[0].Name, 1)
		slices.SortStableFunc(tiers, func(a, b telemetry.StatInfo) int {
			return cmp.Compare(s.TierRank(system, part(a.Name, 2)), s.TierRank(system, part(b.Name, 2)))
		})
		add(Lane{Title: "Tiers: " + system, Kind: laneStack}, tiers, len("tier/"+system+"/"))
	}
	add(Lane{Title: "Sleeps and wakes", Kind: laneLines}, append(s.under("sleeps/"), s.under("wakes/")...), 0)
	add(Lane{Title: "Spawns", Kind: laneLines}, s.named("spawn/count", "despawn/count", "despawn/forced"), 0)
	for _, stats := range s.families("pool/") {
		pool := part(stats[0].Name, 1)
		add(Lane{Title: "Pool: " + pool, Kind: laneLines}, stats, len("pool/"+pool+"/"))
	}
	add(Lane{Title: "Perception", Kind: laneLines}, s.named("perception/passes", "perception/traces", "perception/deferred"), len("perception/"))
	add(Lane{Title: "Waiting for a CPU", Kind: laneLines}, s.named("sched/run_queue"), 0)
	add(Lane{Title: "Memory", Kind: laneLines}, s.under("mem/"), len("mem/"))
	add(Lane{Title: "Clocks", Kind: laneLines}, s.named(hw.GPUClock, hw.CPUClock), len(hw.Prefix))
	add(Lane{Title: "Temperature", Kind: laneLines}, s.named(hw.GPUTemp, hw.CPUTemp), len(hw.Prefix))
	add(Lane{Title: "Power", Kind: laneLines}, s.named(hw.Power, hw.PowerCap, hw.BatteryDraw), len(hw.Prefix))
	add(Lane{Title: "Throttling", Kind: laneLines}, s.named(hw.HeatLimit, hw.PowerLimit), len(hw.Prefix))
	return lanes
}

func (s LaneSource) named(names ...string) (stats []telemetry.StatInfo) {
	for _, name := range names {
		i := slices.IndexFunc(s.Stats, func(stat telemetry.StatInfo) bool { return strings.EqualFold(stat.Name, name) })
		if i >= 0 && !strings.EqualFold(name, telemetry.FrameStat) && !slices.Contains(stats, s.Stats[i]) {
			stats = append(stats, s.Stats[i])
		}
	}
	return stats
}

func (s LaneSource) under(prefix string) (stats []telemetry.StatInfo) {
	for _, stat := range s.Stats {
		if strings.HasPrefix(strings.ToLower(stat.Name), prefix) {
			stats = append(stats, stat)
		}
	}
	return stats
}

// families groups the stats under a prefix by the name that follows it.
func (s LaneSource) families(prefix string) [][]telemetry.StatInfo {
	groups := groupBy(s.under(prefix), func(stat telemetry.StatInfo) string { return strings.ToLower(part(stat.Name, 1)) })
	return groups[:min(len(groups), mostFamilyLanes)]
}

// largest keeps, in their order, as many stats as there are colours. Rank is
// by mean plus a share of the maximum, so that a rare spike earns a place too.
func (s LaneSource) largest(stats []telemetry.StatInfo) []telemetry.StatInfo {
	if len(stats) <= SeriesColours {
		return stats
	}
	weights := map[string]float64{}
	for _, stat := range s.Whole.Stats {
		weights[stat.Name] = stat.Mean + stat.Max/10
	}
	ranked := slices.SortedStableFunc(slices.Values(stats), func(a, b telemetry.StatInfo) int { return cmp.Compare(weights[b.Name], weights[a.Name]) })
	return slices.DeleteFunc(slices.Clone(stats), func(stat telemetry.StatInfo) bool { return !slices.Contains(ranked[:SeriesColours], stat) })
}

func groupBy(stats []telemetry.StatInfo, key func(telemetry.StatInfo) string) (groups [][]telemetry.StatInfo) {
	places := map[string]int{}
	for _, stat := range stats {
		place, known := places[key(stat)]
		if !known {
			place, groups = len(groups), append(groups, nil)
			places[key(stat)] = place
		}
		groups[place] = append(groups[place], stat)
	}
	return groups
}

// part is the nth of the first three parts of a stat's name, if it has one.
func part(name string, n int) string { return append(strings.SplitN(name, "/", 3), "", "")[n] }
