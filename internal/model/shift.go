package model

import "github.com/telemd/telemd/analysis"

// Shift is one change with one cause, however many metrics show it.
type Shift struct {
	Kind     string `json:"kind"`
	Series   string `json:"series"`
	Device   string `json:"device"`
	Scenario string `json:"scenario"`
	Config   string `json:"config"`
	// GPU is set if the change is confined to it, in a playtest.
	GPU string `json:"gpu,omitempty"`
	// Zone is empty unless the change is confined to it. Zones lists them
	// when it is confined to several.
	Zone  string   `json:"zone"`
	Zones []string `json:"zones,omitempty"`
	Title string   `json:"title"`
	// Unconfirmed means that it takes more runs to tell it from noise.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// The figure that shows it best. Against a limit, Before is the limit.
	Figure
	// MeasuredIn is the zone of the figure and the causes, or empty for the whole run.
	MeasuredIn string `json:"measured_in"`
	// Low and High bound After - Before, with 95% confidence.
	Low  float64 `json:"low"`
	High float64 `json:"high"`

	// A broken limit has only FirstBad, the build since which it has been broken, if that is known.
	LastGood *BuildRef `json:"last_good,omitempty"`
	FirstBad *BuildRef `json:"first_bad,omitempty"`
	// Bound is the thread whose added milliseconds the causes split.
	Bound         string           `json:"bound,omitempty"`
	Causes        []analysis.Cause `json:"causes"`
	UnexplainedMS float64          `json:"unexplained_ms"`
	// Also lists the other figures that moved with it.
	Also []Figure `json:"also,omitempty"`
	// Breaks names the budgets, and the Deck verdict, that it takes the build past.
	Breaks []string `json:"breaks,omitempty"`
	// Differences are the settings, machines and drivers that changed with it.
	Differences []Difference `json:"differences,omitempty"`
	// Environment means that the machine or its driver changed at the same build.
	Environment bool `json:"environment,omitempty"`
	// Adjusted means that its times are those of the machine's usual speed.
	Adjusted bool `json:"adjusted,omitempty"`
	// Alike means that every system moved by about as much.
	Alike bool `json:"alike,omitempty"`
	// Finding is the stored finding to mark expected, once there is one.
	Finding string `json:"finding,omitempty"`
	// Run is a typical run that shows it.
	Run string `json:"run,omitempty"`
	// History is the figure over the builds that were read, oldest first.
	History []TrendPoint `json:"history,omitempty"`
}

// Figure is a metric on both sides. Metric is a stat's name, for its mean, or
// frame_ms.p50, frame_ms.p95, frame_ms.p99, hitches_per_minute, load_s or load_s.repeat.
type Figure struct {
	Metric string  `json:"metric"`
	Unit   string  `json:"unit"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// LoadMetric is the seconds of a zone's longest load.
const LoadMetric = "load_s"

// IsLoad reports whether the figure is the length of a load.
func (f Figure) IsLoad() bool { return f.Metric == LoadMetric || f.Metric == LoadMetric+".repeat" }

// Difference is a setting or a field of the run that is not the same on both
// sides. Kind is setting, run or environment; an empty value is unset.
type Difference struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// TrendPoint is one build's figure: the mean of its runs, outliers left out.
type TrendPoint struct {
	BuildRef
	Value float64 `json:"value"`
	// Level is where the series stood; 19 unchanged builds in 20 lie from Low to High.
	Level float64 `json:"level"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Runs holds the ids of the build's runs, and Values their figures.
	Runs   []string  `json:"runs"`
	Values []float64 `json:"values"`
}

// ShiftRecord ties a regression finding to its shift.
type ShiftRecord struct {
	Series Series `json:"series"`
	// Shift.Finding is the finding's id.
	Shift   Shift  `json:"shift"`
	Problem string `json:"problem"`
	// Reached is the first build on the new level.
	Reached BuildRef `json:"reached"`
	Worse   bool     `json:"worse"`
	// Twin is the finding of the same change in another series, if that came first.
	Twin string `json:"twin,omitempty"`
	// State is the finding's.
	State string `json:"state"`
	// FixedIn is the build that undid it, if that is known.
	FixedIn BuildRef `json:"fixed_in,omitzero"`
}

// StandsIn reports whether a regression had begun by a build of its branch, and had not been undone.
func (r ShiftRecord) StandsIn(b Build) bool {
	if !r.Worse || r.State == analysis.StateWithdrawn || r.Series.Branch != b.Branch || CompareBuilds(*r.Shift.FirstBad, b.BuildRef) > 0 {
		return false
	}
	return r.State == analysis.StateOpen || r.FixedIn.Build != "" && CompareBuilds(b.BuildRef, r.FixedIn) < 0
}

// FiredRule is a rule that has a finding in some run.
type FiredRule struct{ Rule, Subject, Problem string }

// Threads names the stats that can bound a frame.
func Threads() []string { return []string{"game_ms", "render_ms", "gpu_ms"} }
