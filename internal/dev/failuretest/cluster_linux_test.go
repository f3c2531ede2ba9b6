package failuretest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/engine"
	"github.com/telemd/telemd/telemetry"
)

// startShards starts engines that share their logins and form the cluster "shards".
func startShards(t *testing.T, count int) (engines []*engine.Engine) {
	var ports []int
	var shards strings.Builder
	for range count {
		_, port, _ := net.SplitHostPort(testenv.FreeAddr(t))
		ports = append(ports, must(strconv.Atoi(port)))
		fmt.Fprintf(&shards, "<shard><replica><host>127.0.0.1</host><port>%s</port><user>telemd</user><password>shared</password></replica></shard>", port)
	}
	for _, port := range ports {
		data := t.TempDir()
		dir := engine.Folder(data)
		writeFile(data, "clickhouse-access.json", `{"password": "shared", "reader_password": "shared-reader"}`)
		writeFile(dir, "config.d/cluster.xml", "<clickhouse><remote_servers><shards>"+shards.String()+"</shards></remote_servers></clickhouse>")
		engines = append(engines, testenv.StartEngine(t, engine.Options{Dir: dir, Port: port}))
	}
	return engines
}

// liveRuns is how many runs a daemon says that it owns.
func (d *daemon) liveRuns() (count int) {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(d.t.Context(), http.MethodGet, d.URL()+"/metrics", nil)))
	if err != nil {
		d.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	_, rest, _ := strings.Cut(string(must(io.ReadAll(response.Body))), "\ntelemd_live_runs ")
	must(fmt.Sscan(rest, &count))
	return count
}

func TestAClusterLosesADaemonAndANATSServer(t *testing.T) {
	t.Parallel()
	shards := startShards(t, 2)
	nats, natsURL := startNATS(t, 3)
	var daemons []*daemon
	for _, shard := range shards {
		daemons = append(daemons, startDaemon(t, t.TempDir(), "--nats", natsURL,
			"--clickhouse", shard.DSN(), "--clickhouse-reader", shard.ReaderDSN(), "--clickhouse-cluster", "shards"))
	}
	doomed, survivor := daemons[0], daemons[1]
	l := startLoad(t, natsURL)
	testenv.Eventually(t, "the daemons to divide the runs", func() bool {
		one, other := doomed.liveRuns(), survivor.liveRuns()
		return one > 0 && other > 0 && one+other == games
	})
	// Whichever daemon is asked, the run's owner makes the change.
	for game := range 6 {
		must(doomed.EditRun(t.Context(), runID(game), api.RunEdit{Relabel: &telemetry.Run{Build: "cl-1", Kind: telemetry.KindNightly}}))
	}

	doomed.kill()
	l.flows()
	nats[0].kill()
	l.flows()
	testenv.Eventually(t, "the survivor to take over", func() bool { return survivor.liveRuns() == games })
	l.wantAllStoredOnce(survivor)

	var stored uint64
	for _, shard := range shards {
		var runs uint64
		must(0, testenv.Connect(t, shard.DSN()).QueryRow(t.Context(), "SELECT uniqExact(run_id) FROM stat_rows_local").Scan(&runs))
		stored += runs
		if runs == 0 {
			t.Error("a shard holds no run")
		}
	}
	if stored != games {
		t.Errorf("the shards hold %d runs between them, want each of %d on one", stored, games)
	}
	wantReadsAcrossShards(t, survivor)
	wantScopesAcrossShards(t, survivor, shards)
	wantReadingsAcrossShards(t, survivor)
}

