package client_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestARunFromSendingToDeleting(t *testing.T) {
	d := daemontest.Start(t)
	c, ctx := d.Client, t.Context()
	d.Send(batch("r", true))
	d.WaitFinal("r")
	if run, err := c.EditRun(ctx, "r", api.RunEdit{Relabel: &telemetry.Run{Build: "cl-2"}}); err != nil || run.Build != "cl-2" {
		t.Errorf("relabelled: %+v, %v", run, err)
	}
	_, err := c.AnalyzeRun(ctx, "r")
	testenv.Check(t, err)
	d.WaitFinal("r")
	if run, err := c.Run(ctx, "r"); err != nil || run.Run.Frames != 2 || run.Run.FrameMS.Max != 17 {
		t.Errorf("read back: %+v, %v", run, err)
	}

	if result, err := c.SQL(ctx, "SELECT 9007199254740993"); err != nil || result.Rows[0][0] != json.Number("9007199254740993") {
		t.Errorf("a large number: %v, %v", result.Rows, err)
	}
	var csv strings.Builder
	if err := c.ExportSQL(ctx, api.SQLRequest{Query: "SELECT run_id, build FROM runs", Format: "csv"}, &csv); err != nil || csv.String() != "run_id,build\nr,cl-2\n" {
		t.Errorf("exported %q, %v", &csv, err)
	}

	_, err = c.DeleteRun(ctx, "r")
	testenv.Check(t, err)
	if _, err := c.Run(ctx, "r"); !client.IsStatus(err, http.StatusNotFound) {
		t.Errorf("after deleting: %v", err)
	}
}

func TestWaitFinalKeepsTheOrderOfMoreRunsThanFitInOneRequest(t *testing.T) {
	d := daemontest.Start(t)
	var ids []string
	var batches []*telemetry.Batch
	for i := range 103 {
		ids = append(ids, fmt.Sprint("r", i*37%103))
		batches = append(batches, batch(ids[i], true))
	}
	d.Send(batches...)
	for i, run := range d.WaitFinal(ids...) {
		if run.ID != ids[i] || run.State != model.RunEnded {
			t.Errorf("run %d is %s and %s, want %s", i, run.ID, run.State, ids[i])
		}
	}
}

func TestWaitFinalWaitsThroughARestart(t *testing.T) {
	ok := func(body string) http.HandlerFunc { return answer(http.StatusOK, body) }
	c, _ := serve(t, ok("{}"), ok(`[{"id": "r", "state": "live"}]`), hangUp, hangUp, ok("[]"), ok(`[{"id": "r", "state": "lost"}]`))
	if runs, err := c.WaitFinal(t.Context(), "r"); err != nil || runs[0].State != model.RunLost {
		t.Errorf("got %+v, %v", runs, err)
	}
}

func TestWaitFinalSaysWhyARunIsMissing(t *testing.T) {
	d := daemontest.Start(t)
	_, err := d.Client.WaitFinal(t.Context(), "unsent")
	testenv.WantError(t, err, "run unsent was not stored")
	testenv.Check(t, d.Intake.Bus.Publish(t.Context(), "telemd.v1.keep.broken", []byte(`{"run":`)))
	_, err = d.Client.WaitFinal(t.Context(), "broken")
	testenv.WantError(t, err, "run broken was refused: bad JSON")
}
