package playtest

import (
	"cmp"
	"math"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// leastSeconds is the shortest stay in a zone that says anything of it.
const leastSeconds = 0.5

// metric is a figure that is judged. Times are compared as ratios, and hitches as differences.
type metric struct {
	name, unit string
	// stat is the time that its causes split, or empty for the frame's.
	stat string
	// share is its part of the false alarms.
	share float64
	// A change counts from leastShare of the figure, and from least.
	leastShare, least  float64
	ofHitches, ofLoads bool
	// byVisit counts hitches, rather than their rate.
	byVisit bool
}

// metrics come in the order in which they speak for a change.
func metrics(opts gate.Options) []metric {
	// People never play alike twice, so the least change is a little more than the gate's.
	share, ms := cmp.Or(opts.MinPercent, 3)/100, cmp.Or(opts.MinMS, 0.2)
	thread := func(name string) metric {
		return metric{name: name, stat: name, unit: "ms", share: 0.08, leastShare: share, least: ms}
	}
	return []metric{
		{name: telemetry.FrameStat, unit: "ms", share: 0.5, leastShare: share, least: ms},
		thread("game_ms"), thread("gpu_ms"), thread("render_ms"),
		{name: telemetry.FrameStat + ".p95", unit: "ms", share: 0.1, leastShare: 2 * share, least: ms},
		{name: "hitches_per_minute", share: 0.08, leastShare: 0.25, least: 1, ofHitches: true},
		{name: model.LoadMetric, unit: "s", share: 0.08, leastShare: 2 * share, least: cmp.Or(opts.MinLoadSeconds, 1), ofLoads: true},
	}
}

// read visits the metric's score in each zone of a run.
func (m metric) read(run *analysis.Summary, visit func(zone string, score float64)) {
	if m.ofLoads {
		seen := map[string]bool{}
		for _, load := range run.Loads {
			if seconds, ok := gate.ReadRun(*run, load.Zone, m.name); ok && seconds > 0 && !seen[load.Zone] {
				visit(load.Zone, math.Log(seconds))
			}
			seen[load.Zone] = true
		}
		return
	}
	for _, zone := range zonesOf(run) {
		if zone.Seconds < leastSeconds && len(run.Zones) > 1 {
			continue
		}
		switch value, ok := m.valueIn(&zone); {
		case ok && m.ofHitches:
			visit(zone.Zone, value)
		case ok && value > 0:
			visit(zone.Zone, math.Log(value))
		}
	}
}

func (m metric) valueIn(zone *analysis.ZoneSummary) (value float64, ok bool) {
	switch pacing := zone.Metrics.Pacing; {
	case m.ofHitches && pacing == nil:
		return 0, false
	case m.byVisit:
		return float64(pacing.Hitches), true
	case m.ofHitches:
		return pacing.HitchesPerMinute, true
	case m.stat != "":
		stat, has := zone.Stat(m.stat)
		return stat.Mean, has
	case m.name == telemetry.FrameStat:
		return zone.FrameMS.Mean, true
	}
	return zone.FrameMS.P95, true
}

// zonesOf returns a run's named zones, or the whole of one that names none.
func zonesOf(run *analysis.Summary) []analysis.ZoneSummary {
	return run.Zones[min(1, max(len(run.Zones)-1, 0)):]
}

// values turns a change of score into the figure before and after.
func (m metric) values(e estimate, change float64) (before, after float64) {
	if m.ofHitches {
		return max(e.level, 0), max(e.level, 0) + change
	}
	return math.Exp(e.level), math.Exp(e.level + min(change, 50))
}
