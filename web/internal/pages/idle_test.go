package pages_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store/storetest"
)

func checkAnIdleBranch(t *testing.T, d *daemontest.Daemon) {
	steady := func(int) float32 { return 20 }
	sendHistory(t, d, "quiet", "main", 1, steady)
	sendHistory(t, d, "quiet", "merged", 1, steady)
	db := storetest.OpenAt(t, d.Options.ClickHouse)
	records, err := db.RunRecords(t.Context(), []string{"quiet-main-0-0", "quiet-main-0-1", "quiet-merged-0-0", "quiet-merged-0-1"})
	testenv.Check(t, err)
	for i := range records {
		records[i].LastArrived, records[i].Version = time.Now().AddDate(0, 0, -15), records[i].Version+100
	}
	testenv.Check(t, db.PutRuns(t.Context(), records))

	branches := func(request api.ValuesRequest, want ...string) {
		t.Helper()
		request.Field, request.Game = "branch", []string{"quiet"}
		if got := get[[]string](t, d, "/values", request); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", api.EncodeQuery(request).Encode(), got, want)
		}
	}
	branches(api.ValuesRequest{}, "main")
	branches(api.ValuesRequest{Idle: true}, "main", "merged")
	branches(api.ValuesRequest{RunFilter: model.RunFilter{Build: []string{"n0"}}}, "main", "merged")
	wantNone(t, wantAnswer(t, d, "/builds?game=quiet", http.StatusOK, "on main", "1 idle branch is left out"), "merged")
	wantAnswer(t, d, "/builds?game=quiet&idle=true", http.StatusOK, "on main", "on merged", "Hide idle branches")
	wantAnswer(t, d, "/builds?game=quiet&branch=merged", http.StatusOK, "on merged", `<option value="main"`)
}
