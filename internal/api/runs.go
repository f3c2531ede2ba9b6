package api

import (
	"encoding/json"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// The states of a run. Ended and lost both mean that its analysis is final.
const (
	RunLive  = "live"
	RunEnded = "ended"
	RunLost  = "lost"
)

// Run is a stored run, as lists show it. Kind, role and started are always set.
type Run struct {
	telemetry.Run
	State string `json:"state"`
	// Frames counts every stored frame, in any phase.
	Frames        uint64  `json:"frames"`
	MissingFrames uint64  `json:"missing_frames"`
	DurationS     float64 `json:"duration_s"`
	// FrameMS covers play frames.
	FrameMS analysis.Distribution `json:"frame_ms"`
	// BudgetMS is the frame budget that the run is judged against.
	BudgetMS float64 `json:"budget_ms"`
	// Findings counts those that are not withdrawn.
	Findings int `json:"findings"`
	// Arrived is when its first batch came, and Updated when its record last changed.
	Arrived time.Time `json:"arrived"`
	Updated time.Time `json:"updated"`
	// Pinned keeps its frames from expiring, and Excluded keeps it out of baselines.
	Pinned   bool `json:"pinned"`
	Excluded bool `json:"excluded"`
	// Expired means that only its summaries and findings are left.
	Expired  bool     `json:"expired"`
	Warnings []string `json:"warnings"`
}

// MarshalJSON writes build, device and scenario even when they are empty, as
// scripts rely on those keys. For that reason, never embed a Run.
func (r Run) MarshalJSON() ([]byte, error) {
	type plain Run
	return json.Marshal(struct {
		plain
		Build    string `json:"build"`
		Device   string `json:"device"`
		Scenario string `json:"scenario"`
	}{plain(r), r.Build, r.Device, r.Scenario})
}

// RunDetail is a run with its figures, which are provisional while it is live.
type RunDetail struct {
	Run     Run                  `json:"run"`
	Summary analysis.Summary     `json:"summary"`
	Stats   []telemetry.StatInfo `json:"stats"`
}

// RunFilter selects runs, newest first. A field matches any of its values,
// and an empty field matches all. In a URL, repeat a key for several values.
type RunFilter struct {
	ID          []string `json:"id,omitempty"`
	Game        []string `json:"game,omitempty"`
	Build       []string `json:"build,omitempty"`
	Branch      []string `json:"branch,omitempty"`
	BuildConfig []string `json:"build_config,omitempty"`
	Kind        []string `json:"kind,omitempty"`
	Role        []string `json:"role,omitempty"`
	Source      []string `json:"source,omitempty"`
	Device      []string `json:"device,omitempty"`
	Machine     []string `json:"machine,omitempty"`
	Scenario    []string `json:"scenario,omitempty"`
	Config      []string `json:"config,omitempty"`
	Match       []string `json:"match,omitempty"`
	State       []string `json:"state,omitempty"`
	// From and To keep the runs that were playing at some moment between them.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Limit 0 means no limit.
	Limit  int `json:"limit,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// RunEdit changes what is said about a run. It outlasts later batches.
type RunEdit struct {
	// Relabel's set fields beat the batches'. Its id and game are ignored.
	Relabel  *telemetry.Run `json:"relabel,omitempty"`
	Pinned   *bool          `json:"pinned,omitempty"`
	Excluded *bool          `json:"excluded,omitempty"`
}

// Accepted acknowledges a batch: it is in the queue, and will be stored.
type Accepted struct {
	Run        string `json:"run"`
	FirstFrame uint64 `json:"first_frame"`
	Frames     int    `json:"frames"`
}

// SummariesRequest asks for the figures of many runs at once.
type SummariesRequest struct {
	RunFilter
	// Stat keeps only these stats, besides the frame figures.
	Stat []string `json:"stat,omitempty"`
}

// RunSummary is a final run with its figures.
type RunSummary struct {
	Run     Run              `json:"run"`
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
