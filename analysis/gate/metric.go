package gate

import (
	"cmp"
	"math"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// The metrics that are not a stat's mean.
const (
	metricP50     = telemetry.FrameStat + ".p50"
	metricP95     = telemetry.FrameStat + ".p95"
	metricP99     = telemetry.FrameStat + ".p99"
	metricHitches = "hitches_per_minute"
)

const (
	unitMS    = "ms"
	unitMB    = "MB"
	unitCount = "count"
)

// The stats that describe the machine, and are never a regression.
const (
	schedFamily       = "sched/"
	runQueue          = schedFamily + "run_queue"
	calibrationFamily = "calibration/"
	gpuCalibration    = calibrationFamily + "gpu"
)

const gpuThread = "gpu_ms"

// metric is a figure that a zone's summary gives.
type metric struct {
	// id is the name in lower case.
	id, name, unit, parent string
	// sign is -1 if higher is better, and otherwise 1.
	sign  float64
	gated bool
}

// reading is a metric's value in one zone of one run.
type reading struct {
	value float64
	// count is how many frames had a value.
	count int
}

// readings visits every metric that a zone has.
func readings(zone analysis.ZoneSummary, visit func(metric, reading)) {
	frames := zone.FrameMS
	if frames.Count == 0 {
		return
	}
	own := func(name, unit string, value float64) {
		visit(metric{id: name, name: name, unit: unit, sign: 1, gated: true}, reading{value, frames.Count})
	}
	own(telemetry.FrameStat, unitMS, frames.Mean)
	own(metricP50, unitMS, frames.P50)
	own(metricP95, unitMS, frames.P95)
	own(metricP99, unitMS, frames.P99)
	if pacing := zone.Metrics.Pacing; pacing != nil {
		own(metricHitches, "", pacing.HitchesPerMinute)
	}
	for _, stat := range zone.Stats {
		if stat.Count == 0 || math.IsNaN(stat.Mean) || math.IsInf(stat.Mean, 0) {
			continue
		}
		m := metric{strings.ToLower(stat.Name), stat.Name, stat.Unit, strings.ToLower(stat.Parent), 1, stat.Better != ""}
		m.gated = m.gated && !m.isCalibration() && !strings.HasPrefix(m.id, schedFamily)
		if stat.Better == telemetry.BetterHigher {
			m.sign = -1
		}
		visit(m, reading{stat.Mean, stat.Count})
	}
}

// isKey reports whether the metric is the frame's time, a main thread's or a load's.
// Those tell an outlier, and get half of the false alarms to themselves.
func (m metric) isKey() bool { return m.id == telemetry.FrameStat || isThread(m.id) || m.isLoad() }

func isThread(id string) bool { return id == "game_ms" || id == "render_ms" || id == gpuThread }

func (m metric) isCalibration() bool { return strings.HasPrefix(m.id, calibrationFamily) }

func (m metric) ofMachine() bool { return m.id == runQueue || m.isCalibration() }

// ofFrames reports whether the metric comes from frame times rather than from a stat.
func (m metric) ofFrames() bool {
	switch m.id {
	case telemetry.FrameStat, metricP50, metricP95, metricP99, metricHitches:
		return true
	}
	return false
}

// rank orders metrics by how well they speak for a shift, the best first.
func (m metric) rank() int {
	switch {
	case m.id == telemetry.FrameStat:
		return 0
	case m.isKey():
		return 1
	case m.id == metricP50 || m.id == metricP95:
		return 3
	case m.id == metricP99 || m.id == metricHitches:
		return 4
	case m.unit == unitMS:
		return 2
	}
	return 5
}

// floors are the least changes that count.
type floors struct {
	relative, absolute float64
	// event is what one more event adds to a rate. Rare events vary by at
	// least their square root, however steady a short history looks.
	event float64
}

// typical describes the usual run, in one zone and for one metric.
type typical struct {
	frameMS, frames, seconds float64
	// size is the metric's magnitude, and count how many frames have it.
	size, count float64
}

const defaultMinPercent = 2

func (o Options) minPercent() float64 { return cmp.Or(o.MinPercent, defaultMinPercent) }

func (o Options) minMS(frameMS float64) float64 { return cmp.Or(o.MinMS, max(0.1, frameMS/100)) }

func (m metric) floors(usual typical, opts Options) floors {
	relative := opts.minPercent() / 100
	ms := opts.minMS(usual.frameMS)
	switch {
	case m.id == metricHitches:
		one := 60 / max(usual.seconds, 1)
		return floors{0.25, max(1, 1.5*one), one}
	case m.id == metricP95:
		return floors{relative: 2 * relative, absolute: ms}
	case m.id == metricP99:
		return floors{relative: 5 * relative, absolute: ms}
	case m.unit == unitMS && m.parent != "":
		// A cost that few frames pay must be that much larger to matter.
		return floors{relative: relative, absolute: ms * usual.frames / usual.count}
	case m.unit == unitMS:
		return floors{relative: relative, absolute: ms}
	case m.unit == unitMB:
		return floors{relative: relative, absolute: 8}
	case m.unit == unitCount:
		return floors{5 * relative, 3 / usual.count, 1 / usual.count}
	}
	return floors{relative: 2 * relative, absolute: cmp.Or(usual.size/100, 1e-9)}
}
