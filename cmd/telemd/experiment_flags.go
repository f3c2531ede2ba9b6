package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/telemetry"
)

// runnerFlags are those of every command that plays a user's command.
type runnerFlags struct {
	Timeout time.Duration `group:"Runs" default:"30m" placeholder:"DURATION" help:"End a run that takes longer than this; 0 never does. The default is 30m."`
	Fresh   bool          `group:"Runs" help:"Start again, instead of resuming."`
	State   string        `group:"Runs" env:"TELEMD_STATE" placeholder:"DIR" help:"Where to keep state, logs, captures and work trees. The default is in the user's cache folder."`

	Skip             warmup `group:"Captures" placeholder:"TIME" help:"Leave the start of each capture out of the figures, as in 15s."`
	Process          string `group:"Captures" placeholder:"NAME|PID" help:"The process to take from a capture that holds several."`
	PathPattern      string `group:"Captures" placeholder:"PATTERN" help:"Join a run's several captures as zones, as in '{zone}.csv'."`
	frameColumnFlags `embed:"" group:"Captures"`
}

// openRunner starts or resumes an experiment. opts has its kind, identity, game and most runs.
// Captures need no daemon, but one that was named must answer.
func (f runnerFlags) openRunner(e *env, parsed *kong.Context, server serverFlags, local bool, opts command.Options) (*command.Runner, error) {
	if err := checkRun(telemetry.Run{Game: opts.Game}); err != nil {
		return nil, err
	}
	if f.Timeout < 0 {
		return nil, errors.New("--timeout is negative; give a time such as 10m, or 0 for no limit")
	}
	daemon, err := server.ProvideClient()
	if err != nil {
		return nil, err
	}
	opts.Timeout, opts.Fresh, opts.StateDir, opts.Server, opts.Notify = f.Timeout, f.Fresh, f.State, daemon.URL(), e.warn
	opts.Capture = capture.Options{Skip: time.Duration(f.Skip), Process: f.Process, PathPattern: f.PathPattern, FrameColumn: f.FrameColumn, Unit: f.Unit}
	if !local {
		opts.Daemon = daemon
	}
	runner, err := command.Open(e.ctx, opts)
	if errors.Is(err, client.ErrUnreachable) && isDefault(parsed, "server", server.Server) {
		e.warn("no daemon answers at %s, so the command must leave captures, and nothing is stored; --local says so outright", server.Server)
		opts.Daemon = nil
		return command.Open(e.ctx, opts)
	}
	return runner, err
}

// experimentFlags are those that ab, bisect and tune share.
type experimentFlags struct {
	serverFlags
	Game    string `help:"The game that the runs are stored under."`
	Metric  string `placeholder:"STAT[:p95]" help:"What to measure: a stat's mean, or its min, p50, p95, p99 or max. The default is frame_ms."`
	Zone    string `help:"Measure in this zone alone."`
	MaxRuns int    `group:"Runs" placeholder:"N" help:"Play at most this many runs."`
	Local   bool   `group:"Runs" help:"Store nothing, and call no daemon."`
	runnerFlags
}

func (f experimentFlags) metric() (command.Metric, error) {
	if f.Metric == "" {
		return command.Metric{Stat: telemetry.FrameStat, Zone: f.Zone}, nil
	}
	return command.ParseMetric(f.Metric, f.Zone)
}

// open starts or resumes an experiment. Its identity is whatever, besides these flags, decides which runs it plays.
func (f experimentFlags) open(e *env, parsed *kong.Context, kind string, identity ...string) (*command.Runner, error) {
	if f.MaxRuns < 0 {
		return nil, errors.New("--max-runs is negative; give a number of runs")
	}
	return f.openRunner(e, parsed, f.serverFlags, f.Local, command.Options{
		Kind: kind, Identity: append(identity, f.Metric, f.Zone), Game: f.Game, MaxRuns: f.MaxRuns,
	})
}

// percentage is a share above 0, written as 5 or 5%.
type percentage float64

func (p *percentage) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(string(text), "%")), 64)
	if err != nil || !(value > 0 && value <= 1000) {
		return fmt.Errorf("%q is not a percentage above 0; write 5 or 2.5%%", text)
	}
	*p = percentage(value)
	return nil
}
