package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/bench"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/tune"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

type tuneCmd struct {
	Command []string `arg:"" optional:"" help:"After --, the command that plays your game once, with {KEY} for each setting. With none, the simulator plays."`
	matrixFlags
	Keep      []string   `sep:"none" placeholder:"'STAT<=X'" help:"A limit that the game must keep, with <=, <, >= or >, on a mean or as in 'frame_ms:p99<=33.3'; may be repeated."`
	Tolerance percentage `default:"1" placeholder:"PERCENT" help:"A saving that is too small to be worth more runs. The default is 1%."`
	Scenario  string     `help:"The simulator's scenario, or a command's {scenario}."`
	Device    string     `help:"The simulator's device, or a command's {device}."`
	Build     string     `help:"The build that the runs are stored under. The default is named for the moment."`
	jsonFlag
	experimentFlags
}

// tuneJob gives the run of a candidate that has been played repeat times before.
type tuneJob func(runner *command.Runner, candidate, repeat int) command.Job

func (c *tuneCmd) Run(e *env, parsed *kong.Context) error {
	game := command.Command{Args: c.Command}
	m, err := c.over(bench.Matrix{Scenario: c.Scenario, Device: c.Device})
	if err != nil {
		return err
	}
	opts, err := c.search(m)
	if err != nil {
		return err
	}
	jobOf, err := c.jobs(m, game)
	if err != nil {
		return err
	}
	// The limit is filled in first, so that a search which ran out of the default goes on with a higher one.
	c.MaxRuns = opts.MaxRuns
	runner, err := c.open(e, parsed, model.ExperimentTune, game.Identity(), m.Identity(), fmt.Sprint(c.Keep, c.Tolerance), c.Build)
	if err != nil {
		return err
	}
	defer runner.Close()

	worked := false
	opts.Play = func(ctx context.Context, candidate, repeat int) (command.Result, error) {
		job := jobOf(runner, candidate, repeat)
		job.Run.Build = cmp.Or(c.Build, buildOfTheMoment(model.ExperimentTune, runner.Started()))
		replayed := runner.Resuming()
		result, err := runner.Play(ctx, job)
		switch failure, failed := errors.AsType[*command.Failure](err); {
		case !failed || replayed:
		case worked:
			e.warn("with %s, %v", opts.Candidates[candidate].Name, failure)
		default:
			// If nothing ever plays, the error has the output.
			e.warn("with %s, the command %s; see %s", opts.Candidates[candidate].Name, failure.Problem, failure.Log)
		}
		worked = worked || err == nil
		return result, err
	}
	opts.Progress = func(o tune.Outcome) { runner.Report(e.ctx, c.record(game, o), o.RunsLeft) }
	outcome, err := tune.Run(e.ctx, opts)
	if errors.As(err, new(tune.UnmeasuredError)) {
		return errors.Join(err, runner.Finish(false))
	}
	if err := runner.Conclude(e.ctx, c.record(game, outcome), outcome.RanOut, err); err != nil {
		return err
	}
	if opts.Simulated && runner.Daemon() != nil {
		// The runs were not waited for one by one.
		if err := runner.Daemon().Flush(e.ctx); err != nil {
			return err
		}
	}
	err = c.print(e, outcome.JSON(runner.ID(), runner.PageURL()), func() error {
		if err := outcome.WriteText(e.stdout); err != nil {
			return err
		}
		if url := runner.PageURL(); url != "" {
			e.printf("\nIts page: %s\n", plaintext.Line(url))
		}
		return nil
	})
	if err == nil && outcome.Best == nil {
		return exitInconclusive
	}
	return err
}

// search returns what to search for, but not how to play it.
func (c *tuneCmd) search(m bench.Matrix) (opts tune.Options, err error) {
	configs, err := m.Expand()
	switch {
	case err != nil:
		return opts, err
	case len(m.Vary) == 0:
		return opts, errors.New("there is nothing to tune; give the values to try, as in --vary enemy.sleep_distance=6000,7000,8000")
	case c.MaxRuns == 1:
		return opts, errors.New("one run cannot both find settings and confirm them; raise --max-runs")
	}
	opts = tune.Options{
		Keys: lists.Map(m.Vary, func(axis bench.Axis) string { return axis.Setting }), Tolerance: float64(c.Tolerance) / 100,
		MaxRuns: cmp.Or(c.MaxRuns, tune.DefaultMaxRuns(len(configs))), Simulated: len(c.Command) == 0,
	}
	for _, config := range configs {
		opts.Candidates = append(opts.Candidates, tune.Candidate{Name: config.Name, Settings: config.Varied(m.Vary)})
	}
	if opts.Metric, err = c.metric(); err != nil {
		return opts, err
	}
	for _, text := range c.Keep {
		limit, err := tune.ParseLimit(text, c.Zone)
		if err != nil {
			return opts, err
		}
		opts.Limits = append(opts.Limits, limit)
	}
	return opts, nil
}

// jobs checks every candidate before any is played.
func (c *tuneCmd) jobs(m bench.Matrix, game command.Command) (tuneJob, error) {
	if len(game.Args) == 0 || game.Mentions("zone") {
		m.Zones = lists.Optional(c.Zone)
	}
	if len(game.Args) > 0 {
		jobs, err := m.Jobs(game, telemetry.Run{}, 1)
		return func(_ *command.Runner, candidate, _ int) command.Job { return jobs[candidate] }, err
	}
	games, err := m.Games(telemetry.Run{Game: c.Game}, time.Now())
	return func(runner *command.Runner, candidate, repeat int) command.Job {
		return simulatedJob(runner, games[candidate], repeat)
	}, err
}

// simulatedJob plays each repeat on the next seed, so that no candidate wins on one seed's luck.
func simulatedJob(runner *command.Runner, game sim.Options, repeat int) command.Job {
	game.Seed += uint64(repeat)
	return command.Job{Run: game.Run, Play: func(ctx context.Context, run telemetry.Run) (api.RunSummary, error) {
		game.Run = run
		if daemon := runner.Daemon(); daemon != nil {
			if _, err := playGames(ctx, daemon, []sim.Options{game}); err != nil {
				return api.RunSummary{}, err
			}
		}
		// Playing it again takes far less time than waiting for the daemon's summary.
		return bench.Measure(ctx, game)
	}}
}

func (c *tuneCmd) record(game command.Command, o tune.Outcome) model.Experiment {
	record := o.Record()
	record.Game, record.Commands = c.Game, []string{cmp.Or(game.String(), strings.Join(strings.Fields("the simulator "+c.Scenario+" "+c.Device), " "))}
	return record
}
