package main

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/analysis"
)

// edited returns a copy of a night, with every zone of every run changed.
func (n night) edited(edit func(run int, zone *analysis.ZoneSummary)) night {
	n = slices.Clone(n)
	for run := range n {
		n[run].Zones = slices.Clone(n[run].Zones)
		for i := range n[run].Zones {
			zone := &n[run].Zones[i]
			zone.Stats = slices.Clone(zone.Stats)
			edit(run, zone)
		}
	}
	return n
}

func scale(d *analysis.Distribution, factor float64) {
	for _, value := range []*float64{&d.Mean, &d.Min, &d.P50, &d.P95, &d.P99, &d.Max} {
		*value *= factor
	}
}

// slowed multiplies every time of each run by that run's factor.
func (n night) slowed(factors []float64) night {
	return n.edited(func(run int, zone *analysis.ZoneSummary) {
		scale(&zone.FrameMS, factors[run])
		for i := range zone.Stats {
			if zone.Stats[i].Unit == "ms" {
				scale(&zone.Stats[i].Distribution, factors[run])
			}
		}
	})
}

// dearer makes one system of the game thread so much dearer that the frame grows by about a share.
func (n night) dearer(system string, share float64) night {
	var systemMS, frameMS float64
	for _, run := range n {
		stat, _ := run.Zones[0].Stat(system)
		systemMS, frameMS = systemMS+stat.Mean, frameMS+run.Zones[0].FrameMS.Mean
	}
	growth := share * frameMS / systemMS
	return n.edited(func(_ int, zone *analysis.ZoneSummary) {
		own, _ := zone.Stat(system)
		longer := 1 + growth*own.Mean/zone.FrameMS.Mean
		scale(&zone.FrameMS, longer)
		for i := range zone.Stats {
			switch stat := &zone.Stats[i]; {
			case liesWithin(*zone, stat.Name, system):
				scale(&stat.Distribution, 1+growth)
			case stat.Name == own.Parent:
				scale(&stat.Distribution, 1+growth*own.Mean/stat.Mean)
			case stat.Name == "sched/run_queue":
				// A thread that runs for longer also waits for longer.
				scale(&stat.Distribution, longer)
			}
		}
	})
}

// systemsOf lists the game thread's systems, the largest first.
func systemsOf(zone analysis.ZoneSummary) (names []string) {
	bySize := func(a, b analysis.StatSummary) int { return cmp.Compare(b.Mean, a.Mean) }
	for _, stat := range slices.SortedFunc(slices.Values(zone.Stats), bySize) {
		if stat.Parent == "game_ms" {
			names = append(names, stat.Name)
		}
	}
	return names
}

func liesWithin(zone analysis.ZoneSummary, name, system string) bool {
	stat, _ := zone.Stat(name)
	return name == system || stat.Parent == system
}
