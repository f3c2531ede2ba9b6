package doctor

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/telemd/telemd/internal/lib/npmpkg"
	"github.com/telemd/telemd/internal/store/engine"
)

const (
	lowDisk    = 10 << 30
	almostFull = 1 << 30
	gigabyte   = float64(1 << 30)
)

func (x *examination) config() {
	if err := x.Daemon.Check(); err != nil {
		x.note("flags", Fail, "%v", err)
	}
	switch {
	case x.ConfigErr != nil:
		x.note("config", Fail, "%v", x.ConfigErr)
	case x.ConfigFile == "":
		x.note("config", OK, "no file, so the defaults")
	default:
		x.note("config", OK, "%s is valid", x.ConfigFile)
	}
}

func (x *examination) engine(ctx context.Context) {
	if x.Daemon.ClickHouse != "" {
		return
	}
	opts := x.Daemon.Engine()
	switch version, err := engine.Check(ctx, opts); {
	case err != nil:
		x.note("engine", Fail, "%v", err)
	case opts.Binary != "":
		x.note("engine", OK, "%s is ClickHouse %s", opts.Binary, version)
	default:
		x.fetchable("engine", npmpkg.ChDB(), Fail)
		if err := engine.CheckLandlock(opts.Dir); err != nil {
			x.note("sandbox", Warn, "%v", err)
		} else {
			x.note("sandbox", OK, "Landlock keeps the engine from other files")
		}
	}
}

func (x *examination) fetchable(name string, pkg npmpkg.Package, without Result) {
	if dir, ok := pkg.Installed(); ok {
		x.note(name, OK, "%s", dir)
	} else if _, err := exec.LookPath("npm"); err == nil {
		x.note(name, OK, "npm will fetch %s (%.1f MB) when it is first needed", pkg.Title, float64(pkg.Bytes)/1e6)
	} else {
		x.note(name, without, "%s is not here, and npm is not on PATH to fetch it; install Node.js, or use the release archive, which carries it", pkg.Title)
	}
}

func (x *examination) dataFolder() {
	dir, err := filepath.Abs(x.Daemon.DataDir)
	if err != nil {
		x.note("data", Fail, "%v", err)
		return
	}
	existing, state := dir, ""
	for _, err := os.Stat(existing); errors.Is(err, os.ErrNotExist) && existing != filepath.Dir(existing); _, err = os.Stat(existing) {
		existing, state = filepath.Dir(existing), " (not made yet)"
	}
	probe, err := os.CreateTemp(existing, ".telemd-doctor")
	if err != nil {
		x.note("data", Fail, "cannot write in %s: %v; run as the daemon's user, or choose another folder with --data", existing, errors.Unwrap(err))
		return
	}
	_, _ = probe.Close(), os.Remove(probe.Name())

	const advice = "free some, or lower retention_days"
	switch free, known := freeBytes(existing); {
	case !known:
		x.note("data", OK, "%s%s", dir, state)
	case free < almostFull:
		x.note("data", Fail, "%s has only %.2f GB free; %s", dir, float64(free)/gigabyte, advice)
	case free < lowDisk:
		x.note("data", Warn, "%s has only %.1f GB free; %s", dir, float64(free)/gigabyte, advice)
	default:
		x.note("data", OK, "%s%s, %.0f GB free", dir, state, float64(free)/gigabyte)
	}
}

func (x *examination) ports() {
	x.port("--listen", x.Daemon.Listen)
	if x.Daemon.NATS == "" {
		x.port("--nats-listen", x.Daemon.NATSListen)
	}
}

func (x *examination) port(flag, address string) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		x.note("port", Fail, "%v; stop what uses it, or choose another with %s", err, flag)
		return
	}
	_ = listener.Close()
	x.note("port", OK, "%s is free", address)
}
