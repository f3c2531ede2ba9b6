//go:build linux && amd64

package engine_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store/engine"
)

// parentEnv turns the test binary into a daemon that runs an engine in the given folder. Its
// arguments are the engine's Binary, and one of limitations or nothing.
const parentEnv = "TELEMD_TEST_ENGINE_PARENT"

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentEnv); dir != "" {
		runParent(dir, os.Args[1], os.Args[2])
		return
	}
	testenv.Main(m)
}

// runParent prints its log or its error, and then the child's process id.
func runParent(dir, binary, limitation string) {
	if limit := limitations[limitation]; limit != nil {
		if err := limit(); err != nil {
			fmt.Println("cannot limit this system:", err)
			return
		}
	}
	e, err := engine.Start(context.Background(), engine.Options{Dir: dir, Binary: binary, Log: slog.New(slog.NewTextHandler(os.Stdout, nil))})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(e.PID())
	_, _ = os.Stdin.Read(make([]byte, 1))
}

// startParent returns once the parent has started its child, or has given up.
func startParent(t *testing.T, dir, binary, limitation string) (parent *exec.Cmd, child int, output string) {
	t.Helper()
	testenv.NeedEngine(t)
	parent = exec.CommandContext(t.Context(), os.Args[0], binary, limitation)
	parent.Env, parent.Stderr = append(os.Environ(), parentEnv+"="+dir), os.Stderr
	_, _ = parent.StdinPipe()
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = parent.Wait() })
	for lines := bufio.NewScanner(stdout); child == 0 && lines.Scan(); {
		output += lines.Text() + "\n"
		child, _ = strconv.Atoi(lines.Text())
	}
	if strings.HasPrefix(output, "cannot limit") {
		t.Skip(output)
	}
	return parent, child, output
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, conn clickhouse.Conn, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func wantValue(t *testing.T, dsn, query, want string) {
	t.Helper()
	var got string
	if err := testenv.Connect(t, dsn).QueryRow(t.Context(), "SELECT toString(assumeNotNull(("+query+")))").Scan(&got); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	if got != want {
		t.Errorf("%s = %s, want %s", query, got, want)
	}
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return false
	}
	// The first thread turns zombie before the others have let go of their files.
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	return !strings.Contains(string(stat), ") Z ") || len(threads) > 1
}

func TestDataOutlivesKillAndStop(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "R&D <perf> 'data'")
	e := testenv.StartEngine(t, engine.Options{Dir: dir})
	dsn, first := e.DSN(), e.PID()
	run(t, testenv.Connect(t, dsn),
		"CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n",
		"INSERT INTO t SELECT number FROM numbers(1000)")

	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "a new child", func() bool { return e.PID() != 0 && e.PID() != first })
	wantValue(t, dsn, "SELECT count() FROM t", "1000")
	if e.Restarts() != 1 {
		t.Errorf("restarts = %d, want 1", e.Restarts())
	}

	_, err := engine.Start(t.Context(), engine.Options{Dir: dir})
	if !errors.Is(err, engine.ErrInUse) {
		t.Errorf("second engine: %v, want ErrInUse", err)
	}

	second := e.PID()
	if err := e.Stop(); err != nil || alive(second) {
		t.Fatalf("after Stop: error %v, alive %t", err, alive(second))
	}
	e = testenv.StartEngine(t, engine.Options{Dir: dir, Fsync: true, MaxMemory: 1 << 30})
	wantValue(t, dsn, "SELECT count() FROM t", "1000")
	wantValue(t, dsn, "SELECT value FROM system.merge_tree_settings WHERE name = 'fsync_after_insert'", "1")
	wantValue(t, dsn, "SELECT value FROM system.server_settings WHERE name = 'max_server_memory_usage'", "1073741824")
	if saved, reader, err := engine.Logins(dir); err != nil || saved != dsn || reader != e.ReaderDSN() {
		t.Errorf("saved logins differ from the running engine's (error %v)", err)
	}
}

func TestChildEndsWithItsParent(t *testing.T) {
	for _, binary := range []string{"", testenv.ClickHouseBinary(t, "99.1.2.3")} {
		dir := t.TempDir()
		parent, child, output := startParent(t, dir, binary, "")
		if !alive(child) {
			t.Fatalf("no child: %q", output)
		}
		_ = parent.Process.Kill()
		_ = parent.Wait()

		// At once, as a service manager would.
		e := testenv.StartEngine(t, engine.Options{Dir: dir, Binary: binary})
		wantValue(t, e.DSN(), "SELECT currentDatabase()", engine.Database)
		testenv.Eventually(t, "the orphan to end", func() bool { return !alive(child) })
	}
}

func TestStartExplainsItself(t *testing.T) {
	testenv.NeedEngine(t)
	fails := func(opts engine.Options, file, content, want string) {
		t.Helper()
		opts.Dir = t.TempDir()
		if file != "" {
			writeFile(t, filepath.Join(opts.Dir, file), content)
		}
		_, err := engine.Start(t.Context(), opts)
		testenv.WantError(t, err, want)
	}
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	fails(engine.Options{Port: busy.Addr().(*net.TCPAddr).Port}, "", "", "address already in use")
	fails(engine.Options{}, "access.json", "{", "delete it to get new passwords")
	fails(engine.Options{}, "config.d/mine.xml", "<clickhouse>", "mine.xml")
}
