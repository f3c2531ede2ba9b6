//go:build linux && amd64

package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/engine"
)

// limitations make a parent and its children run as on a stricter or an older system.
var limitations = map[string]func() error{
	"no changed code": func() error { return unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) },
	"no Landlock": func() error {
		filter := []unix.SockFilter{
			{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
			{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		}
		runtime.LockOSThread()
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(program))); errno != 0 {
			return errno
		}
		return nil
	},
}

// The daemon's login has every grant, so neither grants nor the patch stop it here.
func TestLandlockHoldsByItself(t *testing.T) {
	testenv.NeedLandlock(t)
	data := t.TempDir()
	dir := engine.Folder(data)
	inside := writeFile(t, filepath.Join(dir, "inside.txt"), "inside")
	beside := writeFile(t, filepath.Join(data, "tokens.json"), "beside")
	elsewhere := writeFile(t, filepath.Join(t.TempDir(), "notes.txt"), "elsewhere")
	e := testenv.StartEngine(t, engine.Options{Dir: dir})
	conn := testenv.Connect(t, e.DSN())

	wantValue(t, e.DSN(), "SELECT file('"+inside+"')", "inside")
	parent := fmt.Sprintf("/proc/%d/", os.Getpid())
	for _, path := range []string{beside, elsewhere, dir + "-access.json", "../tokens.json", "/proc/self/root" + beside, parent + "environ", parent + "cmdline"} {
		testenv.WantError(t, conn.Exec(t.Context(), "SELECT file('"+path+"')"), "Permission denied")
		// These open it on a thread of the engine's pool.
		testenv.WantError(t, conn.Exec(t.Context(), "SELECT file(materialize('"+path+"')) FROM numbers_mt(2)"), "Permission denied")
	}
	testenv.WantError(t, conn.Exec(t.Context(), "SELECT * FROM file('"+elsewhere+"', LineAsString)"), "Permission denied")
	for _, path := range []string{elsewhere, filepath.Join(data, "new.txt")} {
		testenv.WantError(t, conn.Exec(t.Context(), "INSERT INTO FUNCTION file('"+path+"', CSV) SELECT 1"), "Permission denied")
	}

	// The flag is set along with the restriction, and inherited as it is.
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", e.PID()))
	for _, thread := range threads {
		if status, err := os.ReadFile(thread); err == nil && !strings.Contains(string(status), "NoNewPrivs:\t1") {
			t.Errorf("%s is not restricted", thread)
		}
	}
	if len(threads) < 10 {
		t.Errorf("only %d threads were checked", len(threads))
	}
}

func TestWithoutLandlockTheEngineRunsAndSaysSo(t *testing.T) {
	dir := t.TempDir()
	_, child, output := startParent(t, dir, "", "no Landlock")
	if child == 0 || !strings.Contains(output, "level=WARN") || !strings.Contains(output, "this system has no Landlock") {
		t.Fatalf("the parent said: %s", output)
	}
	dsn, reader, _ := engine.Logins(dir)
	query := "SELECT file('" + writeFile(t, filepath.Join(t.TempDir(), "notes.txt"), "elsewhere") + "')"
	wantValue(t, dsn, query, "elsewhere")
	testenv.WantError(t, testenv.Connect(t, reader).Exec(t.Context(), query), "Not enough privileges")
}

func TestAnEngineThatCannotBePatchedDoesNotStart(t *testing.T) {
	_, child, output := startParent(t, t.TempDir(), "", "no changed code")
	for _, want := range []string{"cannot patch", "MemoryDenyWriteExecute", "--clickhouse-binary PATH", "--clickhouse DSN"} {
		if child != 0 || !strings.Contains(output, want) {
			t.Errorf("child %d, and no %q in: %s", child, want, output)
		}
	}
}

func TestOwnSettingsAndLinksWorkUnderLandlock(t *testing.T) {
	testenv.NeedLandlock(t)
	dir, outside := engine.Folder(t.TempDir()), t.TempDir()
	file := func(name, content string) string {
		return writeFile(t, filepath.Join(outside, name), strings.ReplaceAll(content, "OUTSIDE", outside))
	}
	link := func(name, target string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, path)); err != nil {
			t.Fatal(err)
		}
	}
	link("db", filepath.Dir(file("big disk/keep", "")))
	link("config.d/own.xml", file("own.xml", `<clickhouse>
		<storage_configuration><disks><cold><path>OUTSIDE/cold/</path></cold></disks></storage_configuration>
		<tmp_path>OUTSIDE/spill/</tmp_path>
		<logger><log>OUTSIDE/logs/engine.log</log></logger>
		<user_defined_executable_functions_config>OUTSIDE/functions/*.xml</user_defined_executable_functions_config>
		<user_scripts_path>OUTSIDE/scripts/</user_scripts_path>
	</clickhouse>`))
	file("scripts/shout", "#!/bin/sh\nexec tr a-z A-Z\n")
	file("functions/shout.xml", `<functions><function>
		<type>executable</type><name>shout</name><command>shout</command><format>TSV</format>
		<argument><type>String</type></argument><return_type>String</return_type>
	</function></functions>`)
	unnamed := file("unnamed.txt", "secret")
	if err := engine.CheckLandlock(dir); err != nil {
		t.Error(err)
	}

	e := testenv.StartEngine(t, engine.Options{Dir: dir})
	conn := testenv.Connect(t, e.DSN())
	run(t, conn, "CREATE TABLE t ENGINE = MergeTree ORDER BY number SETTINGS disk = 'cold' AS SELECT number FROM numbers(300000)")
	wantValue(t, e.ReaderDSN(), "SELECT count() FROM (SELECT number FROM t GROUP BY number) SETTINGS max_bytes_before_external_group_by = 100000", "300000")
	wantValue(t, e.DSN(), "SELECT value > 0 FROM system.events WHERE event = 'ExternalAggregationWritePart'", "1")
	wantValue(t, e.ReaderDSN(), "SELECT shout('hitch')", "HITCH")
	wantValue(t, e.ReaderDSN(), "SELECT toDateTime(0, 'Asia/Kathmandu')", "1970-01-01 05:30:00")
	testenv.WantError(t, conn.Exec(t.Context(), "SELECT file('"+unnamed+"')"), "Permission denied")
}
