package engine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The child's argv[0] tells it what it is, and labels it in ps. It starts as the
// first, and goes on as the second.
const (
	landlockName = "telemd-landlock"
	childName    = "telemd-clickhouse"
)

// selfExe, unlike a path, still names the running version after an upgrade.
const selfExe = "/proc/self/exe"

const keepAlive = "SYSTEM START LISTEN TCP; SELECT count() FROM system.numbers WHERE sleep(0.2) SETTINGS max_block_size=1"

// The child is taken over here, before main or a test runner can start, and on
// the main thread, whose stack is as large as ClickHouse expects.
func init() {
	if len(os.Args) != 4 {
		return
	}
	var err error
	switch library, dir, port := os.Args[1], os.Args[2], os.Args[3]; os.Args[0] {
	case landlockName:
		err = execConfined(library, dir, port)
	case childName:
		err = runChild(library, dir, port)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func builtInCommand(library, dir string, port int) *exec.Cmd {
	return &exec.Cmd{Path: selfExe, Args: []string{landlockName, library, dir, strconv.Itoa(port)}}
}

// execConfined starts this program over from one restricted thread, so that
// Landlock binds every thread: Go's as well as those that the engine makes.
func execConfined(library, dir, port string) error {
	if landlockSupported() == nil {
		if err := restrictThread(library, dir); err != nil {
			return fmt.Errorf("cannot confine the engine with Landlock: %w; %s", err, otherServers)
		}
	}
	err := syscall.Exec(selfExe, []string{childName, library, dir, port}, os.Environ())
	return fmt.Errorf("cannot start the engine under Landlock: %w; %s", err, otherServers)
}

func runChild(library, dir, port string) error {
	if err := followParent(); err != nil {
		return err
	}
	name := []byte("telemd-engine\x00") // Or top would call it "exe".
	_, _, _ = syscall.Syscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return fmt.Errorf("load the engine: %w; delete %s to fetch it again, or %s", err, filepath.Dir(library), otherServers)
	}
	if err := patchLibrary(handle); err != nil {
		fix := "let telemd change its own code in memory (systemd's MemoryDenyWriteExecute and SELinux's execmod forbid it)"
		if errors.Is(err, errNotPinned) {
			fix = "delete " + filepath.Dir(library) + " to fetch it again"
		}
		return fmt.Errorf("cannot patch the engine, without which SQL could read its files: %w; %s, or %s", err, fix, otherServers)
	}
	var (
		setSignalHandlers func(enabled int32)
		clickhouseLocal   func(argc int32, argv **byte) uintptr
		resultError       func(result uintptr) string
	)
	purego.RegisterLibFunc(&setSignalHandlers, handle, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&clickhouseLocal, handle, entrySymbol)
	purego.RegisterLibFunc(&resultError, handle, "chdb_result_error")

	args := []string{
		"clickhouse",
		"--config-file=" + filepath.Join(dir, configFile),
		"--path=" + filepath.Join(dir, "db"),
		"--listen_host=127.0.0.1",
		"--tcp_port=" + port,
		"--query=" + keepAlive,
	}
	argv, err := syscall.SlicePtrFromStrings(args)
	if err != nil {
		return err
	}
	setSignalHandlers(0)
	result := clickhouseLocal(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)
	// Errors in the configuration come back here; later ones go to standard error.
	if reason := resultError(result); reason != "" {
		return errors.New(reason)
	}
	return nil
}

// followParent ends this process when its standard input closes. It ends at
// once, as after a crash, so that a restarted daemon finds the folder free.
func followParent() error {
	// ClickHouse would read standard input as a table, so the pipe moves aside.
	fd, err := syscall.Dup(syscall.Stdin)
	if err != nil {
		return err
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(uintptr(fd), "parent"))
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}()
	return syscall.Dup2(int(null.Fd()), syscall.Stdin)
}
