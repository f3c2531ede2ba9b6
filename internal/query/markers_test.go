package query

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

func TestTheWorstFrameBeforeAMarker(t *testing.T) {
	// Frames take 10 ms: loading, play from 100, and a menu from 3000.
	b := &telemetry.Batch{Phase: telemetry.PhaseLoading, FrameMS: slices.Repeat([]float32{10}, 6000), Events: []telemetry.Event{
		{Frame: 100, Kind: telemetry.EventPhase, Name: telemetry.PhasePlay}, {Frame: 3000, Kind: telemetry.EventPhase, Name: telemetry.PhaseMenu},
	}}
	b.FrameMS[20], b.FrameMS[300], b.FrameMS[2500], b.FrameMS[2900], b.FrameMS[5000] = 900, 200, 80, 50, 400
	var timeline analysis.Timeline
	timeline.Append(b)
	f := func(marker int, frame uint64, summary string) {
		t.Helper()
		if got := worstBefore(&timeline, marker, 16.7); got.Frame != frame || got.Summary != summary {
			t.Errorf("a marker at %d: %+v", marker, got)
		}
	}
	f(0, 0, "no play, only loading")
	f(50, 20, "no play, only loading")
	f(300, 300, "1 of 201 frames over budget")
	f(2000, 1000, "every frame kept the budget")
	f(2600, 2500, "1 of 994 frames over budget")
	f(5900, 2500, "2 of 990 frames over budget")
}
