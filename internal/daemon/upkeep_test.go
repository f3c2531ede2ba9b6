package daemon_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
)

func TestFramesExpireUnlessPinnedAndRunsCanBeDeleted(t *testing.T) {
	d := daemontest.Start(t)
	for _, id := range []string{"old", "pinned", "doomed"} {
		d.Send(troubledRun(id, 300)...)
	}
	d.Send(troubledRun("playing", 300)[0])
	before := d.WaitFinal("old", "pinned", "doomed")[0]
	must(d.Client.EditRun(t.Context(), "pinned", api.RunEdit{Pinned: new(true)}))

	must(d.Client.DeleteRun(t.Context(), "doomed"))
	if _, err := d.Client.Run(t.Context(), "doomed"); !client.IsStatus(err, http.StatusNotFound) || len(d.Findings(model.FindingFilter{Run: []string{"doomed"}})) > 0 {
		t.Errorf("the deleted run is still there: %v", err)
	}
	if expired := must(d.Control.Expire(t.Context(), time.Now().Add(-time.Hour))); expired != 0 {
		t.Errorf("%d runs expired early", expired)
	}
	if expired := must(d.Control.Expire(t.Context(), time.Now().Add(time.Hour))); expired != 1 {
		t.Errorf("%d runs expired, want 1", expired)
	}
	wantSQL(t, d, "SELECT run_id, count() FROM frames GROUP BY 1 ORDER BY 1", "[[pinned 1200] [playing 300]]")
	wantSQL(t, d, "SELECT DISTINCT run_id FROM stat_rows ORDER BY 1", "[[pinned] [playing]]")
	wantSQL(t, d, "SELECT DISTINCT run_id FROM summaries ORDER BY 1", "[[old] [pinned]]")
	after := must(d.Client.EditRun(t.Context(), "old", api.RunEdit{Excluded: new(true)}))
	if !after.Expired || after.Frames != before.Frames || after.FrameMS != before.FrameMS || len(d.Findings(model.FindingFilter{Run: []string{"old"}})) != 3 {
		t.Errorf("expiry took more than frames: %+v", after)
	}
	if err := d.Client.Sink(t.Context()).Send(troubledRun("old", 300)[0]); !client.IsStatus(err, http.StatusConflict) {
		t.Errorf("a batch for an expired run: %v", err)
	}

	// A deleted run's id is free again, even for shorter batches.
	d.Send(troubledRun("doomed", 100)...)
	d.WaitFinal("doomed")
	wantSQL(t, d, "SELECT count(), sum(name = 'rare') FROM stats WHERE run_id = 'doomed'", "[[3601 1]]")
	wantSQL(t, d, "SELECT frames, warnings FROM runs WHERE run_id = 'doomed'", "[[1200 []]]")
}

func TestASilentRunIsLost(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "run_timeout: 1s"))
	d.Send(troubledRun("r", 60)[:3]...)
	if run := d.WaitFinal("r")[0]; run.State != model.RunLost || run.FrameMS.Count != 120 {
		t.Errorf("got %+v", run)
	}
}

func TestAFailedStartSaysWhyInOneLine(t *testing.T) {
	d := daemontest.Start(t)
	fails := func(want string, change func(*daemon.Options)) {
		t.Helper()
		opts := d.Options
		opts.DataDir, opts.Listen, opts.NATSListen = t.TempDir(), testenv.FreeAddr(t), testenv.FreeAddr(t)
		change(&opts)
		second, err := daemon.Start(t.Context(), opts)
		if err == nil {
			_ = second.Stop()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.ContainsAny(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
	fails("in use by another telemd", func(o *daemon.Options) { o.DataDir = d.Options.DataDir })
	fails("--listen", func(o *daemon.Options) { o.Listen = d.Options.Listen })
	fails("--nats-listen", func(o *daemon.Options) { o.NATSListen = d.Options.NATSListen })
	fails("cannot use ClickHouse", func(o *daemon.Options) { o.ClickHouse = "clickhouse://me:hunter2@" + testenv.FreeAddr(t) })
	fails("bad ClickHouse DSN", func(o *daemon.Options) { o.ClickHouse = "clickhouse://me:hunter2@[" })
	fails("no cluster", func(o *daemon.Options) { o.ClickHouseCluster = "nowhere" })

	conn := testenv.Connect(t, d.Options.ClickHouse)
	must(0, conn.Exec(t.Context(), "INSERT INTO schema_migrations (version, name) VALUES (999, 'future')"))
	must(0, conn.Exec(t.Context(), "DELETE FROM schema_migrations WHERE version = 2"))
	must(0, conn.Exec(t.Context(), "DROP VIEW frames"))
	fails("from a newer telemd", func(*daemon.Options) {})
	var recreated uint8
	must(0, conn.QueryRow(t.Context(), "EXISTS VIEW frames").Scan(&recreated))
	if recreated != 0 {
		t.Error("a newer version's database was changed")
	}
}
