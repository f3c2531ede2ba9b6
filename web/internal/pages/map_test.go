package pages_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/dev/testenv"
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

// checkAWholePlaytest has more runs than one read of the map or the report takes. Only the oldest are slow.
func checkAWholePlaytest(t *testing.T, d *daemontest.Daemon) {
	const runs, slow = 510, 51
	var batches []*telemetry.Batch
	var ids []string
	for i := range runs {
		run, ms := newWalk(fmt.Sprint("crowd-", i)).run, float32(20)
		run.Game, run.Started = "crowd", run.Started.Add(time.Duration(i)*time.Second)
		if i < slow {
			ms = 40
		}
		ids, batches = append(ids, run.ID), append(batches, &telemetry.Batch{Run: run, Zone: "yard", Last: true, FrameMS: []float32{ms, ms}, Stats: []telemetry.Stat{
			{Name: "pos/x", Values: []float32{0, 480}}, {Name: "pos/y", Values: []float32{0, 0}},
		}})
	}
	var sends errgroup.Group
	sends.SetLimit(32)
	for _, b := range batches {
		sends.Go(func() error { return d.Client.Sink(t.Context()).Send(b) })
	}
	testenv.Check(t, sends.Wait())
	d.Send()
	for some := range slices.Chunk(ids, 100) {
		d.WaitFinal(some...)
	}
	crowd := model.RunFilter{Game: []string{"crowd"}}
	heat := get[api.HeatMap](t, d, "/heatmap", api.HeatMapRequest{RunFilter: crowd})
	same(t, "the map's runs, cell size and first mean", []any{heat.Runs, heat.CellSize, heat.Cells[0].Value}, []any{runs, 10.0, 22.0})
	cell := get[api.ZoneTable](t, d, "/report", crowd).Rows[0].Cells[0]
	same(t, "the report's runs, slow share and median", []any{cell.Runs, cell.SlowShare, cell.MedianMS}, []any{runs, 0.1, 20.0})
	wantAnswer(t, d, "/map?game=crowd", http.StatusOK, "510 runs")
}

// checkLevels needs the runs of checkMaps.
func checkLevels(t *testing.T, d *daemontest.Daemon) {
	set := func(key model.LevelKey, bounds string, picture []byte) error {
		_, err := d.Client.SetLevel(t.Context(), api.LevelRequest{LevelKey: key, Bounds: bounds}, picture)
		return err
	}
	wantWidth := func(zone string, want uint32) {
		t.Helper()
		level := get[api.HeatMap](t, d, "/heatmap", api.HeatMapRequest{RunFilter: model.RunFilter{ID: []string{"after"}}, Zone: zone}).Level
		same(t, "the width of the picture under "+zone, cmp.Or(level, &model.Level{}).Width, want)
	}
	game, walk, picture := model.LevelKey{Game: "maps"}, model.LevelKey{Game: "maps", Scenario: "walk"}, madeup.Picture(20, 10)
	testenv.Check(t, set(model.LevelKey{Game: "maps", Scenario: "other"}, "0,0,1,1", picture))
	testenv.Check(t, set(model.LevelKey{Game: "maps", Zone: "yard"}, "0,0,1,1", madeup.Picture(40, 10)))
	wantWidth("", 0)
	testenv.Check(t, set(game, "0,0,1,1", madeup.Picture(30, 10)))
	testenv.Check(t, set(walk, "0, -500, 2e3, 500", picture))
	wantWidth("yard", 40)

	for bounds, why := range map[string]string{
		"": "not four numbers", "0,0,1,5,2,5": "not four numbers", "0,0,NaN,1": "is no position", "0,0,1e99,1": "is no position", "5,0,5,1": "MIN_X (5)", "0,9,1,1": "--y-down",
	} {
		testenv.WantError(t, set(walk, bounds, picture), why)
	}
	for why, bad := range map[string][]byte{
		"is empty": nil, "no PNG or JPEG": []byte("<svg/>"), "damaged or cut short": picture[:len(picture)-20], "at most 4096": madeup.Picture(5000, 1),
	} {
		testenv.WantError(t, set(walk, "0,0,1,1", bad), why)
	}
	testenv.WantError(t, set(model.LevelKey{}, "0,0,1,1", picture), "name the game")
	wantWidth("", 20)
	wantAnswer(t, d, "/map?id=after", http.StatusOK, `<image href="/api/v1/levels/picture?game=maps&amp;scenario=walk"`)
	same(t, "the picture", wantAnswer(t, d, "/api/v1/levels/picture?game=maps&scenario=walk", http.StatusOK), string(picture))

	_, err := d.Client.DeleteLevel(t.Context(), walk)
	testenv.Check(t, err)
	_, err = d.Client.DeleteLevel(t.Context(), walk)
	testenv.WantError(t, err, "has no picture")
	wantWidth("", 30)
	wantAnswer(t, d, "/map?id=after", http.StatusOK, "outside the picture")
}
