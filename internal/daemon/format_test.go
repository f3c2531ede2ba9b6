package daemon_test

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// testdata/v1/database.sql is a database as the first release left it, a
// statement to a line. Never regenerate it; add a folder for each new format.
func TestTheFirstFormatOpensWhole(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "retention_days: 0"), func(opts *daemon.Options) {
		conn := testenv.Connect(t, opts.ClickHouse)
		for statement := range strings.Lines(string(must(os.ReadFile("testdata/v1/database.sql")))) {
			if err := conn.Exec(t.Context(), statement); err != nil {
				t.Fatalf("%.80s: %v", statement, err)
			}
		}
	})
	wantSQL(t, d, "SELECT run_id, state, frames, branch, pinned FROM runs ORDER BY 1", "[[ended ended 1200 relabelled true] [half live 600  false]]")
	wantSQL(t, d, "SELECT count(), sum(value) FROM stats WHERE run_id = 'ended' AND name = 'sleeps/enemy'", "[[1200 23]]")
	wantSQL(t, d, "SELECT build, runs FROM builds", "[[cl-1 1]]")
	if crypt, _ := must(d.Client.Run(t.Context(), "ended")).Summary.Zone("crypt"); crypt.FrameMS.Max != 24.75 || len(crypt.Stats) != 3 || len(crypt.Histogram) == 0 {
		t.Errorf("the summary of the crypt is %+v", crypt)
	}
	for path, want := range map[string]string{
		"/problems?rule=hitch": `"owner":"ai-team"`, "/silences?expired=true": "known",
		"/runs/ended/attachments": "gpu.log", "/findings?run=ended": "f-311e851bf4a4d4ec",
	} {
		body := must(d.Client.Do(t.Context(), client.Request{Method: http.MethodGet, Path: path}))
		if text := string(must(io.ReadAll(body))); body.Close() != nil || !strings.Contains(text, want) {
			t.Errorf("%s has no %s: %.300s", path, want, text)
		}
	}

	wantSQL(t, d, "SELECT run_id, frames FROM unmeasured_loads", "[[ended 60]]")
	if note := must(d.Client.Run(t.Context(), "ended")).LoadsNote(); !strings.Contains(note, "telemd analyze ended") {
		t.Errorf("of its loads it says %q", note)
	}
	must(d.Client.AnalyzeRun(t.Context(), "ended"))
	d.WaitFinal("ended")
	wantSQL(t, d, "SELECT run_id, frames, (SELECT count() FROM unmeasured_loads) FROM loads", "[[ended 60 0]]")

	must(0, d.Client.PutExperiment(t.Context(), madeup.AB("new", "ended")))
	wantSQL(t, d, "SELECT experiment_id FROM experiments", "[[new]]")
	d.Send(stalling("scoped", 2, 60, tile)...)
	d.WaitFinal("scoped")
	wantSQL(t, d, "SELECT DISTINCT run_id FROM scopes", "[[scoped]]")
	wantSQL(t, d, "SELECT run_id, name FROM culprits", "[[scoped Nav::RebuildTile]]")

	// The run that was live goes on where it stopped.
	d.Send(troubledRun("half", 300)[1:]...)
	d.Send(troubledRun("today", 300)...)
	if diff := cmp.Diff(stored(t, d, "today"), stored(t, d, "half")); diff != "" {
		t.Error(diff)
	}
	if before := must(d.Client.AnalyzeRun(t.Context(), "ended")); d.WaitFinal("ended")[0].Branch != before.Branch || len(d.Findings(model.FindingFilter{Run: []string{"ended"}})) == 0 {
		t.Error("a stored run did not survive being analysed again")
	}

	// A corrected batch takes the place of rows in the first format.
	corrected := troubledRun("half", 300)[0]
	corrected.Stats = append(corrected.Stats, telemetry.Stat{Name: "added", Values: corrected.FrameMS})
	d.Send(corrected)
	d.WaitFinal("half")
	wantSQL(t, d, "SELECT name, count() FROM stats WHERE run_id = 'half' AND name IN ('added', 'sleeps/enemy') GROUP BY 1 ORDER BY 1",
		"[[added 300] [sleeps/enemy 1200]]")
}
