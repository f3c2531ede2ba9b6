package api

import (
	"time"

	"github.com/telemd/telemd/internal/model"
)

// SeriesStatus is a nightly series, as lists show it.
type SeriesStatus struct {
	model.Series
	LastBuild model.BuildRef `json:"last_build"`
	// Zones and Metrics are those of its last build.
	Zones   []string `json:"zones"`
	Metrics []string `json:"metrics"`
	// Retired means that builds may lack it, and RetiredZones likewise.
	Retired      bool     `json:"retired"`
	RetiredZones []string `json:"retired_zones"`
}

// Retirement lets builds lack the series that match, or one zone of them.
// An empty field matches all. A series that reports again is expected again.
type Retirement struct {
	Game     string `json:"game"`
	Series   string `json:"series,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Device   string `json:"device,omitempty"`
	Scenario string `json:"scenario,omitempty"`
	Config   string `json:"config,omitempty"`
	Zone     string `json:"zone,omitempty"`
	// Undo expects them again.
	Undo bool `json:"undo,omitempty"`
}

// TrendRequest selects nightly series as RunFilter does runs, and one metric.
type TrendRequest struct {
	Game     []string `json:"game,omitempty"`
	Series   []string `json:"series,omitempty"`
	Branch   []string `json:"branch,omitempty"`
	Device   []string `json:"device,omitempty"`
	Scenario []string `json:"scenario,omitempty"`
	Config   []string `json:"config,omitempty"`
	model.Traits
	// Metric is named as in Figure, and is frame_ms unless set.
	Metric string `json:"metric,omitempty"`
	// Zone is empty for the whole run.
	Zone string    `json:"zone,omitempty"`
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Limit is how many of the newest builds to give: 60 unless set, at most 500.
	Limit int `json:"limit,omitempty"`
	// Idle adds the idle branches, which are otherwise left out unless they or their series are named.
	Idle bool `json:"idle,omitempty"`
}

// Trend is one metric of one series over its builds, oldest first.
type Trend struct {
	Series model.Series `json:"series"`
	Zone   string       `json:"zone"`
	Metric string       `json:"metric"`
	Unit   string       `json:"unit"`
	// BudgetMS is the frame budget, for metrics that are frame or thread times.
	BudgetMS float64            `json:"budget_ms,omitempty"`
	Points   []model.TrendPoint `json:"points"`
	Changes  []TrendChange      `json:"changes"`
	// Regressions are those that the gate found in the series and that are not among
	// Changes, as they show only in a zone or a stat. Only trends of frame_ms list them.
	Regressions []TrendRegression `json:"regressions,omitempty"`
}

// TrendRegression is a regression that begins at a build of a trend. The figure is its own.
type TrendRegression struct {
	model.BuildRef
	model.Figure
	// Zone is where the figure was measured, or empty for the whole run.
	Zone    string `json:"zone"`
	Finding string `json:"finding"`
	// FixedIn is the build that undid it, if any did.
	FixedIn string `json:"fixed_in,omitempty"`
}

// TrendChange is a step at a build, or a drift that starts there.
type TrendChange struct {
	model.BuildRef
	Kind   string  `json:"kind"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Worse is false for an improvement.
	Worse bool `json:"worse"`
	// Until is the last build of a drift.
	Until string `json:"until,omitempty"`
}

// SeriesFilter selects nightly series.
type SeriesFilter struct {
	Game   []string `json:"game,omitempty"`
	Branch []string `json:"branch,omitempty"`
	// Idle adds the idle branches, which are otherwise left out unless they are named.
	Idle bool `json:"idle,omitempty"`
	// Traits keep the series that have such a run.
	model.Traits
}
