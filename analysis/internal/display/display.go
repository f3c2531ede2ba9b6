// Package display holds the one definition of how long a frame took as the
// player saw it, which metrics and rules share.
package display

import (
	"math"

	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/telemetry"
)

const (
	// Tolerance is the ratio by which waiting for the next refresh can stretch a frame.
	Tolerance = 1.3

	// Starting a capture, like any change of present mode, upsets the display for a while.
	startSettleMS = 500
	modeSettleMS  = 3000

	recentFrames = 8
)

// Judge follows one run. Its zero value has seen nothing.
type Judge struct {
	settledAtMS float64
	// recentMS is a moving average of frame times.
	recentMS float64
}

// Observe takes an event of the frame that starts at startMS.
func (j *Judge) Observe(event *telemetry.Event, startMS float64) {
	if event.Kind == telemetry.EventSetting && event.Name == "present_mode" {
		j.settledAtMS = startMS + modeSettleMS
	}
}

// ShownMS takes each frame in turn. It returns its display time, or its own if
// it has none or the two tell the same story. Over slowMS is over budget.
func (j *Judge) ShownMS(startMS, frameMS, displayMS, slowMS float64) float64 {
	j.recentMS += (frameMS - j.recentMS) / recentFrames
	alike := displayMS <= Tolerance*frameMS && frameMS <= Tolerance*displayMS
	switch {
	case !(displayMS > 0) || math.IsInf(displayMS, 0):
		return frameMS
	case displayMS > frameMS && displayMS < hitch.FreezeMS && startMS < max(j.settledAtMS, startSettleMS):
		return frameMS
	case displayMS > slowMS && alike && (frameMS > slowMS || j.recentMS <= slowMS):
		// A game that holds its rate is not over budget for the jitter of its flips.
		return frameMS
	}
	return displayMS
}
