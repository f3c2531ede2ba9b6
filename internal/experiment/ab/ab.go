// Package ab plays two commands in balanced pairs until it knows whether the second is slower.
package ab

import (
	"context"
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/measure"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	// DefaultMaxRuns is the limit unless the user sets one.
	DefaultMaxRuns = 60
	// FewestRuns can give a verdict: a warm-up of each side, and the pairs.
	FewestRuns = 2 + 2*paired.FewestPairs
)

// The subjects of the runs.
const sideA, sideB = "a", "b"

// Side is a command, and the build that its runs are stored under.
type Side struct {
	Command command.Command
	Build   string
}

// Options describe a test of B against A.
type Options struct {
	A, B         Side
	Metric       command.Metric
	TolerancePct float64
	MaxRuns      int
}

// Result is a comparison's verdict, with what it took.
type Result struct {
	api.Verdict
	Pairs int `json:"pairs"`
	// Runs counts warm-ups too.
	Runs int `json:"runs"`
	// Change is null with too few pairs to bound it.
	Change     *model.Change `json:"change"`
	Experiment string        `json:"experiment"`
	// URL is that of its page, if it is stored.
	URL string `json:"url,omitempty"`
}

type trial struct {
	Options
	*measure.Ledger
	// changes holds the belief after each pair.
	changes []*model.Change
}

// Run plays the test, or the rest of it, and stores it as it goes.
func Run(ctx context.Context, runner *command.Runner, opts Options) (Result, error) {
	t := &trial{Options: opts}
	t.Ledger = measure.New(runner, opts.Metric, opts.MaxRuns, func(subject string) command.Job {
		side := map[string]Side{sideA: opts.A, sideB: opts.B}[subject]
		return command.Job{Command: side.Command, Run: telemetry.Run{Build: side.Build}}
	})
	test, err := t.Series.Compare(ctx, sideA, sideB, t.tolerance(), func(test paired.Test) {
		t.changes = append(t.changes, t.Change(test))
		runner.Report(ctx, t.record(test, t.belief(test)), 2*test.PairsLeft)
	})
	if err != nil {
		return Result{}, runner.Conclude(ctx, t.record(test, ""), false, err)
	}
	result := Result{Verdict: t.verdict(test), Pairs: len(test.Pairs), Runs: t.Played(), Change: t.Change(test), Experiment: runner.ID()}
	record := t.record(test, result.Headline)
	record.Verdict, record.Notes = result.Verdict.Verdict, result.Notes
	if shifts := slices.Concat(result.Regressions, result.Improvements); len(shifts) > 0 {
		record.Causes, record.UnexplainedMS = shifts[0].Causes, shifts[0].UnexplainedMS
	}
	return result, runner.Conclude(ctx, record, test.Outcome == paired.Undecided, nil)
}

func (t *trial) tolerance() float64 { return paired.RiseOf(100, 100+t.TolerancePct) }

func (t *trial) belief(test paired.Test) string {
	return fmt.Sprintf("%s %s after %s", t.Options.Metric.Label(), t.ChangeText(test), plaintext.Counted(len(test.Pairs), "pair"))
}

func (t *trial) record(test paired.Test, headline string) model.Experiment {
	record := t.Record(test.Gauge.Name)
	record.Title, record.Headline = t.B.Build+" against "+t.A.Build, headline
	record.Commands = []string{t.A.Command.String(), t.B.Command.String()}
	record.AB = &model.PairedTest{Pairs: []model.Pair{}, TolerancePct: t.TolerancePct}
	for i, pair := range test.Pairs {
		a, b := record.Runs[t.Series.Refs[pair.A]], record.Runs[t.Series.Refs[pair.B]]
		record.AB.Pairs = append(record.AB.Pairs, model.Pair{A: a, B: b, BFirst: paired.BFirst(i), Change: t.changes[i]})
	}
	return record
}
