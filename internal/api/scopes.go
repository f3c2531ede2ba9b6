package api

import (
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// FrameScopes is the call tree of one frame. No list in it is ever null, and a frame may have no scopes.
type FrameScopes struct {
	Run      string  `json:"run"`
	Frame    uint64  `json:"frame"`
	FrameMS  float64 `json:"frame_ms"`
	NormalMS float64 `json:"normal_ms"`
	// NormalFrames is how many frames with scopes stand for a normal one. With none, every normal figure is null.
	NormalFrames int `json:"normal_frames"`
	// Threads begin with the one that runs the frame.
	Threads []string `json:"threads"`
	// Scopes come by thread and start, each after its parent.
	Scopes []Scope `json:"scopes"`
	// SelfTimes has a row for each name on each thread, the most self time first.
	SelfTimes []SelfTime `json:"self_times"`
	// UnmeasuredMS is the time that the frame's own thread spent under no scope.
	UnmeasuredMS       float64  `json:"unmeasured_ms"`
	NormalUnmeasuredMS *float64 `json:"normal_unmeasured_ms"`
	// Causes are the scopes that made the frame slow, largest first. A frame that is not slow has none.
	Causes   []analysis.Cause `json:"causes"`
	Warnings []string         `json:"warnings"`
	// Previous and Next are the nearest frames that have scopes, if any.
	Previous *uint64 `json:"previous"`
	Next     *uint64 `json:"next"`
}

// Scope is a scope, with its times as they were sent, in its place in a call tree.
type Scope struct {
	Thread  string `json:"thread"`
	Name    string `json:"name"`
	Subject string `json:"subject,omitempty"`
	// Parent is the index of the scope that holds this one, or -1. Depth counts from 0.
	Parent  int     `json:"parent"`
	Depth   int     `json:"depth"`
	StartMS float32 `json:"start_ms"`
	MS      float32 `json:"ms"`
	SelfMS  float32 `json:"self_ms"`
}

// SelfTime adds up the scopes of one name on one thread, as far as they lie within their frame.
type SelfTime struct {
	Thread string  `json:"thread"`
	Name   string  `json:"name"`
	Calls  int     `json:"calls"`
	SelfMS float64 `json:"self_ms"`
	// NormalMS is the self time in a normal frame. Jobs move between workers, so for
	// a worker it is that of whichever worker spent most on the name.
	NormalMS *float64 `json:"normal_ms"`
}

// ScopedFrame is a frame that has scopes.
type ScopedFrame struct {
	Frame   uint64  `json:"frame"`
	TimeMS  float64 `json:"time_ms"`
	FrameMS float32 `json:"frame_ms"`
	Scopes  int     `json:"scopes"`
}

// ScopesRequest asks for a run's scopes. Bounds include both ends, and a ToFrame of 0 means the end of the run.
type ScopesRequest struct {
	FromFrame uint64 `json:"from_frame,omitempty"`
	ToFrame   uint64 `json:"to_frame,omitempty"`
}

// RunScopes is the scopes of whole frames, as they were sent, by frame, thread and start.
type RunScopes struct {
	Scopes []telemetry.Scope `json:"scopes"`
	// NextFrame is the FromFrame to ask with for the rest, or null if there is none.
	NextFrame *uint64 `json:"next_frame"`
}

// CulpritsRequest asks for the culprits of the runs that match. Limit and Offset apply to the culprits.
type CulpritsRequest struct {
	model.RunFilter
	Zone []string `json:"zone,omitempty"`
	// Name picks culprits by their scope's name.
	Name []string `json:"name,omitempty"`
}

// Culprit is a scope with the hitches that it caused in one game. The costliest come first.
type Culprit struct {
	Game string `json:"game"`
	analysis.Culprit
	// Summary reads "Nav::RebuildTile: 212 hitches in 31 runs, since cl-4190".
	Summary string `json:"summary"`
	// Cure is set for a well-known kind of hitch.
	Cure string `json:"cure,omitempty"`
	Runs int    `json:"runs"`
	// FirstBuild and LastBuild go by the order of builds, and are empty if no run names its build.
	FirstBuild string    `json:"first_build"`
	LastBuild  string    `json:"last_build"`
	LastSeen   time.Time `json:"last_seen"`
	// WorstRun and WorstFinding hold WorstFrame.
	WorstRun     string `json:"worst_run"`
	WorstFinding string `json:"worst_finding"`
	// Builds are those with its hitches, oldest first.
	Builds []CulpritBuild `json:"builds"`
}

// CulpritBuild is a culprit's hitches in one build.
type CulpritBuild struct {
	Build   string  `json:"build"`
	Hitches int     `json:"hitches"`
	Runs    int     `json:"runs"`
	TotalMS float64 `json:"total_ms"`
}

// NewCulprit is a scope that has begun to cause hitches in a series. Its figures cover the runs from the build Since on.
type NewCulprit struct {
	Series string `json:"series"`
	analysis.Culprit
	Summary string `json:"summary"`
	Since   string `json:"since"`
	// Runs have its hitches. RunsBefore had none, though they sent scopes and played in the same zones.
	Runs         int    `json:"runs"`
	RunsBefore   int    `json:"runs_before"`
	WorstRun     string `json:"worst_run"`
	WorstFinding string `json:"worst_finding"`
	// Replaces names a like culprit that stopped as this began, which it may be under a new name.
	Replaces string `json:"replaces,omitempty"`
}
