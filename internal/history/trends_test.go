package history

import (
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func TestATrendListsTheRegressionsThatItsLineHides(t *testing.T) {
	trend := api.Trend{Changes: []api.TrendChange{{BuildRef: model.BuildRef{Build: "shown"}, Worse: true}}}
	var shifts []model.ShiftRecord
	for build, state := range map[string]string{"shown": analysis.StateOpen, "hidden": analysis.StateClosed, "noise": analysis.StateWithdrawn} {
		ref := model.BuildRef{Build: build}
		trend.Points = append(trend.Points, model.TrendPoint{BuildRef: ref})
		shifts = append(shifts, model.ShiftRecord{Worse: true, State: state, Shift: model.Shift{FirstBad: &ref, MeasuredIn: "crypt"}})
	}
	if got := unmarked(trend, shifts); len(got) != 1 || got[0].Build != "hidden" || got[0].Zone != "crypt" {
		t.Errorf("the whole run's trend lists %+v", got)
	}
	for i := range shifts {
		shifts[i].Shift.Zone = "crypt"
	}
	if got := unmarked(trend, shifts); len(got) != 2 {
		t.Errorf("of the regressions that are confined to a zone, it lists %+v", got)
	}
	trend.Zone = "arena"
	if got := unmarked(trend, shifts); len(got) != 0 {
		t.Errorf("another zone's trend lists %+v", got)
	}
}
