//go:build linux && amd64

package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/engine"
)

func TestAnOfficialServerIsSupervised(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "perf data")
	builtIn := testenv.StartEngine(t, engine.Options{Dir: dir})
	run(t, testenv.Connect(t, builtIn.DSN()), "CREATE TABLE t ENGINE = MergeTree ORDER BY number AS SELECT number FROM numbers(10)")
	if err := builtIn.Stop(); err != nil {
		t.Fatal(err)
	}

	t.Chdir(filepath.Dir(testenv.ClickHouseBinary(t, "99.10.2.3")))
	e := testenv.StartEngine(t, engine.Options{Dir: dir, Binary: "./clickhouse"})
	first := e.PID()
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "a new child", func() bool { return e.PID() != 0 && e.PID() != first })
	wantValue(t, builtIn.ReaderDSN(), "SELECT count() FROM t", "10")
	if users, err := os.ReadFile(filepath.Join(dir, "users.xml")); err != nil || strings.Contains(string(users), "<password>") {
		t.Errorf("a server has a login with no password (error %v)", err)
	}
	second := e.PID()
	if err := e.Stop(); err != nil || alive(second) {
		t.Fatalf("after Stop: error %v, alive %t", err, alive(second))
	}

	for _, older := range []string{"", testenv.ClickHouseBinary(t, "99.9.1.1")} {
		_, err := engine.Start(t.Context(), engine.Options{Dir: dir, Binary: older})
		testenv.WantError(t, err, "ClickHouse 99.10 has written to")
	}
}

func TestAWrongBinaryIsExplained(t *testing.T) {
	script := func(body string) string {
		return writeFile(t, filepath.Join(t.TempDir(), "clickhouse"), "#!/bin/sh\n"+body)
	}
	for binary, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent"):                "no such file",
		t.TempDir():                                         "is a directory",
		script("echo Unknown option; exit 70"):              `printed "Unknown option"`,
		script("echo hello"):                                "names no version",
		script("echo ClickHouse server version 25.12.1.1."): "25.12, which is too old",
	} {
		dir := filepath.Join(t.TempDir(), "clickhouse")
		_, err := engine.Start(t.Context(), engine.Options{Dir: dir, Binary: binary})
		testenv.WantError(t, err, want)
		testenv.WantError(t, err, "--clickhouse-binary")
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: the folder was made", want)
		}
	}
	dies := script(`[ "$2" = --version ] && exec echo ClickHouse server version 99.1.1.1; echo out of luck >&2; exit 1`)
	dir := t.TempDir()
	_, err := engine.Start(t.Context(), engine.Options{Dir: dir, Binary: dies})
	testenv.WantError(t, err, "exit status 1; out of luck")
	if _, err := engine.Check(t.Context(), engine.Options{Dir: dir}); err != nil {
		t.Errorf("a server that never ran shut out the built-in engine: %v", err)
	}
}
