package api

import (
	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// RunDetail is a run with its figures, which are provisional while it is live.
type RunDetail struct {
	Run     model.Run            `json:"run"`
	Summary analysis.Summary     `json:"summary"`
	Stats   []telemetry.StatInfo `json:"stats"`
}

// RunEdit changes what is said about a run. It outlasts later batches.
type RunEdit struct {
	// Relabel's set fields beat the batches'. Its id and game are ignored.
	Relabel  *telemetry.Run `json:"relabel,omitempty"`
	Pinned   *bool          `json:"pinned,omitempty"`
	Excluded *bool          `json:"excluded,omitempty"`
	// Game moves the run to another game. It keeps its id.
	Game string `json:"game,omitempty"`
}

// Accepted acknowledges a batch: it is in the queue, and will be stored.
type Accepted struct {
	Run        string `json:"run"`
	FirstFrame uint64 `json:"first_frame"`
	Frames     int    `json:"frames"`
}

// SummariesRequest asks for the figures of many runs at once.
type SummariesRequest struct {
	model.RunFilter
	// Stat keeps only these stats, besides the frame figures.
	Stat []string `json:"stat,omitempty"`
}

// RunSummary is a final run with its figures.
type RunSummary struct {
	Run     model.Run        `json:"run"`
	Summary analysis.Summary `json:"summary"`
}

// Flushed says that every batch acknowledged before the request has been stored or refused.
type Flushed struct {
	Flushed bool `json:"flushed"`
}

// Deleted names the run that is gone.
type Deleted struct {
	Run string `json:"run"`
}
