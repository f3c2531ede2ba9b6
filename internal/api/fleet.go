package api

import (
	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// FleetRequest cuts one game's final runs into groups. Limit and Offset count groups; Limit 0 means 200.
type FleetRequest struct {
	model.RunFilter
	// By is gpu, which is the default, cpu, driver, os, device, machine, build, scenario, config, label.NAME or setting.NAME.
	By string `json:"by,omitempty"`
}

// Fleet is some runs cut by one trait.
type Fleet struct {
	By string `json:"by"`
	// Keys lists what else they can be cut by: the traits in which they differ.
	Keys []string `json:"keys"`
	Runs int      `json:"runs"`
	// Machines counts the names that the runs give.
	Machines int `json:"machines"`
	SlowRuns int `json:"slow_runs"`
	// Groups are the slowest first, by the median run's p95 against its budget. GroupCount counts them before the limit.
	Groups     []FleetGroup `json:"groups"`
	GroupCount int          `json:"group_count"`
	// Apart is absent unless some trait sets the slow runs apart beyond chance.
	Apart *Apart `json:"apart,omitempty"`
}

// FleetGroup is the runs that share a value.
type FleetGroup struct {
	// Group is the commonest spelling that was sent, or empty for the runs that sent none.
	Group     string   `json:"group"`
	Spellings []string `json:"spellings"`
	Runs      int      `json:"runs"`
	Machines  int      `json:"machines"`
	// FrameMS holds the median over the runs of each figure, the count of all frames, and their least and greatest.
	FrameMS analysis.Distribution `json:"frame_ms"`
	// BudgetMS is the median budget, and P95OfBudget the median of each run's p95 over its own.
	BudgetMS    float64 `json:"budget_ms"`
	P95OfBudget float64 `json:"p95_of_budget"`
	// Histogram adds up the play frames of every run.
	Histogram []analysis.Bin `json:"histogram"`
	// SlowRuns counts the runs whose p95 is over budget by more than the overrun rule's margin.
	SlowRuns int `json:"slow_runs"`
	// SlowLow and SlowHigh bound the share of slow runs on such machines, from 0 to 1, with 95% confidence.
	SlowLow  float64 `json:"slow_low"`
	SlowHigh float64 `json:"slow_high"`
	// Doubt says why the group is too small to go by, if it is.
	Doubt string `json:"doubt,omitempty"`
	// HitchesPerMinute is absent if every run holds samples.
	HitchesPerMinute *float64     `json:"hitches_per_minute,omitempty"`
	HitchCauses      []HitchCause `json:"hitch_causes"`
	// Bound is what bounds most of its runs, as in an explanation.
	Bound string `json:"bound"`
	// Causes are what its slow runs spend beyond the fleet's other runs of the same
	// scenario and budget. If there are no such runs, they are whole costs, and WholeCosts is set.
	Causes     []analysis.Cause `json:"causes"`
	WholeCosts bool             `json:"whole_costs,omitempty"`
}

// HitchCause is a stat or a scope, and how many runs have hitches that it is most to blame for.
type HitchCause struct {
	Name string `json:"name"`
	Runs int    `json:"runs"`
}

// Apart is the trait that best sets the slow runs apart.
type Apart struct {
	// Summary says all of it in words.
	Summary string `json:"summary"`
	// Traits holds one, or one and the GPU that it matters on.
	Traits        []Trait `json:"traits"`
	Runs          int     `json:"runs"`
	SlowRuns      int     `json:"slow_runs"`
	OtherRuns     int     `json:"other_runs"`
	OtherSlowRuns int     `json:"other_slow_runs"`
	// Alike are traits of nearly the same runs, which fit as well.
	Alike []Trait `json:"alike"`
}

// Trait is a key, as in FleetRequest.By, with one value.
type Trait struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}
