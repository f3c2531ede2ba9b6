package pages_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func checkMaps(t *testing.T, d *daemontest.Daemon) {
	var ids []string
	play := func(id, build string, addedMS float32, adjust func(*telemetry.Run)) {
		w := newWalk(id)
		w.run.Game, w.run.Build, w.addedMS = "maps", build, addedMS
		adjust(&w.run)
		batch := w.whole()
		free := telemetry.Stat{Name: "headroom", Better: telemetry.BetterHigher, Values: make([]float32, walkFrames)}
		free.Values[10], free.Values[20] = -5, 5
		batch.Stats, ids = append(batch.Stats, free), append(ids, id)
		d.Send(batch)
	}
	play("after", "m2", 3, func(*telemetry.Run) {})
	play("like", "m1", 0, func(*telemetry.Run) {})
	play("on-the-server", "m1", 20, func(r *telemetry.Run) { r.Role = telemetry.RoleServer })
	play("other-config", "m1", 20, func(r *telemetry.Run) { r.Config = "epic" })
	play("unlike", "m0", 20, func(r *telemetry.Run) { r.Config = "epic" })
	d.WaitFinal(ids...)

	for _, filter := range []model.RunFilter{{ID: []string{"after"}}, {Game: []string{"maps"}, Build: []string{"m2"}}} {
		got := get[api.HeatMap](t, d, "/heatmap", api.HeatMapRequest{RunFilter: filter, Baseline: "m1", Cells: 4})
		same(t, "the baseline's runs, and the yard's change", []any{got.BaselineRuns, got.Cells[3].Value}, []any{1, 3.0})
	}
	lowest := get[api.HeatMap](t, d, "/heatmap", api.HeatMapRequest{RunFilter: model.RunFilter{ID: []string{"after"}}, Stat: "headroom", Reduce: "max", Cells: 4}).Cells[0]
	same(t, "the worst frame, and the maximum", []any{lowest.Frame, lowest.Value}, []any{uint64(10), 5.0})

	for address, text := range map[string]string{
		"/map?id=after&baseline=m0":           "Build m0 has no runs like this one",
		"/map?build=nosuch":                   "There is no build nosuch",
		"/map?id=nosuch":                      "There is no run nosuch",
		"/map?game=maps&build=m2&config=epic": "No run with positions matches",
	} {
		if page := wantAnswer(t, d, address, http.StatusOK, text); strings.Contains(page, `class="heat"`) {
			t.Errorf("%s draws a map", address)
		}
	}
}
