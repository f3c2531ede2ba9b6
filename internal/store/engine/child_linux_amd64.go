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

	"github.com/ebitengine/purego"
)

// childName is the child's argv[0], which tells it what it is and labels it in ps.
const childName = "telemd-clickhouse"

const keepAlive = "SYSTEM START LISTEN TCP; SELECT count() FROM system.numbers WHERE sleep(0.2) SETTINGS max_block_size=1"

// The child is taken over here, before main or a test runner can start, and on
// the main thread, whose stack is as large as ClickHouse expects.
func init() {
	if len(os.Args) != 4 || os.Args[0] != childName {
		return
	}
	if err := runChild(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func childCommand(library, dir string, port int) *exec.Cmd {
	return &exec.Cmd{
		// Unlike a path, this still names the running version after an upgrade.
		Path: "/proc/self/exe",
		Args: []string{childName, library, dir, strconv.Itoa(port)},
		Dir:  dir,
		// The daemon's environment may hold secrets, and the engine needs none of it.
		Env: []string{"TZ=UTC", "HOME=" + dir, "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")},
		// Ctrl-C must not reach the engine: the daemon stores what it holds first.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
}

// checkOwner stops root from starting an engine on a service's data, which
// would leave files there that the service cannot change.
func checkOwner(file string) error {
	var stat syscall.Stat_t
	if os.Geteuid() == 0 && syscall.Stat(file, &stat) == nil && stat.Uid != 0 {
		return fmt.Errorf("the data in %s belongs to user %d; run this as that user, as with sudo -u '#%[2]d'", filepath.Dir(file), stat.Uid)
	}
	return nil
}

func runChild(library, dir, port string) error {
	if err := followParent(); err != nil {
		return err
	}
	_ = os.WriteFile("/proc/self/comm", []byte("telemd-engine"), 0) // Or top would call it "exe".
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err == nil {
		err = patchLibrary(handle)
	}
	if err != nil {
		return fmt.Errorf("load the engine: %w; delete %s to fetch it again, or pass --clickhouse DSN", err, filepath.Dir(library))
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
		"--config-file=" + filepath.Join(dir, "config.xml"),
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
