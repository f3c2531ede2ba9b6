package model

import (
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

func TestSlowestFramePrefersPlay(t *testing.T) {
	var r analysis.Recording
	r.Append(&telemetry.Batch{Phase: telemetry.PhaseLoading, FrameMS: []float32{500, 900}})
	r.Append(&telemetry.Batch{FirstFrame: 2, FrameMS: []float32{16, 40, 17}})
	r.Append(&telemetry.Batch{FirstFrame: 5, Phase: telemetry.PhaseLoading, FrameMS: []float32{700}})
	for _, c := range []struct{ from, to, want int }{{0, 6, 3}, {0, 3, 2}, {4, 6, 4}, {0, 2, 1}, {5, 6, 5}} {
		if got, found := SlowestFrame(&r.Timeline, c.from, c.to); !found || got != c.want {
			t.Errorf("from %d to %d: got %d (%v), want %d", c.from, c.to, got, found, c.want)
		}
	}
	if _, found := SlowestFrame(&r.Timeline, 3, 3); found {
		t.Error("an empty stretch has a slowest frame")
	}
}
