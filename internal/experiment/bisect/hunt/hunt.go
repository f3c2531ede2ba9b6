// Package hunt runs a bisect on the user's own command, and words its answer.
package hunt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/experiment/bisect"
	"github.com/telemd/telemd/internal/experiment/bisect/revisions"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/measure"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/telemetry"
)

// The placeholders in a command.
const revisionKey, treeKey = "revision", "tree"

// Options describe a bisect.
type Options struct {
	// Title is the range as the user wrote it.
	Title     string
	Revisions []bisect.Revision
	// Repository is nil for a list of candidates, whose commands run in the current folder.
	Repository *revisions.Repository
	// Prepare is a line for the shell, or empty.
	Prepare        string
	PrepareTimeout time.Duration
	Command        command.Command
	// Trees is how many revisions are kept prepared.
	Trees int

	Metric       command.Metric
	TolerancePct float64
	MaxRuns      int
	// Finding is the regression to attach the answer to, and Series labels the runs as its own are.
	Finding string
	Series  telemetry.Run
	Notify  func(format string, args ...any)
}

type hunt struct {
	opts Options
	*measure.Ledger
	trees *revisions.Trees
}

// Run plays the search, or the rest of it, and stores it as it goes.
func Run(ctx context.Context, runner *command.Runner, opts Options) (Result, error) {
	if err := opts.checkQuotes(runner.Scratch()); err != nil {
		return Result{}, err
	}
	h := &hunt{opts: opts}
	h.Ledger = measure.New(runner, opts.Metric, opts.MaxRuns, h.job)
	h.Series.Player = h.skipping(h.Series.Player)
	h.trees = &revisions.Trees{Dir: runner.Scratch(), Most: opts.Trees, Fill: h.fill}
	// Such a command builds in one place, which holds only the last revision.
	if opts.Repository == nil && !(command.Command{Shell: opts.Prepare}).Mentions(treeKey) {
		h.trees.Most = 1
	}
	state, err := bisect.Search(ctx, h.Series, bisect.Options{
		Revisions: opts.Revisions, Tolerance: paired.RiseOf(100, 100+opts.TolerancePct),
		Progress: func(state bisect.State) {
			if !runner.Resuming() {
				runner.Report(ctx, h.record(state, h.belief(state)), state.RunsLeft)
			}
		},
	})
	if err != nil {
		return Result{}, runner.Conclude(ctx, h.record(state, ""), false, err)
	}
	result := h.result(state)
	record := h.record(state, result.Headline)
	record.Verdict, record.Culprit, record.Notes = result.Verdict, result.Culprit, result.Notes
	record.Causes, record.UnexplainedMS, record.Bisect.Change = result.Causes, result.UnexplainedMS, result.Change
	return result, runner.Conclude(ctx, record, state.Ending == bisect.OutOfRuns, nil)
}

// checkQuotes refuses a placeholder that the shell would take apart, as `rm -r {tree}/out` would then remove something else.
func (o Options) checkQuotes(trees string) error {
	values := map[string][]string{treeKey: {trees}, revisionKey: lists.Map(o.Revisions, func(r bisect.Revision) string { return r.Name })}
	for _, key := range []string{treeKey, revisionKey} {
		at := slices.IndexFunc(values[key], func(value string) bool { return strings.ContainsAny(value, " &|;<>()'") })
		if at >= 0 && (command.Command{Shell: o.Prepare}).LeavesUnquoted(key) {
			return fmt.Errorf(`the shell would take {%[1]s} apart, since it holds %[2]q; write "{%[1]s}" in --prepare, with the quotes`, key, values[key][at])
		}
	}
	return nil
}

func (h *hunt) job(revision string) command.Job {
	job := command.Job{Command: h.opts.Command.With(map[string]string{revisionKey: revision}), Run: h.opts.Series, Env: environment(revision)}
	job.Run.Build = revision
	if h.opts.Repository != nil {
		job.Run.Commit = revision
	}
	job.Prepare = func(ctx context.Context, c command.Command) (command.Command, error) {
		dir, err := h.trees.Get(ctx, revision)
		return h.within(c, dir), err
	}
	return job
}

func environment(revision string) []string { return []string{"TELEMD_REVISION=" + revision} }

// within gives a command its tree.
func (h *hunt) within(c command.Command, dir string) command.Command {
	if c = c.With(map[string]string{treeKey: dir}); h.opts.Repository != nil {
		c.Dir = dir
	}
	return c
}

func (h *hunt) fill(ctx context.Context, dir, revision string) (err error) {
	if h.opts.Repository != nil {
		err = h.opts.Repository.CheckOut(ctx, dir, revision)
	} else {
		err = errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700))
	}
	if err != nil {
		return fmt.Errorf("cannot make a work tree for %s: %w; if the disk is full, give a lower --trees", h.short(revision), err)
	}
	if h.opts.Prepare == "" {
		return nil
	}
	h.opts.Notify("preparing %s", h.short(revision))
	prepare := command.Command{Shell: h.opts.Prepare}.With(map[string]string{revisionKey: revision})
	return h.Runner.Prepare(ctx, h.within(prepare, dir), append(environment(revision), "TELEMD_BUILD="+revision), h.opts.PrepareTimeout)
}

// skipping tells the search which failures are a revision's own.
func (h *hunt) skipping(player paired.Player) paired.Player {
	return func(ctx context.Context, revision, stage string) (paired.Played, error) {
		replayed := h.Runner.Resuming()
		played, err := player(ctx, revision, stage)
		var failure *command.Failure
		if !errors.As(err, &failure) {
			return played, err
		}
		if failure.Kind == command.CannotStart && h.opts.Repository != nil {
			failure.Advice = "it runs in a work tree, which holds only that revision's files, so give any other program by its full path"
		}
		unplayable := &bisect.Unplayable{
			Reason: "the command " + failure.Problem, Err: fmt.Errorf("at %s, %w", h.short(revision), failure),
			Unbuilt: failure.Kind == command.Unprepared, Chance: failure.Kind == command.Crashed || failure.Kind == command.Silent,
		}
		if unplayable.Unbuilt {
			unplayable.Reason = "--prepare " + failure.Problem
		}
		switch isEnd := revision == h.opts.Revisions[0].Name || revision == h.opts.Revisions[len(h.opts.Revisions)-1].Name; {
		case replayed:
		case isEnd:
			// If it stops the search, the error has the output.
			h.opts.Notify("at %s, %s; see %s", h.short(revision), unplayable.Reason, failure.Log)
		default:
			h.opts.Notify("at %s, %s%s", h.short(revision), unplayable.Reason, failure.Output())
		}
		return played, unplayable
	}
}

// short abbreviates a commit's hash.
func (h *hunt) short(revision string) string {
	if h.opts.Repository == nil {
		return revision
	}
	return revision[:10]
}
