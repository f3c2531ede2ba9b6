package judge

import (
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestTheGateGivesARunsOwnDeckVerdict(t *testing.T) {
	// The slow frames lie before the first zone.
	var r analysis.Recording
	r.Append(&telemetry.Batch{FrameMS: []float32{50, 50, 50}})
	r.Append(&telemetry.Batch{FirstFrame: 3, Zone: "hall", FrameMS: []float32{30, 30, 30}})
	summary := r.Summarize(analysis.SummaryOptions{})
	for role, want := range map[string]string{telemetry.RoleClient: summary.DeckVerdict().Verdict, telemetry.RoleServer: ""} {
		record := model.Run{State: model.RunEnded, Run: telemetry.Run{Build: "n1", Device: "deck", Role: role}}
		if got := Gate([]Run{{Record: record, Summary: summary}}, "n1").Series[0].Deck; got != want {
			t.Errorf("the Deck verdict of a %s is %q, want %q", role, got, want)
		}
	}
}
