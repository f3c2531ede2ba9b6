package query

import (
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

func TestALoadingScreenIsNoSpikeOnALiveCard(t *testing.T) {
	var timeline analysis.Timeline
	timeline.Append(&telemetry.Batch{
		Phase: telemetry.PhaseLoading, FrameMS: []float32{300, 300, 20, 20},
		Events: []telemetry.Event{{Frame: 2, Kind: telemetry.EventPhase, Name: telemetry.PhasePlay}},
	})
	var game api.LiveGame
	describeTail(&game, &timeline)
	if chart := game.FrameMS; game.P95MS != 20 || game.FPS != 50 || len(chart) != 3 || !telemetry.IsAbsent(chart[1]) || chart[2] != 20 {
		t.Errorf("got %+v", game)
	}
}

func TestTroubleThatBeganBetweenTwoReadsComesFirst(t *testing.T) {
	view := api.Live{Games: make([]api.LiveGame, 2)}
	view.Games[0].Run.ID, view.Games[1].Run.ID = "well", "newly"
	view.Games[1].Findings = []model.Finding{{Finding: analysis.Finding{State: analysis.StateOpen}}}
	settle(&view, []store.LiveRun{{ID: "well"}, {ID: "newly"}})
	if view.Troubled != 1 || view.Games[0].Run.ID != "newly" {
		t.Errorf("%d are troubled, and %s is first", view.Troubled, view.Games[0].Run.ID)
	}
}
