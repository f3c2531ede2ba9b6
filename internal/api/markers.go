package api

import (
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// MarkersRequest asks for the testers' notes in some runs: the newest run's first, and each run's
// in order. Limit and Offset count markers. Limit 0 means 100, and the most is 10,000.
type MarkersRequest struct {
	model.RunFilter
	// All adds the markers that have no note, such as a game's own.
	All bool `json:"all,omitempty"`
}

// Marker is a marker event, with the worst frame of the seconds before it.
type Marker struct {
	Run     string `json:"run"`
	Game    string `json:"game"`
	Build   string `json:"build"`
	Device  string `json:"device"`
	Machine string `json:"machine"`
	Name    string `json:"name"`
	// Noted says that it has the attribute note, which may be empty.
	Noted bool   `json:"noted"`
	Note  string `json:"note"`
	// Label joins its name and its note.
	Label string `json:"label"`
	Frame uint64 `json:"frame"`
	// TimeMS is on the run's own clock.
	TimeMS float64     `json:"time_ms"`
	Time   time.Time   `json:"time"`
	Zone   string      `json:"zone"`
	Worst  MarkedFrame `json:"worst"`
}

// MarkedFrame is the slowest frame of the ten seconds before a marker.
type MarkedFrame struct {
	Frame    uint64  `json:"frame"`
	TimeMS   float64 `json:"time_ms"`
	FrameMS  float64 `json:"frame_ms"`
	BudgetMS float64 `json:"budget_ms"`
	Zone     string  `json:"zone"`
	Phase    string  `json:"phase"`
	// BeforeS is how long before the marker it ended.
	BeforeS float64 `json:"before_s"`
	// OverBudget counts the frames of its phase that were over budget in those seconds, out of Frames.
	OverBudget int `json:"over_budget"`
	Frames     int `json:"frames"`
	// Causes are those of a note's frame, if that is over budget. Only the first 100 in an answer have them.
	Causes []analysis.Cause `json:"causes"`
	// Summary says what else the frames show, in words.
	Summary string `json:"summary"`
}
