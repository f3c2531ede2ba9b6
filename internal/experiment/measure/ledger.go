// Package measure joins the runner to the statistics of ab and bisect: it reads
// each run's metric, keeps the list of runs, and explains what a test found.
package measure

import (
	"context"
	"errors"
	"slices"

	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/experiment/speed"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const unitMS = "ms"

// Ledger is an experiment's runs so far.
type Ledger struct {
	Runner *command.Runner
	Metric command.Metric
	// Series plays through the ledger.
	Series *paired.Series

	job  func(build string) command.Job
	stat telemetry.StatInfo
	// runs and results hold every run, failures too, by its Ref.
	runs    []model.ExperimentRun
	results []command.Result
}

// New returns a ledger that plays a build by the job that it is given for it.
func New(runner *command.Runner, metric command.Metric, maxRuns int, job func(build string) command.Job) *Ledger {
	l := &Ledger{Runner: runner, Metric: metric, job: job}
	l.Series = &paired.Series{Player: l.play, MaxRuns: maxRuns}
	return l
}

func (l *Ledger) play(ctx context.Context, build, stage string) (paired.Played, error) {
	job := l.job(build)
	job.Check = func(result command.Result) error {
		_, _, err := l.Metric.Read(result.Summary)
		return err
	}
	result, err := l.Runner.Play(ctx, job)
	run := model.ExperimentRun{Subject: build, Stage: stage}
	if failure := (*command.Failure)(nil); errors.As(err, &failure) && failure.Kind != command.Unprepared {
		run.Problem = failure.Problem
		l.runs, l.results = append(l.runs, run), append(l.results, result)
	}
	if err != nil {
		return paired.Played{}, err
	}
	if run.Value, l.stat, err = l.Metric.Read(result.Summary); err != nil {
		return paired.Played{}, err
	}
	if result.Stored {
		run.ID = result.Run.ID
	}
	played := paired.Played{Session: result.Session, Ref: len(l.runs), HigherIsBetter: l.stat.Better == telemetry.BetterHigher}
	if zone, _ := result.Summary.Zone(l.Metric.Zone); l.stat.Unit == unitMS {
		played.Run = speed.Signs(zone, l.Metric.Stat)
	}
	played.Value = run.Value
	l.runs, l.results = append(l.runs, run), append(l.results, result)
	return played, nil
}

// Played counts every run, with warm-ups and failures.
func (l *Ledger) Played() int { return len(l.runs) }

// Run returns the series' run at an index.
func (l *Ledger) Run(index int) model.ExperimentRun { return l.runs[l.Series.Refs[index]] }

// Record returns an experiment with the metric and the runs filled in, adjusted by the gauge of this name, if any.
func (l *Ledger) Record(gauge string) model.Experiment {
	record := model.Experiment{Runs: slices.Clone(l.runs)}
	// A test's own gauge lacks the runs that were played since.
	for _, g := range speed.Gauges(l.Series.Runs)[1:] {
		if g.Name == gauge {
			for i, ref := range l.Series.Refs {
				record.Runs[ref].Adjusted = g.Adjust(i, record.Runs[ref].Value)
			}
		}
	}
	record.Metric, record.Unit, record.Zone, record.Played = l.Metric.String(), l.stat.Unit, l.Metric.Zone, len(l.runs)
	for ref, run := range record.Runs {
		if _, counts := slices.BinarySearch(l.Series.Refs, ref); !counts && run.Problem == "" {
			record.Runs[ref].Stage = model.StageWarmUp
		}
	}
	return record
}
