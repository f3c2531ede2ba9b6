package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

// Options describe an experiment to its runner.
type Options struct {
	// Kind is the telemd command, such as ab. With the current folder, Game and
	// Identity it says which saved state is this experiment's.
	Kind     string
	Identity []string
	// StateDir holds every experiment's folder; by default it is in the user's cache.
	StateDir string
	// Fresh discards what was saved.
	Fresh bool
	// MaxRuns only decides whether an experiment that ran out of runs goes on. The caller keeps to it.
	MaxRuns int

	// Game may be empty, and then a capture keeps its own.
	Game string
	// Timeout bounds each run, if it is above 0.
	Timeout time.Duration
	// Server is the address that the command is given. Daemon is nil if none is to be called.
	Server string
	Daemon *client.Client
	// Capture says how to read what a command leaves in its capture folder.
	Capture capture.Options
	// Notify gets progress and warnings.
	Notify func(format string, args ...any)
}

// Job is one run to play.
type Job struct {
	Command Command
	// Run's build and config are passed to the command. All its fields label a capture.
	Run telemetry.Run
	// Zone, if set, is that of a capture's batches that name none.
	Zone string
	// Env holds further variables, as NAME=VALUE, such as the settings under test.
	Env []string
	// Prepare, if set, is called first, unless the run is saved. It returns the command as it is to run.
	Prepare func(context.Context, Command) (Command, error)
	// Check, if set, says what the command's run lacks. That is then a Failure, so a resumed experiment may try it again.
	Check func(Result) error
	// Play, if set, plays the run in place of a command, as the simulator does. It stores the run if there is a daemon.
	Play func(context.Context, telemetry.Run) (api.RunSummary, error)
}

// Result is a run that was played.
type Result struct {
	api.RunSummary
	// Stored means that the daemon has the run.
	Stored bool `json:"stored"`
	// Session counts from 1. Runs of different sessions may be hours apart, so never pair them.
	Session int `json:"session"`
	// Took is how long it took to prepare, play and collect.
	Took time.Duration `json:"took"`
	Log  string        `json:"log"`
}

// Runner plays an experiment's runs. It is not safe for concurrent use.
type Runner struct {
	opts    Options
	sending api.Sending
	dir     string
	lock    *flock.Flock
	state   state
	// saved holds the outcomes of earlier sessions, and played counts the jobs of this one, resumed or not.
	saved  []outcome
	played int
	// unprepared counts those of them that never came to a run.
	unprepared int
	// took adds up the time of the runs that gave a result.
	took    time.Duration
	results int
	// game is the one that the runs report.
	game     string
	isStored bool
	warned   map[string]bool
}

