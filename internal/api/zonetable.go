package api

import "github.com/telemd/telemd/internal/model"

// ZoneTable is the config by zone table of some final runs. A RunFilter picks
// them; one that names no id, build, match or time gets the newest build.
type ZoneTable struct {
	// Zones are in order of first visit. The whole run, "", comes last.
	Zones []string `json:"zones"`
	// Passes are the gpu/ stats of any cell, dearest first.
	Passes []string  `json:"passes"`
	Rows   []ZoneRow `json:"rows"`
	// Runs is the manifest: every run in the table, with its hardware and settings.
	Runs []model.Run `json:"runs"`
	// Notes say what was left out, and why.
	Notes []string `json:"notes"`
}

// ZoneRow is the runs of one build that are alike, and so of one config.
type ZoneRow struct {
	// Label is the config, after whatever else tells this row from the others.
	Label    string `json:"label"`
	Game     string `json:"game"`
	Build    string `json:"build"`
	Scenario string `json:"scenario"`
	Device   string `json:"device"`
	Config   string `json:"config"`
	// Runs are their ids.
	Runs []string `json:"runs"`
	// Cells follow the table's Zones, without those that no run played in.
	Cells []ZoneCell `json:"cells"`
}

// ZoneCell is a row's figures in one zone. Over several runs, each figure is
// the median of theirs, so that one outlier does not move it.
type ZoneCell struct {
	Zone string `json:"zone"`
	Runs int    `json:"runs"`
	// Frames counts the play frames of them all.
	Frames   int     `json:"frames"`
	BudgetMS float64 `json:"budget_ms"`
	MeanMS   float64 `json:"mean_ms"`
	MedianMS float64 `json:"median_ms"`
	P95MS    float64 `json:"p95_ms"`
	P99MS    float64 `json:"p99_ms"`
	FPS      float64 `json:"fps"`
	// OverBudget is a share of frames, from 0 to 1.
	OverBudget float64 `json:"over_budget"`
	// SlowRuns counts the runs whose p95 is over budget by more than the overrun rule's margin, and SlowShare is their share, from 0 to 1.
	SlowRuns  int     `json:"slow_runs"`
	SlowShare float64 `json:"slow_share"`
	// Stats holds the mean ms of game_ms, render_ms, gpu_ms and each pass, where reported.
	Stats map[string]float64 `json:"stats"`
}
