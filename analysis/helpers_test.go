package analysis

import (
	"math"
	"slices"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

func times(n int, ms float32) []float32 { return slices.Repeat([]float32{ms}, n) }

func record(batches ...telemetry.Batch) *Recording {
	r := &Recording{}
	for i := range batches {
		r.Append(&batches[i])
	}
	return r
}

func wholeRun(frames ...[]float32) ZoneSummary {
	return record(telemetry.Batch{FrameMS: slices.Concat(frames...)}).Summarize(SummaryOptions{}).Zones[0]
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
