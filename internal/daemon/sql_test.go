package daemon_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestSQL(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "limits: {query_rows: 5000, query_time: 1s, query_memory_mb: 200}"))
	const hostile = `'); DROP TABLE x; -- ? $1 @a {b:String} \`
	batches := troubledRun("r", 60)
	for _, b := range batches {
		b.Run.Build = hostile
	}
	batches[5].Stats[1].Name = "GPU/water"
	d.Send(batches...)
	run := d.WaitFinal("r")[0]

	t.Run("limits", func(t *testing.T) {
		refused := func(query string, status int, reason string) {
			t.Helper()
			if _, err := d.Client.SQL(t.Context(), query); !client.IsStatus(err, status) || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want %d %q", query, err, status, reason)
			}
		}
		refused("SELECT 1 SETTINGS max_threads = 1, max_memory_usage = 4000000000", http.StatusForbidden, "cannot set max_memory_usage")
		refused(" ;", http.StatusBadRequest, "empty")
		refused("SELECT nonsense FROM runs", http.StatusBadRequest, "nonsense")
		refused("SELECT * FROM numbers(5001)", http.StatusUnprocessableEntity, "limits.query_rows")
		refused("SELECT sleepEachRow(0.5) FROM numbers(20) SETTINGS max_block_size = 1", http.StatusUnprocessableEntity, "limits.query_time")
		refused("SELECT length(range(number + 100000000)) + arraySum(range(number + 100000000)) FROM numbers(1)", http.StatusUnprocessableEntity, "limits.query_memory_mb")
	})
	d.Options.Config.Limits.QueryTime *= 60
	d.Restart()

	// Scripts rely on these columns. Add to the file, and never take from it.
	t.Run("columns", func(t *testing.T) {
		var got strings.Builder
		for _, view := range []string{"runs", "frames", "stats", "events", "summaries", "findings", "ingest", "refusals", "builds", "triage", "experiments", "scopes", "culprits", "loads", "unmeasured_loads"} {
			for _, column := range must(d.Client.SQL(t.Context(), "SELECT * FROM "+view+" LIMIT 0")).Columns {
				fmt.Fprintln(&got, view, column.Name, column.Type)
			}
		}
		if want, _ := os.ReadFile("testdata/views.golden"); got.String() != string(want) {
			t.Errorf("the views' columns are now:\n%s", got.String())
		}
	})

	t.Run("filters reach the tables' keys", func(t *testing.T) {
		plan := fmt.Sprint(d.SQL("EXPLAIN indexes = 1 SELECT avg(value) FROM stats WHERE run_id = 'r' AND name = 'gpu_ms'"))
		// A row of stats bundles many names, so only the run can narrow what is read.
		reads := strings.Split(plan, "ReadFromMergeTree")[1:]
		if len(reads) == 0 || slices.ContainsFunc(reads, func(read string) bool { return !strings.Contains(read, "Condition: (run_id in ['r', 'r'])") }) {
			t.Error(plan)
		}
	})

	t.Run("views", func(t *testing.T) {
		wantSQL(t, d, "SELECT zone, phase, count() FROM frames GROUP BY 1, 2 ORDER BY min(frame)", "[[forest loading 60] [forest play 540] [crypt play 600]]")
		wantSQL(t, d, "SELECT time FROM frames WHERE frame IN (0, 1, 60) ORDER BY 1", "[[2026-03-02T03:00:00Z] [2026-03-02T03:00:00.014Z] [2026-03-02T03:00:00.8625Z]]")
		wantSQL(t, d, "SELECT name, count() FROM stats GROUP BY 1 ORDER BY 1", "[[gpu/Water 1200] [gpu_ms 1200] [rare 1] [sleeps/enemy 1200]]")
		wantSQL(t, d, "SELECT frame, entity, attrs['to'] FROM events WHERE kind = 'tier'", "[[250 88 hibernated]]")
		wantSQL(t, d, "SELECT count(), quantileExactInclusive(0.95)(frame_ms) FROM frames WHERE phase = 'play'", fmt.Sprint([][]any{{1140, run.FrameMS.P95}}))
		wantSQL(t, d, "SELECT zone, count, max FROM summaries WHERE name = 'frame_ms' ORDER BY 1", "[[ 1140 80] [crypt 600 24.75] [forest 540 80]]")
		wantSQL(t, d, `SELECT r.device, f.frame_ms, s.value, e.entity, x.rule FROM frames f
			JOIN runs r ON r.run_id = f.run_id
			JOIN stats s ON s.run_id = f.run_id AND s.frame = f.frame
			JOIN events e ON e.run_id = f.run_id AND e.frame = f.frame
			JOIN findings x ON x.run_id = f.run_id AND x.first_frame = f.frame
			WHERE s.name = 'rare' AND x.rule = 'hitch'`, "[[pc 80 7 88 hitch]]")
		wantSQL(t, d, `SELECT r.device, max(s.p50), count() FROM runs r JOIN summaries s USING (run_id) JOIN findings f USING (run_id)
			WHERE s.name = 'rare' AND s.zone = '' GROUP BY 1`, "[[pc 7 3]]")
	})

	t.Run("users' text", func(t *testing.T) {
		if runs := must(d.Client.Runs(t.Context(), model.RunFilter{Build: []string{hostile}})); len(runs) != 1 || runs[0].Build != hostile {
			t.Errorf("got %+v", runs)
		}
		must(d.Client.EditRun(t.Context(), "r", api.RunEdit{Relabel: &telemetry.Run{Branch: "=cmd()"}}))
	})

	t.Run("formats", func(t *testing.T) {
		export := func(format string) *bytes.Buffer {
			const query = "SELECT branch, -1.5 AS n, nan AS absent, build_time, started, [1, 2] AS list, 18446744073709551615 AS big FROM runs;"
			var out bytes.Buffer
			must(0, d.Client.ExportSQL(t.Context(), api.SQLRequest{Query: query, Format: format}, &out))
			return &out
		}
		for format, want := range map[string]string{
			"csv":     "branch,n,absent,build_time,started,list,big\n'=cmd(),-1.5,,,2026-03-02T03:00:00Z,\"[1,2]\",18446744073709551615\n",
			"objects": "[\n" + `{"branch":"=cmd()","n":-1.5,"absent":null,"build_time":null,"started":"2026-03-02T03:00:00Z","list":[1,2],"big":18446744073709551615}` + "\n]\n",
		} {
			if got := export(format).String(); got != want {
				t.Errorf("%s: got %s", format, got)
			}
		}
		file, rows := parquet.NewReader(bytes.NewReader(export("parquet").Bytes())), make([]parquet.Row, 1)
		_, _ = file.ReadRows(rows)
		row := rows[0]
		if len(row) != 7 || file.Schema().Fields()[0].Name() != "branch" || row[0].String() != "=cmd()" || row[1].Double() != -1.5 ||
			!row[3].IsNull() || row[4].Int64() != run.Started.UnixMicro() || row[6].Uint64() != 1<<64-1 {
			t.Errorf("parquet: got %v", row)
		}
	})
}
