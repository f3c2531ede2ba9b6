package api

import "time"

// Series is the unit of like-for-like. ID hashes the other fields.
type Series struct {
	ID          string `json:"id"`
	Game        string `json:"game"`
	Branch      string `json:"branch"`
	BuildConfig string `json:"build_config"`
	Kind        string `json:"kind"`
	Role        string `json:"role"`
	Source      string `json:"source"`
	Device      string `json:"device"`
	Scenario    string `json:"scenario"`
	Config      string `json:"config"`
	// Name is a short label, such as "deck / dungeon / low-water".
	Name string `json:"name"`
}

// SeriesStatus is a nightly series, as lists show it.
type SeriesStatus struct {
	Series
	LastBuild BuildRef `json:"last_build"`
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

// BuildRef names a build. Time is its build time, or its first run's start.
type BuildRef struct {
	Build  string    `json:"build"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
}

// Build is a build with nightly runs, and what the gate says of it.
type Build struct {
	BuildRef
	Game   string `json:"game"`
	Branch string `json:"branch"`
	Runs   int    `json:"runs"`
	// Verdict is the gate's, and is empty until the history has been analysed.
	Verdict  string `json:"verdict"`
	Headline string `json:"headline"`
	// Deck is pass, fail or inconclusive, or empty if the build was not run on a Deck.
	Deck        string `json:"deck"`
	Regressions int    `json:"regressions"`
}

// BuildFilter selects builds, newest first. Limit is 60 unless set.
type BuildFilter struct {
	Game   []string  `json:"game,omitempty"`
	Branch []string  `json:"branch,omitempty"`
	From   time.Time `json:"from,omitzero"`
	To     time.Time `json:"to,omitzero"`
	Limit  int       `json:"limit,omitempty"`
}

// TrendRequest selects nightly series as RunFilter does runs, and one metric.
type TrendRequest struct {
	Game     []string `json:"game,omitempty"`
	Series   []string `json:"series,omitempty"`
	Branch   []string `json:"branch,omitempty"`
	Device   []string `json:"device,omitempty"`
	Scenario []string `json:"scenario,omitempty"`
	Config   []string `json:"config,omitempty"`
	// Metric is named as in Figure, and is frame_ms unless set.
	Metric string `json:"metric,omitempty"`
	// Zone is empty for the whole run.
	Zone string    `json:"zone,omitempty"`
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Limit is how many of the newest builds to give: 60 unless set, at most 500.
	Limit int `json:"limit,omitempty"`
}

// Trend is one metric of one series over its builds, oldest first.
type Trend struct {
	Series Series `json:"series"`
	Zone   string `json:"zone"`
	Metric string `json:"metric"`
	Unit   string `json:"unit"`
	// BudgetMS is the frame budget, for metrics that are frame or thread times.
	BudgetMS float64       `json:"budget_ms,omitempty"`
	Points   []TrendPoint  `json:"points"`
	Changes  []TrendChange `json:"changes"`
}

// TrendPoint is one build's figure: the mean of its runs, wild ones left out.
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

// TrendChange is a step at a build, or a drift that starts there.
type TrendChange struct {
	BuildRef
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
	Game []string `json:"game,omitempty"`
}
