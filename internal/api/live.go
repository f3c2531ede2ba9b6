package api

import (
	"time"

	"github.com/telemd/telemd/internal/model"
)

// LiveRequest selects among the live runs. Limit 0 means 24, and the most is 200.
type LiveRequest struct {
	ID     []string `json:"id,omitempty"`
	Game   []string `json:"game,omitempty"`
	Build  []string `json:"build,omitempty"`
	Device []string `json:"device,omitempty"`
	Match  []string `json:"match,omitempty"`
	model.Traits
	// Search keeps the runs whose id, game, build, device, machine, scenario or match holds the text.
	Search string `json:"q,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

// Live is the games that are playing now.
type Live struct {
	Time time.Time `json:"time"`
	// Total counts the live runs that match, and Troubled those of them with open findings.
	Total    int `json:"total"`
	Troubled int `json:"troubled"`
	// Silent counts those whose next batch is overdue.
	Silent int `json:"silent"`
	// Games holds the silent first, then the troubled, then the oldest.
	Games []LiveGame `json:"games"`
}

// LiveGame is a live run, without its settings and figures, and its last half minute.
type LiveGame struct {
	Run   model.Run `json:"run"`
	Zone  string    `json:"zone"`
	Phase string    `json:"phase"`
	// FPS and P95MS cover the last five seconds, or as much of them as was in this phase.
	FPS   float64 `json:"fps"`
	P95MS float64 `json:"p95_ms"`
	// TimeMS is on the run's own clock. It, Frame and FrameMS give the slowest
	// frame of each quarter second; one that was all loading has no time.
	TimeMS  []float64 `json:"time_ms"`
	Frame   []uint64  `json:"frame"`
	FrameMS Samples   `json:"frame_ms"`
	// Tiers are the newest populations, by system, and best first if the run's settings order them.
	Tiers []TierCount `json:"tiers"`
	// Findings are the open ones, and those that closed within the half minute.
	Findings []model.Finding `json:"findings"`
}

// TierCount is how many of a system's agents are in a tier.
type TierCount struct {
	System string  `json:"system"`
	Tier   string  `json:"tier"`
	Agents float64 `json:"agents"`
}
