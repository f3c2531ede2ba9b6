package speed

import (
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

const (
	runQueue = "sched/run_queue"
	// leastTimerMS is the shortest time that a timer resolves well enough.
	leastTimerMS = 0.01
	mostWaited   = 0.95
	// deepestNesting ends the search for a timer's system where parents form a loop.
	deepestNesting = 16
)

// Signs returns a run with the signs that its zone has, for judging the time of a stat.
func Signs(zone analysis.ZoneSummary, stat string) Run {
	run := Run{Measured: map[string]float64{}, CPU: map[string]float64{}, GPU: map[string]float64{}}
	own := systemOf(zone, stat)
	if outermost, _ := zone.Stat(own); isThread(strings.ToLower(outermost.Parent)) {
		run.Apart = true
	}
	for _, s := range zone.Stats {
		name, parent := strings.ToLower(s.Name), strings.ToLower(s.Parent)
		switch {
		case s.Count == 0 || name == own:
		case name == runQueue && zone.FrameMS.Mean > 0:
			run.Measured["the wait for a CPU"] = 1 / (1 - min(max(s.Mean/zone.FrameMS.Mean, 0), mostWaited))
		case s.Unit != "ms" || s.Mean < leastTimerMS:
		case strings.HasPrefix(name, "calibration/"):
			run.Measured[name] = s.Mean
		case parent == "gpu_ms":
			run.GPU[name] = s.Mean
		case isThread(parent):
			run.CPU[name] = s.Mean
		}
	}
	return run
}

// systemOf names, in lower case, the outermost timer that a stat lies within, threads aside.
func systemOf(zone analysis.ZoneSummary, name string) string {
	for range deepestNesting {
		stat, _ := zone.Stat(name)
		if _, known := zone.Stat(stat.Parent); !known || isThread(strings.ToLower(stat.Parent)) {
			break
		}
		name = stat.Parent
	}
	return strings.ToLower(name)
}

func isThread(name string) bool { return slices.Contains(model.Threads(), name) }

// AdjustSummary returns the summary of the run at an index, with its times at the machine's usual speed.
func (g Gauge) AdjustSummary(index int, summary analysis.Summary) analysis.Summary {
	adjust := func(d *analysis.Distribution) {
		for _, figure := range []*float64{&d.Mean, &d.Min, &d.P50, &d.P95, &d.P99, &d.Max} {
			*figure = g.Adjust(index, *figure)
		}
	}
	summary.Zones = slices.Clone(summary.Zones)
	for z := range summary.Zones {
		zone := &summary.Zones[z]
		adjust(&zone.FrameMS)
		zone.Stats = slices.Clone(zone.Stats)
		for s := range zone.Stats {
			if zone.Stats[s].Unit == "ms" {
				adjust(&zone.Stats[s].Distribution)
			}
		}
	}
	return summary
}
