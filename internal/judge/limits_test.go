package judge

import (
	"fmt"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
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

func TestABrokenLimitIsBlamedOnTheBuildWhereItBegan(t *testing.T) {
	n := newNightly(t).frames(10, 20).frames(6, 24).frames(3, 40)
	for i := range n.runs {
		n.runs[i].Record.Device = "deck"
	}
	breaks := func() (got []string) {
		for _, s := range n.want(api.VerdictRegressed).Regressions {
			got = append(got, fmt.Sprint(s.Kind, " ", s.FirstBad.Build, " ", len(s.Breaks)))
		}
		slices.Sort(got)
		return got
	}
	if got, want := breaks(), []string{"step n10 0", "step n16 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	n.Expected = map[string]bool{n.judge().Regressions[0].Finding: true}
	if got, want := breaks(), []string{"deck n16 0", "step n10 0"}; !slices.Equal(got, want) {
		t.Errorf("once n16 is expected, got %q, want %q", got, want)
	}
	n.want(api.VerdictRegressed, "breaks the Deck verdict since n16", "does not lift the Deck verdict")
}
