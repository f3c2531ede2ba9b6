package api

import (
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// TimelineRequest asks for a stretch of one run. Bounds include both ends,
// and an upper bound of 0 means the end of the run.
type TimelineRequest struct {
	// Stat holds names, in which * stands for any text. Frame times always come.
	Stat      []string `json:"stat,omitempty"`
	FromFrame uint64   `json:"from_frame,omitempty"`
	ToFrame   uint64   `json:"to_frame,omitempty"`
	// FromMS and ToMS are on the run's own clock.
	FromMS float64 `json:"from_ms,omitempty"`
	ToMS   float64 `json:"to_ms,omitempty"`
	// Points is the most points wanted; 0 means 1,000.
	Points int `json:"points,omitempty"`
	// Figure picks among mean, min, max and slowest; all come unless it is set.
	Figure []string `json:"figure,omitempty"`
}

// Timeline is a stretch of a run as points. A point is one frame, or, where
// there are more frames than points, the frames that start in a slice of time.
type Timeline struct {
	Run string `json:"run"`
	// Started is the wall-clock time at which the run's own clock reads 0.
	Started  time.Time `json:"started"`
	BudgetMS float64   `json:"budget_ms"`
	// Exact means that every point is one frame.
	Exact bool `json:"exact"`
	// TimeMS ascends. It and Frame give each point's slowest frame.
	TimeMS []float64 `json:"time_ms"`
	Frame  []uint64  `json:"frame"`
	// SlowestFrame is the stretch's slowest frame of play or, if it has no play, of any phase.
	SlowestFrame *uint64 `json:"slowest_frame,omitempty"`
	// Series starts with frame_ms; the rest are in order of name.
	Series []StatSeries `json:"series"`
	Spans  []Span       `json:"spans"`
	Gaps   []FrameGap   `json:"gaps"`
}

// StatSeries is one stat at each point of a timeline. Max keeps every spike, Min
// every dip, and Slowest is the value in the point's slowest frame. Means and
// slowest values can be stacked. In an exact timeline all four agree.
type StatSeries struct {
	telemetry.StatInfo
	Mean    Samples `json:"mean,omitzero"`
	Min     Samples `json:"min,omitzero"`
	Max     Samples `json:"max,omitzero"`
	Slowest Samples `json:"slowest,omitzero"`
}

// Span is consecutive frames that share a zone and a phase.
type Span struct {
	Zone       string  `json:"zone"`
	Phase      string  `json:"phase"`
	FirstFrame uint64  `json:"first_frame"`
	LastFrame  uint64  `json:"last_frame"`
	StartMS    float64 `json:"start_ms"`
	EndMS      float64 `json:"end_ms"`
}

// FrameGap is frames that never arrived.
type FrameGap struct {
	FirstFrame uint64  `json:"first_frame"`
	LastFrame  uint64  `json:"last_frame"`
	StartMS    float64 `json:"start_ms"`
	EndMS      float64 `json:"end_ms"`
}

// TimelinesRequest asks for the timelines of the newest runs that match, each cut
// to the filter's From and To. Limit 0 means 20 runs, and the most is 200.
type TimelinesRequest struct {
	model.RunFilter
	Stat   []string `json:"stat,omitempty"`
	Points int      `json:"points,omitempty"`
}

// RunTimeline is a run and a stretch of it.
type RunTimeline struct {
	Run      model.Run `json:"run"`
	Timeline Timeline  `json:"timeline"`
}

// Frame is what one frame spent, against a normal one: each stat's median
// over the nearest stretch of play that kept to the budget or, if there is
// none, over the play around it. A frame that stands out from those just before
// it is measured against their mean instead, as in a finding.
type Frame struct {
	Run      string  `json:"run"`
	Frame    uint64  `json:"frame"`
	TimeMS   float64 `json:"time_ms"`
	Zone     string  `json:"zone"`
	Phase    string  `json:"phase"`
	FrameMS  float64 `json:"frame_ms"`
	NormalMS float64 `json:"normal_ms"`
	BudgetMS float64 `json:"budget_ms"`
	// NormalFrames is how many frames stand for a normal one, and NormalZone where they are.
	NormalFrames int    `json:"normal_frames"`
	NormalZone   string `json:"normal_zone"`
	// Bound is what bounds the frame, as in analysis.Explanation, and BoundText says so in words.
	Bound     string `json:"bound"`
	BoundText string `json:"bound_text"`
	// Causes come largest first, and then the savings, which are negative.
	Causes        []analysis.Cause `json:"causes"`
	UnexplainedMS float64          `json:"unexplained_ms"`
	// WaitingMS takes their sum to FrameMS less NormalMS, as in analysis.Explanation.
	WaitingMS float64 `json:"waiting_ms,omitempty"`
	// Stats are those present in the frame, in order of name.
	Stats  []FrameStat       `json:"stats"`
	Events []telemetry.Event `json:"events"`
	// Previous and Next are the stored frames on either side, if any.
	Previous *uint64 `json:"previous"`
	Next     *uint64 `json:"next"`
}

// FrameStat is a stat's value in a frame. Normal is null if no frame around has it.
type FrameStat struct {
	telemetry.StatInfo
	Value  float64  `json:"value"`
	Normal *float64 `json:"normal"`
}

// Event is an event, placed on its run's own clock.
type Event struct {
	telemetry.Event
	TimeMS float64 `json:"time_ms"`
}

// TierStay is a stretch that an agent spent in one tier.
type TierStay struct {
	System string `json:"system"`
	Tier   string `json:"tier"`
	// Reason and State are as the change into the tier gave them.
	Reason     string  `json:"reason"`
	State      string  `json:"state"`
	FirstFrame uint64  `json:"first_frame"`
	StartMS    float64 `json:"start_ms"`
	EndMS      float64 `json:"end_ms"`
}
