// Package model holds the records that telemd stores and the rules that say
// which of them belong together. Their JSON keys are those of the HTTP API and
// of stored data, so they are only ever added to.
package model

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

// LabelFirstGame is the label in which a run that was moved keeps the game that it was sent under.
const LabelFirstGame = "first_game"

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
	// SilentSince is when a live run's last frames came, if the next are overdue.
	SilentSince time.Time `json:"silent_since,omitzero"`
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
	Scenario    []string `json:"scenario,omitempty"`
	Config      []string `json:"config,omitempty"`
	Match       []string `json:"match,omitempty"`
	State       []string `json:"state,omitempty"`
	Traits
	// From and To keep the runs that were playing at some moment between them.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Limit 0 means no limit.
	Limit  int `json:"limit,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// EventFilter selects a run's events, oldest first. Limit 0 means 1,000.
type EventFilter struct {
	Kind      []string `json:"kind,omitempty"`
	Name      []string `json:"name,omitempty"`
	Entity    uint64   `json:"entity,omitempty"`
	FromFrame uint64   `json:"from_frame,omitempty"`
	ToFrame   uint64   `json:"to_frame,omitempty"`
	Limit     int      `json:"limit,omitempty"`
	Offset    int      `json:"offset,omitempty"`
}

// Agent is an entity that changed tier, and how often it did.
type Agent struct {
	// Entity is text, since a browser would round a large number.
	Entity  string `json:"entity"`
	System  string `json:"system"`
	Changes int    `json:"changes"`
}

// Attachment is a screenshot or a ProfileGPU dump that belongs to a run.
type Attachment struct {
	ID  string `json:"id"`
	Run string `json:"run"`
	// Zone is empty if it belongs to the whole run.
	Zone string `json:"zone"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	// MediaType follows from the content: that of an image, or plain text.
	MediaType string    `json:"media_type"`
	Size      uint64    `json:"size"`
	Added     time.Time `json:"added"`
}

// WallTime places an offset on a run's clock. An absurd one is cut short, so
// that it stays within what time.Duration and the store can hold.
func WallTime(started time.Time, ms float64) time.Time {
	const mostMS = 20 * 365 * 24 * 3600e3
	return started.Add(time.Duration(min(ms, mostMS) * float64(time.Millisecond)))
}