func wantReadingsAcrossShards(t *testing.T, d *daemon) {
	ctx, ids, started := t.Context(), strings.Fields("h1 h2 h3 h4"), time.Now().Add(-time.Minute)
	for _, id := range ids {
		run := telemetry.Run{ID: id, Game: "keep", Machine: "deck-07", Started: started}
		must(0, d.Sink(ctx).Send(&telemetry.Batch{Run: run, FrameMS: []float32{500, 500, 500}, Last: true}))
	}
	must(0, d.Flush(ctx))
	must(d.WaitFinal(ctx, ids...))
	must(client.Post[api.ReadingsJoined](ctx, d.Client, "/readings", api.Readings{
		ReadingsTarget: api.ReadingsTarget{Machine: "deck-07"}, Sent: time.Now(),
		Readings: []api.Reading{{Time: started, Values: map[string]float64{"hw/power_w": 12}}},
	}))
	must(0, d.Flush(ctx))
	must(d.WaitFinal(ctx, ids...))
	must(d.DeleteRun(ctx, ids[0]))
	got := fmt.Sprint(must(d.SQL(ctx, `SELECT (SELECT count() FROM reading_rows), (SELECT sum(value) FROM stats WHERE name = 'hw/power_w'),
		(SELECT sum(mean) FROM summaries WHERE name = 'hw/power_w')`)).Rows)
	if got != "[[3 72 36]]" {
		t.Errorf("readings, their sum over frames and that of their means are %s", got)
	}
}

func wantScopesAcrossShards(t *testing.T, d *daemon, shards []*engine.Engine) {
	ctx, ids := t.Context(), strings.Fields("s1 s2 s3 s4 s5 s6")
	sink := d.Sink(ctx)
	for _, id := range append(ids, ids...) {
		must(0, sink.Send(madeup.Stalls(telemetry.Run{ID: id, Game: "keep"}, 200, "Nav::RebuildTile")[0]))
	}
	must(0, d.Flush(ctx))
	must(d.WaitFinal(ctx, ids...))
	must(d.DeleteRun(ctx, ids[0]))
	for _, shard := range shards {
		var runs, strays uint64
		must(0, testenv.Connect(t, shard.DSN()).QueryRow(ctx,
			"SELECT uniqExact(run_id), countIf(run_id NOT IN (SELECT run_id FROM batch_rows_local)) FROM scope_rows_local").Scan(&runs, &strays))
		if runs == 0 || strays > 0 {
			t.Errorf("a shard holds the scopes of %d runs, and %d rows away from their batches", runs, strays)
		}
	}
	got := fmt.Sprintln(must(d.SQL(ctx, "SELECT count() FROM scopes")).Rows, must(d.Culprits(ctx, api.CulpritsRequest{}))[0].Summary,
		must(d.FrameScopes(ctx, ids[1], madeup.StallGap)).Causes[0].Name)
	if got != "[[205]] Nav::RebuildTile: 5 hitches in 5 runs scope/Nav::RebuildTile\n" {
		t.Error(got)
	}
}

func wantReadsAcrossShards(t *testing.T, d *daemon) {
	must(0, d.PutExperiment(t.Context(), madeup.Bisect("search", runID(1))))
	for path, want := range map[string]string{
		"/runs?build=cl-1&limit=10": runID(5), "/runs/game-00": "frame_ms", "/runs/game-00/timeline?stat=s1": "s1", "/findings?limit=3": "hitch",
		"/problems": "hitch", "/status": `"problems":[]`, "/values?field=build": "cl-1", "/live": "{", "/gate?game=keep&build=cl-1": "verdict",
		"/trends?game=keep": "cl-1", "/builds?game=keep": "cl-1", "/experiments": "rev-2", "/experiments/search": "probability",
	} {
		testenv.Eventually(t, path+" to hold "+want, func() bool {
			body, err := d.Do(t.Context(), client.Request{Method: http.MethodGet, Path: path})
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			defer func() { _ = body.Close() }()
			return strings.Contains(string(must(io.ReadAll(body))), want)
		})
	}
	must(d.DeleteRun(t.Context(), runID(0)))
	if left := must(d.SQL(t.Context(), "SELECT uniqExact(run_id) FROM frames")).Rows; fmt.Sprint(left) != fmt.Sprint([][]int{{games - 1}}) {
		t.Errorf("after a deletion, %v runs have frames", left)
	}
}
