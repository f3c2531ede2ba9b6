// Package engine runs a real ClickHouse as a supervised child process.
//
// The child is an official server or, by default, this same executable with
// chDB's library. Importing the package is all that takes, so a test binary can
// start an engine as telemd does.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/telemd/telemd/internal/lib/npmpkg"
	"github.com/telemd/telemd/internal/lib/wait"
)

// Database is the database that the engine creates and its DSNs name. The
// reader may also read any other whose name starts with it.
const Database = "telemd"

const otherServers = "pass --clickhouse-binary PATH to run an official ClickHouse, or --clickhouse DSN to use a server of your own"

const (
	firstRestartDelay = 100 * time.Millisecond
	maxRestartDelay   = 5 * time.Second
)

// Options says where and how the engine runs.
type Options struct {
	// Dir holds the data and the generated configuration. The logins are in a file beside it.
	Dir string
	// Binary is an official clickhouse program to run instead of the built-in engine.
	Binary string
	// Port is the native protocol's loopback port. Zero picks one, and keeps it while it stays free.
	Port int
	// MaxMemory caps the engine, in bytes. Zero is half of the machine's memory.
	MaxMemory int64
	// Fsync puts every insert on the disk before it returns.
	Fsync bool
	Log   *slog.Logger
	// Progress shows the first start's download.
	Progress io.Writer
}

// Engine is a running ClickHouse, which is started again whenever it dies.
type Engine struct {
	opts Options
	// program is the path of the library, or of the official server.
	program string
	access  access
	lock    *flock.Flock

	pid      atomic.Int64
	restarts atomic.Int64
	cancel   context.CancelFunc
	stopped  chan struct{}
	stopErr  error
}

// Start returns once the engine answers queries. The context bounds only the
// start: the engine runs until Stop, or until this process ends.
func Start(ctx context.Context, opts Options) (_ *Engine, err error) {
	version, err := Check(ctx, opts)
	if err != nil {
		return nil, err
	}
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	if opts.Dir, err = filepath.Abs(opts.Dir); err != nil {
		return nil, err
	}
	e := &Engine{opts: opts, stopped: make(chan struct{})}
	if e.lock, err = lockDir(opts.Dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = e.lock.Close()
		}
	}()

	if err := checkOwner(opts.Dir); err != nil {
		return nil, err
	}
	if err := e.findProgram(ctx); err != nil {
		return nil, err
	}
	if e.access, err = prepareAccess(opts.Dir, opts.Port); err != nil {
		return nil, err
	}
	if err := e.writeConfig(); err != nil {
		return nil, fmt.Errorf("configure ClickHouse: %w", err)
	}
	child, err := e.launch(ctx)
	if err != nil {
		return nil, err
	}
	if version != builtInVersion() {
		if err := saveVersion(opts.Dir, version); err != nil {
			child.kill()
			return nil, err
		}
	}
	e.pid.Store(int64(child.pid()))
	ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go e.supervise(ctx, child)
	return e, nil
}

func (e *Engine) findProgram(ctx context.Context) (err error) {
	if e.opts.Binary != "" {
		e.program, err = findBinary(e.opts.Binary)
		return err
	}
	pkg := npmpkg.ChDB()
	dir, err := pkg.Dir(ctx, e.opts.Progress)
	if err != nil {
		return fmt.Errorf("%w; or %s", err, otherServers)
	}
	if err := CheckLandlock(e.opts.Dir); err != nil {
		e.opts.Log.Warn("Landlock does not confine ClickHouse", "reason", err)
	}
	e.program, err = filepath.Abs(filepath.Join(dir, pkg.Marker))
	return err
}

// Running reports whether some process runs an engine in the folder.
func Running(dir string) bool {
	lock, err := lockDir(dir)
	if err == nil {
		_ = lock.Close()
	}
	return errors.Is(err, ErrInUse)
}

// ErrInUse means that another process runs an engine in the folder.
var ErrInUse = errors.New("in use by another telemd")

func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w; choose another with --data", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w; choose another with --data", err)
	}
	if !held {
		return nil, fmt.Errorf("data folder %s is %w; stop it, or choose another folder with --data", dir, ErrInUse)
	}
	return lock, nil
}

func (e *Engine) supervise(ctx context.Context, child *process) {
	defer close(e.stopped)
	defer e.lock.Close()
	defer e.pid.Store(0)
	for child != nil {
		select {
		case <-ctx.Done():
			e.stopErr = e.shutDown(context.WithoutCancel(ctx), child)
			return
		case <-child.exited:
			e.pid.Store(0)
			e.opts.Log.Error("ClickHouse stopped; starting it again", "cause", child.cause())
			child = e.relaunch(ctx)
		}
	}
}

// relaunch tries until the engine is up, or returns nil when told to stop.
func (e *Engine) relaunch(ctx context.Context) *process {
	for delay := firstRestartDelay; wait.For(ctx, delay) == nil; delay = min(2*delay, maxRestartDelay) {
		child, err := e.launch(ctx)
		if err == nil {
			e.restarts.Add(1)
			e.pid.Store(int64(child.pid()))
			e.opts.Log.Info("ClickHouse is back", "pid", child.pid())
			return child
		}
		if ctx.Err() == nil {
			e.opts.Log.Error("ClickHouse did not start; trying again", "error", err)
		}
	}
	return nil
}

// DSN is the daemon's own login. It holds a password, so keep it out of logs.
func (e *Engine) DSN() string { return e.access.dsn() }

// ReaderDSN is a login that can only read telemd's data, within limits on time, memory and rows.
func (e *Engine) ReaderDSN() string { return e.access.readerDSN() }

// Folder is where in a daemon's data folder its engine lives.
func Folder(dataDir string) string { return filepath.Join(dataDir, "clickhouse") }

// BackupFolder is the one place that BACKUP and RESTORE may name, for the engine in dir.
func BackupFolder(dir string) string { return filepath.Join(dir, "backups") }

// PID is the child's process id, or 0 while it is down.
func (e *Engine) PID() int { return int(e.pid.Load()) }

// Restarts counts the times that the child was brought back.
func (e *Engine) Restarts() int { return int(e.restarts.Load()) }

// Stop ends the child and waits for it. It may be called again.
func (e *Engine) Stop() error {
	e.cancel()
	<-e.stopped
	return e.stopErr
}
