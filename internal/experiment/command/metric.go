package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// HitchesMetric is no stat, and nor are those of loads.
const HitchesMetric = "hitches_per_minute"

var statistics = map[string]func(analysis.Distribution) float64{
	"mean": func(d analysis.Distribution) float64 { return d.Mean },
	"min":  func(d analysis.Distribution) float64 { return d.Min },
	"p50":  func(d analysis.Distribution) float64 { return d.P50 },
	"p95":  func(d analysis.Distribution) float64 { return d.P95 },
	"p99":  func(d analysis.Distribution) float64 { return d.P99 },
	"max":  func(d analysis.Distribution) float64 { return d.Max },
}

// Metric is the one number that an experiment takes from a run.
type Metric struct {
	Stat string
	// Statistic is min, p50, p95, p99 or max, or empty for the mean.
	Statistic string
	// Zone is empty for the whole run.
	Zone string
}

// ParseMetric reads STAT or STAT:p95, and the gate's frame_ms.p95 too.
func ParseMetric(spelled, zone string) (Metric, error) {
	m := Metric{Stat: strings.TrimSpace(spelled), Zone: zone}
	at := strings.LastIndexByte(m.Stat, ':')
	if strings.HasPrefix(strings.ToLower(m.Stat), telemetry.FrameStat+".") {
		at = len(telemetry.FrameStat)
	}
	if at >= 0 {
		// Any other colon is part of the name, as in cpu/UWorld::Tick.
		switch suffix := strings.ToLower(m.Stat[at+1:]); {
		case suffix == "mean":
			m.Stat = m.Stat[:at]
		case statistics[suffix] != nil:
			m.Stat, m.Statistic = m.Stat[:at], suffix
		case strings.Trim(suffix, "0123456789.") == "p" || suffix == "":
			return m, fmt.Errorf("the metric %q asks for a figure that is not kept; after the colon, write mean, min, p50, p95, p99 or max", spelled)
		}
	}
	if m.Stat == "" {
		return m, errors.New("the metric names no stat; write it as frame_ms, cpu/ai or frame_ms:p95")
	}
	return m, nil
}

// String is the metric as --metric takes it, without its zone.
func (m Metric) String() string {
	if m.Statistic == "" {
		return m.Stat
	}
	return m.Stat + ":" + m.Statistic
}

// Label is String with the zone.
func (m Metric) Label() string {
	if m.Zone == "" {
		return m.String()
	}
	return m.String() + " in " + m.Zone
}

// Read returns a run's value, with its stat's unit and direction. If the run lacks it, the error lists what it has.
func (m Metric) Read(summary analysis.Summary) (float64, telemetry.StatInfo, error) {
	if name := strings.ToLower(m.Stat); (model.Figure{Metric: name}).IsLoad() {
		seconds, ok := gate.ReadRun(summary, m.Zone, name)
		if !ok || m.Statistic != "" {
			return 0, telemetry.StatInfo{}, fmt.Errorf("the run has no %s, which takes a finished load and no colon; `telemd run ID` lists a run's loads", m.Label())
		}
		return seconds, telemetry.StatInfo{Name: name, Unit: "s", Better: telemetry.BetterLower}, nil
	}
	zone, ok := summary.Zone(m.Zone)
	if !ok {
		zones := lists.Map(summary.Zones, func(z analysis.ZoneSummary) string { return z.Zone })
		return 0, telemetry.StatInfo{}, fmt.Errorf("the run has no zone %q; it has %s", m.Zone, listed(zones))
	}
	if strings.EqualFold(m.Stat, HitchesMetric) && zone.Metrics.Pacing != nil {
		return zone.Metrics.Pacing.HitchesPerMinute, telemetry.StatInfo{Name: HitchesMetric, Better: telemetry.BetterLower}, nil
	}
	stat, ok := zone.Stat(m.Stat)
	if !ok || stat.Count == 0 {
		names := lists.Map(zone.Stats, func(s analysis.StatSummary) string { return s.Name })
		return 0, telemetry.StatInfo{}, fmt.Errorf("the run has no stat %q; it has %s", m.Stat, listed(append([]string{telemetry.FrameStat}, names...)))
	}
	return statistics[cmp.Or(m.Statistic, "mean")](stat.Distribution), stat.StatInfo, nil
}

func listed(names []string) string {
	const most = 40
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
