package intake_test

import (
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/storetest"
)

func TestOldRunsAreClosedToReadings(t *testing.T) {
	dsn := testenv.ClickHouse(t)
	in := intake.Intake{Store: storetest.OpenAt(t, dsn)}
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	record := store.RunRecord{Ended: noon.Add(time.Minute)}
	record.Run.ID, record.Run.Machine, record.Run.State = "nightly", "deck-07", model.RunEnded
	record.Run.Started, record.Run.Arrived, record.Run.DurationS = noon, noon.Add(time.Second), 60
	testenv.Check(t, in.Store.PutRuns(t.Context(), []store.RunRecord{record}))
	// The sender's own clock has no say in this.
	request := api.Readings{ReadingsTarget: api.ReadingsTarget{Machine: "deck-07"}, Sent: noon.Add(2 * time.Minute), Since: noon}
	for later, want := range map[time.Duration]int{time.Hour: 1, 3 * time.Hour: 0} {
		if answer, err := in.Readings(t.Context(), request, noon.Add(later)); err != nil || len(answer.Runs) != want {
			t.Errorf("%v later: %+v, %v", later, answer, err)
		}
	}
}