// Open starts an experiment, or resumes it. Its error wraps client.ErrUnreachable if the daemon does not answer.
func Open(ctx context.Context, opts Options) (*Runner, error) {
	r := &Runner{opts: opts, warned: map[string]bool{}}
	if opts.Daemon != nil {
		if err := r.connect(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.openState(time.Now()); err != nil {
		return nil, err
	}
	if len(r.saved) > 0 {
		opts.Notify("resuming after %s, begun %s; --fresh starts again", plaintext.Counted(len(r.saved), "run"), r.state.Started.Local().Format(time.DateTime))
	}
	return r, nil
}

// ID names the experiment, and stays the same when it is resumed.
func (r *Runner) ID() string { return r.state.ID }

// Started is when its first session began.
func (r *Runner) Started() time.Time { return r.state.Started }

// Daemon is nil if there is none.
func (r *Runner) Daemon() *client.Client { return r.opts.Daemon }

// Dir holds the experiment's logs and captures.
func (r *Runner) Dir() string { return r.dir }

// Scratch is a folder for the caller to create, which lasts until the experiment is finished.
func (r *Runner) Scratch() string { return filepath.Join(r.dir, "work") }

// Resuming reports whether saved runs are still to be handed back.
func (r *Runner) Resuming() bool { return r.played < len(r.saved) }

// Play plays a run, or returns it as it was saved if the experiment asked for
// the same runs, in the same order, before. So the caller's choices must follow
// from the results alone. If the command is at fault, the error is a *Failure.
func (r *Runner) Play(ctx context.Context, job Job) (Result, error) {
	key := digest.Of(job.Command.String(), job.Run.Build, job.Run.Config, job.Zone, fmt.Sprint(job.Run.Settings, job.Env))
	if r.Resuming() && r.saved[r.played].Job != key {
		r.opts.Notify("from run %d on, the saved runs are not those that are needed now, so they are dropped", r.played+1)
		if err := r.forgetFrom(r.played); err != nil {
			return Result{}, err
		}
	}
	if r.Resuming() {
		return r.count(r.saved[r.played])
	}
	made := outcome{Job: key}
	result, err := r.play(ctx, job)
	switch {
	case err == nil:
		made.Result = &result
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case !errors.As(err, &made.Failure):
		return Result{}, err
	}
	if err := writeJSON(filepath.Join(r.runDir(r.played), outcomeFile), made); err != nil {
		return Result{}, fmt.Errorf("cannot save the run: %w", err)
	}
	return r.count(made)
}

func (r *Runner) count(o outcome) (Result, error) {
	r.played++
	if o.Result == nil {
		if o.Failure.Kind == Unprepared {
			r.unprepared++
		}
		return Result{}, o.Failure
	}
	r.took, r.results, r.game = r.took+o.Result.Took, r.results+1, o.Result.Run.Game
	return *o.Result, nil
}

func (r *Runner) play(ctx context.Context, job Job) (result Result, err error) {
	dir := r.runDir(r.played)
	captures := filepath.Join(dir, "captures")
	// An interrupted run may have left half a capture.
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(captures, 0o700)); err != nil {
		return Result{}, err
	}
	// The time of preparing counts toward the estimate of what is left.
	began := time.Now()
	if job.Prepare != nil {
		if job.Command, err = job.Prepare(ctx, job.Command); err != nil {
			return Result{}, err
		}
	}
	run := job.Run
	// With the session in it, the id is never that of a run which was cut short.
	run.ID = fmt.Sprintf("%s-%d-%03d", r.state.ID, r.state.Sessions, r.played+1)
	run.Game, run.Kind = r.opts.Game, telemetry.KindBench
	log := filepath.Join(dir, "output.log")
	if job.Play != nil {
		played, err := job.Play(ctx, run)
		return Result{RunSummary: played, Stored: r.opts.Daemon != nil, Session: r.state.Sessions, Took: time.Since(began)}, err
	}
	err = execute(ctx, job.Command, append(r.variables(run, captures), job.Env...), log, r.opts.Timeout)
	if err == nil {
		result, err = r.collect(ctx, captureFolder{captures, run, job.Zone})
	}
	if err == nil && job.Check != nil {
		if lack := job.Check(result); lack != nil {
			err = &Failure{Kind: Silent, Problem: "did not report what is to be measured", Advice: lack.Error()}
		}
	}
	if failure := describe(err, job.Command, log); failure != nil && failure.Kind == TimedOut {
		failure.Advice = "if it needs longer, raise --timeout"
	}
	result.Session, result.Took, result.Log = r.state.Sessions, time.Since(began), log
	return result, err
}

// Prepare runs a command that reports nothing, such as a build, from within
// Job.Prepare. If it fails in any way, the error is a *Failure of the kind Unprepared.
func (r *Runner) Prepare(ctx context.Context, c Command, env []string, limit time.Duration) error {
	log := filepath.Join(r.runDir(r.played), "prepare.log")
	err := execute(ctx, c, env, log, limit)
	if failure := describe(err, c, log); failure != nil {
		failure.Kind = Unprepared
	}
	return err
}

// describe completes the Failure in err, if it holds one.
func describe(err error, c Command, log string) (failure *Failure) {
	if errors.As(err, &failure) {
		failure.Command, failure.Log, failure.Tail = c.String(), log, tailOf(log)
	}
	return failure
}

// Finish marks the experiment as over, so that the same command starts a new one.
// If it ran out of runs, the same command with a higher limit resumes it instead, with its scratch folder.
func (r *Runner) Finish(ranOut bool) error {
	r.state.Finished = true
	if ranOut {
		r.state.RanOutAt = r.opts.MaxRuns
	} else if err := os.RemoveAll(r.Scratch()); err != nil {
		r.opts.Notify("cannot remove the work trees: %v", err)
	}
	return writeJSON(filepath.Join(r.dir, stateFile), r.state)
}

// Close lets another telemd take the experiment up. Unless it is finished, that one resumes it.
func (r *Runner) Close() error { return r.lock.Unlock() }

// warnOnce is for what would be said after every run.
func (r *Runner) warnOnce(message string) {
	if !r.warned[message] {
		r.warned[message] = true
		r.opts.Notify("%s", message)
	}
}
