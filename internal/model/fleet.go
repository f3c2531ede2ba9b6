package model

import "github.com/telemd/telemd/analysis"

// Fleet is many final runs, in a form that stays small for tens of thousands.
type Fleet struct {
	Runs []FleetRun
	// Traits lists, for each key and each value as it was sent, the indexes of
	// the runs that have it, in order. An empty value is left out.
	Traits map[string]map[string][]int
}

// FleetRun is a run's figures over all its play.
type FleetRun struct {
	ID, Game, Device, Scenario string
	// StartedMS is in Unix time.
	StartedMS int64
	FrameMS   analysis.Distribution
	BudgetMS  float64
	// Slow means that its p95 is over budget by more than the margin.
	Slow bool
	// Hitches happened in PacedSeconds, which is 0 for a run of samples.
	Hitches      int
	PacedSeconds float64
	// HitchCauses are the stats and scopes that its hitch findings blame most.
	HitchCauses []string
	// BinMS holds the lower edge of each bin of its histogram, and BinFrames the count.
	BinMS     []float32
	BinFrames []uint32
}
