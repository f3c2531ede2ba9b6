package doctor_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/daemon/doctor"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/npmpkg"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// want examines, and expects each line, written as "result name: part of the detail".
func want(t *testing.T, opts doctor.Options, lines ...string) {
	t.Helper()
	checks := doctor.Examine(t.Context(), opts)
	for _, line := range lines {
		head, part, _ := strings.Cut(line, ": ")
		found := false
		for _, check := range checks {
			found = found || string(check.Result)+" "+check.Name == head && strings.Contains(check.Detail, part)
		}
		if !found {
			t.Errorf("no %q among %+v", line, checks)
		}
	}
}

func fresh(t *testing.T) doctor.Options {
	return doctor.Options{Now: time.Now(), Daemon: daemon.Options{
		DataDir: filepath.Join(t.TempDir(), "data"), Listen: testenv.FreeAddr(t), NATSListen: testenv.FreeAddr(t),
	}}
}

func TestBeforeTheFirstStart(t *testing.T) {
	opts := fresh(t)
	want(t, opts, "ok config", "ok access: loopback", "warn daemon: telemd serve", "ok port: "+opts.Daemon.NATSListen)
	opts.Daemon.Access.RequireTokens = true
	want(t, opts, "ok access: required")
	if _, err := os.Stat(opts.Daemon.DataDir); err == nil {
		t.Error("the examination made the data folder")
	}
}

func TestTheEngineAndItsSandbox(t *testing.T) {
	opts := fresh(t)
	opts.Daemon.ClickHouseBinary = testenv.ClickHouseBinary(t, "99.1.2.3")
	want(t, opts, "ok engine: is ClickHouse 99.1")
	opts.Daemon.ClickHouseBinary = testenv.ClickHouseBinary(t, "24.8.1.1")
	want(t, opts, "fail engine: 24.8, which is too old")
	opts.Daemon.ClickHouse = "clickhouse://" + testenv.FreeAddr(t)
	want(t, opts, "fail flags: only one of them")

	opts = fresh(t)
	dir := opts.Daemon.Engine().Dir
	testenv.NeedLandlock(t)
	want(t, opts, "ok sandbox")
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Symlink("..", filepath.Join(dir, "up"))); err != nil {
		t.Fatal(err)
	}
	want(t, opts, "warn sandbox: the daemon's passwords")
}

func TestEverythingWrong(t *testing.T) {
	testenv.NeedEngine(t)
	opts := fresh(t)
	busy, err := net.Listen("tcp", opts.Daemon.NATSListen)
	if err = errors.Join(err, os.WriteFile(opts.Daemon.DataDir, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	t.Setenv(npmpkg.CacheEnv, t.TempDir())
	t.Setenv("PATH", "")
	opts.ConfigErr = errors.New("line 3")
	opts.Daemon.Access.Hosts = []string{"perf.example"}
	opts.Daemon.Access.CertFile, opts.Daemon.Access.KeyFile, _ = testenv.Certificate(t, opts.Now.Add(-time.Hour))
	want(t, opts, "fail config: line 3", "fail engine: Node.js", "warn charts", "fail data: --data", "warn access: --require-tokens", "fail tls: expired", "fail port: --nats-listen")

	opts = fresh(t)
	opts.Daemon.NATS, opts.Daemon.ClickHouse, opts.Server = testenv.FreeAddr(t), "clickhouse://"+testenv.FreeAddr(t), testenv.FreeAddr(t)
	opts.Daemon.Access.Tokens = access.Tokens{access.Send: "short"}
	want(t, opts, "fail nats: --nats", "fail clickhouse: --clickhouse", "fail daemon: --server", "fail access: TELEMD_SEND_TOKEN")
}

func TestRunningDaemonWithTokensAndTLS(t *testing.T) {
	cert, key, _ := testenv.Certificate(t, time.Now().Add(time.Hour))
	d := daemontest.Start(t, func(o *daemon.Options) {
		o.NATS, o.Access = testenv.NATS(t), access.Options{RequireTokens: true, CertFile: cert, KeyFile: key}
	})
	opts := doctor.Options{Daemon: d.Options, Now: time.Now()}
	want(t, opts, "ok daemon: https://", "ok nats: JetStream", "ok clickhouse: current", "ok sql", "warn tls: expires", "ok access")

	opts.Token, opts.Daemon.ClickHouseReader = "wrong", d.Options.ClickHouse
	want(t, opts, "fail daemon: token", "warn sql: more than it needs")
	opts.Daemon.ClickHouseReader = ""
	want(t, opts, "warn sql: --clickhouse-reader")
}
