package api

import "github.com/telemd/telemd/internal/model"

// HitchesStat asks a heat map for hitches per minute spent in each cell.
const HitchesStat = "hitches"

// HeatMapRequest asks for a stat by the player's place, over the play frames
// of all the runs that match, or of the newest if there is a Limit.
type HeatMapRequest struct {
	model.RunFilter
	// Stat is a stat's name, or "hitches"; the default is frame_ms.
	Stat string `json:"stat,omitempty"`
	// Zone keeps only the frames that were played in it.
	Zone string `json:"zone,omitempty"`
	// Reduce is mean (the default), p95, max or min.
	Reduce string `json:"reduce,omitempty"`
	// Baseline names a build to subtract. Both sides are then kept to one series, that of the
	// newest run whose series the baseline has too, and only cells that both visited remain.
	Baseline string `json:"baseline,omitempty"`
	// Cells is about how many fit along the longer side; 0 means 48.
	Cells int `json:"cells,omitempty"`
}

// HeatMap is a top-down grid over pos/x and pos/y.
type HeatMap struct {
	Stat   string `json:"stat"`
	Unit   string `json:"unit"`
	Better string `json:"better"`
	Reduce string `json:"reduce"`
	Zone   string `json:"zone,omitempty"`
	// Level is the picture that lies under the cells, if the daemon has one.
	Level *model.Level `json:"level,omitempty"`
	// Runs and BaselineRuns count those that reported positions.
	Runs         int     `json:"runs"`
	BaselineRuns int     `json:"baseline_runs"`
	BudgetMS     float64 `json:"budget_ms"`
	// Series is that of both sides of a difference. It is absent if they share none.
	Series *model.Series `json:"series,omitempty"`
	// CellSize is a cell's side, in the game's units.
	CellSize float64 `json:"cell_size"`
	// Cells holds those that were visited, ordered by X and then Y.
	Cells []HeatCell `json:"cells"`
}

// HeatCell is the square whose lowest corner is at X, Y.
type HeatCell struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	// Value is the figure, less Before if there is a baseline.
	Value  float64  `json:"value"`
	Before *float64 `json:"before,omitempty"`
	Frames int      `json:"frames"`
	// Runs is how many went there. A cell that few did says more of their machines than of the place.
	Runs int `json:"runs"`
	// Run, Frame and Zone are where the stat was worst in the cell: highest, unless higher is better.
	Run   string `json:"run"`
	Frame uint64 `json:"frame"`
	Zone  string `json:"zone"`
}
