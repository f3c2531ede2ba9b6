package testenv

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/store/engine"
)

var common struct {
	once      sync.Once
	engine    *engine.Engine
	err       error
	databases atomic.Int64
}

// ClickHouse returns the DSN of a new, empty database, on an engine that all
// the tests of this binary share.
func ClickHouse(t testing.TB) (dsn string) {
	t.Helper()
	server := commonEngine(t)
	name := fmt.Sprintf("%s_test_%d", engine.Database, common.databases.Add(1))
	conn := Connect(t, server.DSN())
	if err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	// Dropping it stops its merges from slowing the tests that follow.
	t.Cleanup(func() { _ = conn.Exec(context.Background(), "DROP DATABASE IF EXISTS "+name) })
	return withPath(t, server.DSN(), name)
}

// Reader returns the read-only login for a database that ClickHouse gave.
func Reader(t testing.TB, dsn string) (readerDSN string) {
	t.Helper()
	return withPath(t, commonEngine(t).ReaderDSN(), parse(t, dsn).Path)
}

// Engine starts an engine for this test alone, which it may kill or stop.
func Engine(t testing.TB) *engine.Engine {
	t.Helper()
	return StartEngine(t, engine.Options{Dir: t.TempDir(), Progress: os.Stderr})
}

// StartEngine is Engine with the test's own options.
func StartEngine(t testing.TB, opts engine.Options) *engine.Engine {
	t.Helper()
	NeedEngine(t)
	server, err := engine.Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	return server
}

// NeedEngine skips the test on a system where the built-in ClickHouse does not run.
func NeedEngine(t testing.TB) {
	t.Helper()
	if err := engine.Supported(); err != nil {
		Missing(t, err.Error())
	}
}

// NeedLandlock skips the test on a kernel that cannot confine the engine, which CI has no way to install.
func NeedLandlock(t testing.TB) {
	t.Helper()
	NeedEngine(t)
	if err := engine.CheckLandlock(t.TempDir()); err != nil {
		t.Skip(err)
	}
}

// Connect opens a connection that lasts as long as the test.
func Connect(t testing.TB, dsn string) clickhouse.Conn {
	t.Helper()
	opts, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := clickhouse.Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func commonEngine(t testing.TB) *engine.Engine {
	t.Helper()
	needMain(t)
	NeedEngine(t)
	common.once.Do(func() {
		opts := engine.Options{Dir: filepath.Join(shared.dir, "clickhouse"), Progress: os.Stderr}
		if common.engine, common.err = engine.Start(context.Background(), opts); common.err == nil {
			shared.cleanups = append(shared.cleanups, func() { _ = common.engine.Stop() })
		}
	})
	if common.err != nil {
		t.Fatal(common.err)
	}
	return common.engine
}

func withPath(t testing.TB, dsn, path string) string {
	t.Helper()
	u := parse(t, dsn)
	u.Path = path
	return u.String()
}

func parse(t testing.TB, dsn string) *url.URL {
	t.Helper()
	u, err := url.Parse(dsn)
	if err != nil {
		t.Fatal(err)
	}
	return u
}
