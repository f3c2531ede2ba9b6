// Package testenv gives tests real servers and programs to work with.
package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen. It is
// generous because only a failing test waits it out.
const Patience = 90 * time.Second

// shared is what the tests of one binary have in common.
var shared struct {
	dir string

	mu       sync.Mutex
	cleanups []func()
	ports    map[int]bool
}

// Main runs a package's tests, and then removes what they shared. A package
// that uses ClickHouse or Binary calls it from TestMain.
func Main(m *testing.M) {
	os.Exit(Run(m))
}

// Run is Main without the exit, for a TestMain that has more to do.
func Run(m *testing.M) int {
	dir, err := os.MkdirTemp("", "telemd-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	shared.dir = dir
	code := m.Run()
	for _, cleanup := range shared.cleanups {
		cleanup()
	}
	return code
}

func needMain(t testing.TB) {
	t.Helper()
	if shared.dir == "" {
		t.Fatal("this package needs: func TestMain(m *testing.M) { testenv.Main(m) }")
	}
}

// Need returns the program's path. Without it the test is skipped, or fails when CI is set.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not on PATH")
	}
	return path
}

// Missing skips the test for the given reason, or fails it when CI is set.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError fails the test unless err says what is wanted.
func WantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want one with %q", err, want)
	}
}

// Root is the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test does not run inside the repository")
	return ""
}

// Shared returns a path in the folder of outside data beside the repository,
// and skips the test if it is not there.
func Shared(t testing.TB, relative string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(relative))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("../shared/%s is not here", relative)
	}
	return path
}

// FreeAddr returns a loopback address that nothing listens on. Its port is
// below the ephemeral range, so no outgoing connection takes it meanwhile.
func FreeAddr(t testing.TB) string {
	t.Helper()
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.ports == nil {
		shared.ports = map[int]bool{}
	}
	for range 1000 {
		port := 10_000 + rand.IntN(10_000)
		if shared.ports[port] {
			continue
		}
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			_ = listener.Close()
			shared.ports[port] = true
			return listener.Addr().String()
		}
	}
	t.Fatal("no free port")
	return ""
}

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for: %s", Patience, what)
		}
		time.Sleep(pause)
	}
}

var binary struct {
	once sync.Once
	path string
	err  error
}

// Binary returns the path of telemd, built once for all the tests of this binary.
func Binary(t testing.TB) string {
	t.Helper()
	needMain(t)
	root := Root(t)
	binary.once.Do(func() {
		binary.path = filepath.Join(shared.dir, "telemd")
		if runtime.GOOS == "windows" {
			binary.path += ".exe"
		}
		// Leaving out the debug tables halves the link time.
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary.path, "./cmd/telemd")
		build.Dir = root
		if output, err := build.CombinedOutput(); err != nil {
			binary.err = fmt.Errorf("build telemd: %w\n%s", err, output)
		}
	})
	if binary.err != nil {
		t.Fatal(binary.err)
	}
	return binary.path
}
