package period

import (
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestAnEvenPlaceHasNoWorstSpot(t *testing.T) {
	if spot := worstSpot([]api.HeatCell{{Value: 24}, {Value: 24.3}, {Value: 23.9}}); spot != nil {
		t.Errorf("the spot is %+v", spot)
	}
}

func TestABranchIsNamedAmongSeveral(t *testing.T) {
	for played, want := range map[string]string{"fog": "rose", "main": "rose, on fog"} {
		shifts := []model.ShiftRecord{{Shift: model.Shift{Finding: "f", Title: "rose"}}}
		shifts[0].Series.Branch = "fog"
		faults := make([]model.Problem, 1)
		faults[0].Finding, faults[0].Title = "f", "rose"
		nameBranches(shifts, faults, []model.Run{{Run: telemetry.Run{Kind: telemetry.KindNightly, Branch: played}}})
		if shifts[0].Shift.Title != want || faults[0].Title != want {
			t.Errorf("beside %s, the titles are %q and %q", played, shifts[0].Shift.Title, faults[0].Title)
		}
	}
}
