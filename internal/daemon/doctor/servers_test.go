package doctor_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/daemon/doctor"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/backup"
	"github.com/telemd/telemd/internal/store/engine"
	"github.com/telemd/telemd/telemetry"
)

func TestOldServers(t *testing.T) {
	opts := fresh(t)
	opts.Daemon.ClickHouse = testenv.AsVersion(t, testenv.ClickHouse(t), 24, 8)
	want(t, opts, "fail clickhouse: needs 24.11")
	opts.Daemon.NATS = testenv.OldNATS(t)
	want(t, opts, "fail nats: needs 2.10")
}

func TestASelfSignedDaemonAtAGivenAddress(t *testing.T) {
	cert, key, _ := testenv.Certificate(t, time.Now().Add(time.Hour))
	d := daemontest.Start(t, func(o *daemon.Options) { o.Access = access.Options{CertFile: cert, KeyFile: key} })
	want(t, doctor.Options{Daemon: d.Options, Server: d.URL(), Now: time.Now()}, "ok daemon: https://")
	elsewhere := fresh(t)
	elsewhere.Server, elsewhere.Daemon.Access.CertFile = d.URL(), cert
	want(t, elsewhere, "ok daemon: https://", "warn tls: expires")
	elsewhere.Daemon.Access.CertFile, _, _ = testenv.Certificate(t, time.Now().Add(time.Hour))
	want(t, elsewhere, "fail daemon: not the one in --tls-cert")
}

// serverWithLogins starts a ClickHouse whose login "manual" has the manual's grants, and "bare" none outside the database.
func serverWithLogins(t *testing.T) (dsn func(login, database string) string) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "servers.md"))
	testenv.Check(t, err)
	var manual, bare string
	for _, grant := range regexp.MustCompile(`(?m)^(GRANT [^;]*) TO telemd;`).FindAllStringSubmatch(string(page), -1) {
		// The wildcard gives each part of the test a database of its own.
		query := "<query>" + strings.Replace(grant[1], "telemd.*", "telemd*.*", 1) + "</query>"
		manual += query
		if !strings.Contains(grant[1], "system.") && !strings.Contains(grant[1], "REMOTE") {
			bare += query
		}
	}
	address, dir := testenv.FreeAddr(t), engine.Folder(t.TempDir())
	_, port, _ := net.SplitHostPort(address)
	replica := "<replica><host>127.0.0.1</host><port>" + port + "</port><user>manual</user><password>p</password></replica>"
	for name, text := range map[string]string{
		"users.d/logins.xml": fmt.Sprintf(`<users><manual><password>p</password><grants>%s</grants></manual>
			<bare><password>p</password><grants>%s</grants></bare></users>`, manual, bare),
		"config.d/clusters.xml": fmt.Sprintf(`<remote_servers><plain><shard>%s</shard></plain><doubled><shard>%[1]s%[1]s</shard></doubled>
			<replicated><shard><internal_replication>true</internal_replication>%[1]s%[1]s</shard></replicated></remote_servers>`, replica),
	} {
		testenv.Check(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
		testenv.Check(t, os.WriteFile(filepath.Join(dir, name), []byte("<clickhouse>"+text+"</clickhouse>"), 0o600))
	}
	number, _ := strconv.Atoi(port)
	testenv.StartEngine(t, engine.Options{Dir: dir, Port: number})
	return func(login, database string) string { return "clickhouse://" + login + ":p@" + address + "/" + database }
}

func TestGrantsAndReplication(t *testing.T) {
	dsn := serverWithLogins(t)
	serve := func(login, database, cluster string) *daemontest.Daemon {
		return daemontest.Start(t, func(o *daemon.Options) {
			o.ClickHouse, o.ClickHouseReader, o.ClickHouseCluster = dsn(login, database), "", cluster
		})
	}
	opts := doctor.Options{Daemon: serve("bare", "telemd", "").Options, Now: time.Now()}
	want(t, opts, "fail clickhouse: GRANT SELECT ON system.parts TO bare", "fail clickhouse: system.disks", "fail daemon: room is not known")
	opts.Daemon.ClickHouseCluster = "plain"
	want(t, opts, "fail clickhouse: system.clusters")

	opts = fresh(t)
	opts.Daemon.ClickHouse, opts.Daemon.ClickHouseCluster = dsn("manual", "telemd_new"), "doubled"
	want(t, opts, "fail clickhouse: shard 1 has replicas but no internal_replication")
	opts.Daemon.ClickHouseCluster = "replicated"
	want(t, opts, "ok clickhouse: will create")

	// The manual's grants are enough for all that a daemon does.
	d := serve("manual", "telemd_sharded", "plain")
	for _, id := range []string{"kept", "deleted"} {
		d.Send(&telemetry.Batch{Run: telemetry.Run{ID: id, Game: "keep"}, FrameMS: []float32{16, 250, 16}, Last: true})
	}
	d.WaitFinal("kept", "deleted")
	_, err := d.Client.DeleteRun(t.Context(), "deleted")
	testenv.Check(t, err)
	copied := backup.Options{DSN: d.Options.ClickHouse, Cluster: "plain", File: filepath.Join(t.TempDir(), "backup.zip")}
	_, err = backup.Create(t.Context(), copied)
	testenv.Check(t, err)
	copied.DSN = dsn("manual", "telemd_restored")
	if result, err := backup.Restore(t.Context(), copied); err != nil || result.Runs != 1 {
		t.Errorf("restored %+v (%v)", result, err)
	}
	if expired, err := d.Control.Expire(t.Context(), time.Now().Add(time.Hour)); err != nil || expired != 1 {
		t.Errorf("%d runs expired (%v)", expired, err)
	}
	for _, check := range doctor.Examine(t.Context(), doctor.Options{Daemon: d.Options, Now: time.Now()}) {
		if check.Result == doctor.Fail {
			t.Errorf("%+v", check)
		}
	}
}
