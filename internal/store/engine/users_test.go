//go:build linux && amd64

package engine_test

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestReaderOnlyReads(t *testing.T) {
	dsn := testenv.ClickHouse(t)
	run(t, testenv.Connect(t, dsn),
		"CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n",
		"INSERT INTO t SELECT number FROM numbers(10)",
		"CREATE VIEW v AS SELECT n FROM t",
		"CREATE DATABASE IF NOT EXISTS payroll",
		"CREATE TABLE IF NOT EXISTS payroll.t (n UInt64) ENGINE = Memory")
	wantValue(t, testenv.Reader(t, dsn), "SELECT sum(n) FROM v", "45")

	reader := testenv.Connect(t, testenv.Reader(t, dsn))
	run(t, reader, "SHOW TABLES", "DESCRIBE v", "SELECT name FROM system.columns WHERE table = 'v'", "SELECT * FROM numbers(3)")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	bait := listener.Addr().String()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			t.Error("a reader's query opened a connection")
			_ = conn.Close()
		}
	}()
	for _, statement := range []string{
		"INSERT INTO t SELECT 1",
		"DROP TABLE t",
		"CREATE TEMPORARY TABLE x (n UInt8)",
		"SELECT * FROM payroll.t",
		"SELECT * FROM system.users",
		"SELECT * FROM file('users.xml', LineAsString)",
		"SELECT file('users.xml')",
		"SELECT file(materialize('users.xml'))",
		"SELECT arrayMap(x -> file(x), ['users.xml'])",
		"SELECT * FROM view(SELECT file('users.xml'))",
		"SELECT * FROM numbers(length(file('users.xml')))",
		"SELECT * FROM values('s String', file('users.xml'))",
		"SELECT * FROM format(Values, 's String', '(file(''users.xml''))')",
		"SELECT * FROM loop(file('users.xml', LineAsString)) LIMIT 1",
		"SELECT * FROM default.`users.xml`",
		"SELECT * FROM filesystem('.')",
		"SELECT * FROM executable('true', TSV, 's String')",
		"DESCRIBE file('config.xml')",
		"EXPLAIN SELECT * FROM file('config.xml')",
		"SELECT * FROM url('http://" + bait + "/', LineAsString)",
		"DESCRIBE url('http://" + bait + "/')",
		"SELECT * FROM remote('" + bait + "', system.one)",
		"SELECT 1 SETTINGS readonly = 0",
		"SELECT 1 SETTINGS max_execution_time = 0",
		"SELECT 1 SETTINGS max_memory_usage = 0",
		"SYSTEM STOP LISTEN TCP",
	} {
		err := reader.Exec(t.Context(), statement)
		if exception, ok := errors.AsType[*clickhouse.Exception](err); !ok || !refusal(exception.Code) {
			t.Errorf("%s: %v, want a refusal", statement, err)
		}
	}
}

func refusal(code int32) bool {
	const readOnly, constraint, accessDenied = 164, 452, 497
	return code == readOnly || code == constraint || code == accessDenied
}

func TestReaderKeepsToAQuerysLimits(t *testing.T) {
	reader := testenv.Connect(t, testenv.Reader(t, testenv.ClickHouse(t)))
	limited := func(setting string, value any, query, want string) {
		t.Helper()
		ctx := clickhouse.Context(t.Context(), clickhouse.WithSettings(clickhouse.Settings{"readonly": 1, setting: value}))
		testenv.WantError(t, reader.Exec(ctx, query), want)
	}
	limited("max_execution_time", 0.1, "SELECT count() FROM numbers(1000) WHERE sleep(0.05) SETTINGS max_block_size = 1", "Timeout exceeded")
	limited("max_memory_usage", 10<<20, "SELECT groupArray(number) FROM numbers(100000000)", "memory limit")
	limited("max_result_rows", 5, "SELECT * FROM numbers(100)", "Limit for result exceeded")
}

func TestFailedLoginsAreRefusedAndHarmless(t *testing.T) {
	e := testenv.Engine(t)
	pid := e.PID()
	dsn, _ := url.Parse(e.DSN())
	for user, want := range map[string]string{"telemd": "Authentication failed", "reader": "Authentication failed", "default": "session count"} {
		dsn.User, dsn.Path = url.User(user), ""
		testenv.WantError(t, testenv.Connect(t, dsn.String()).Exec(t.Context(), "SELECT 1"), want)
	}
	for _, noise := range []string{"", "GET / HTTP/1.0\r\n\r\n", "\x00\x05hello\xff\xff"} {
		conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(dsn.Host)))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = conn.Write([]byte(noise))
		_ = conn.SetLinger(0)
		_ = conn.Close()
	}
	wantValue(t, e.DSN(), "SELECT sleep(0.2)", "0")
	if e.PID() != pid {
		t.Error("a failed connection brought the engine down")
	}
}
