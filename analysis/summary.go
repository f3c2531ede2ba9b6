package analysis

import (
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// Summary is what is kept of a run for good. Its figures cover play frames.
type Summary struct {
	// Method is the version of the formulas that made it.
	Method int `json:"method"`
	// AllPhases says that the figures cover every phase instead.
	AllPhases bool `json:"all_phases,omitempty"`
	// LeftOut counts the frames of each phase other than play.
	LeftOut map[string]int `json:"left_out,omitempty"`
	// ZonesLeftOut says that the run has more zones than a summary holds. The rest count only toward the whole.
	ZonesLeftOut bool `json:"zones_left_out,omitempty"`
	// Zones holds the whole run, named "", then each zone in order of first visit.
	Zones []ZoneSummary `json:"zones"`
	// Loads come in order, and LoadsLeftOut counts those past the most that a summary holds. See LoadsKnown.
	Loads        []Load `json:"loads,omitempty"`
	LoadsLeftOut int    `json:"loads_left_out,omitempty"`
}

// ZoneSummary is the figures of one zone, or of the whole run.
type ZoneSummary struct {
	Zone      string        `json:"zone"`
	Seconds   float64       `json:"seconds"`
	TargetFPS float64       `json:"target_fps"`
	FrameMS   Distribution  `json:"frame_ms"`
	Metrics   FrameMetrics  `json:"metrics"`
	Histogram []Bin         `json:"histogram,omitempty"`
	Stats     []StatSummary `json:"stats,omitempty"`
}

// Distribution describes the values that are present. With none, all is 0.
type Distribution struct {
	Count int     `json:"count"`
	Mean  float64 `json:"mean"`
	Min   float64 `json:"min"`
	P50   float64 `json:"p50"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

// StatSummary is one stat's distribution in one zone.
type StatSummary struct {
	telemetry.StatInfo
	Distribution
}

// Bin counts the frames from FromMS up to ToMS. Every histogram has the same
// edges, so that they can be added; empty bins are left out.
type Bin struct {
	FromMS float64 `json:"from_ms"`
	ToMS   float64 `json:"to_ms"`
	Count  int     `json:"count"`
}

// FrameMetrics are the figures that docs/metrics.md defines.
type FrameMetrics struct {
	AverageFPS float64 `json:"average_fps"`
	Low1       Lows    `json:"low_1"`
	Low01      Lows    `json:"low_0_1"`
	// SteadyMS is the frame time that the frames keep to, as under a cap, or 0.
	SteadyMS float64 `json:"steady_ms,omitempty"`
	// DisplayStat names the display times by which OverBudget, hitches and
	// stutter were judged. It is empty if they were judged by frame times.
	DisplayStat string `json:"display_stat,omitempty"`
	// OverBudget is a share of frames, from 0 to 1.
	OverBudget float64 `json:"over_budget"`
	// Pacing needs every frame, so a sampled run has none.
	Pacing *Pacing `json:"pacing,omitempty"`
}

// Lows are the rival definitions of a "1% low" or "0.1% low", in fps.
type Lows struct {
	Percentile float64 `json:"percentile"`
	Average    float64 `json:"average"`
	Integral   float64 `json:"integral"`
	MangoHud   float64 `json:"mangohud"`
	FrameView  float64 `json:"frameview"`
	// FrameViewFPS is what FrameView calls "1% FPS", beside its "1% Low".
	FrameViewFPS float64 `json:"frameview_fps"`
}

// Pacing is how evenly frames arrived.
type Pacing struct {
	Hitches          int     `json:"hitches"`
	HitchesPerMinute float64 `json:"hitches_per_minute"`
	MissedVsyncPct   float64 `json:"missed_vsync_pct"`
	StutterPct       float64 `json:"stutter_pct"`
}

// Zone returns a zone's figures, or the whole run's for "".
func (s Summary) Zone(name string) (ZoneSummary, bool) {
	for _, zone := range s.Zones {
		if zone.Zone == name {
			return zone, true
		}
	}
	return ZoneSummary{}, false
}

// Stat returns a stat's figures by its name in any letter case; frame_ms is one too.
func (z ZoneSummary) Stat(name string) (StatSummary, bool) {
	if strings.EqualFold(name, telemetry.FrameStat) {
		return StatSummary{telemetry.Describe(telemetry.FrameStat), z.FrameMS}, z.FrameMS.Count > 0
	}
	for _, stat := range z.Stats {
		if strings.EqualFold(stat.Name, name) {
			return stat, true
		}
	}
	return StatSummary{}, false
}
