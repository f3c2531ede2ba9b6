package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/bench"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/present/zonetable"
	"github.com/telemd/telemd/telemetry"
)

// playCommand plays the matrix through the user's own game.
func (c *benchCmd) playCommand(e *env, parsed *kong.Context, m bench.Matrix) error {
	const mostRepeats = 100
	switch {
	case c.Repeats < 1 || c.Repeats > mostRepeats:
		return fmt.Errorf("--repeats is %d; give 1 to %d", c.Repeats, mostRepeats)
	case c.ID != "" || c.Kind != "" && c.Kind != telemetry.KindBench:
		return errors.New("a command's runs each get an id of their own, and the kind bench; leave out --id and --kind")
	}
	game := command.Command{Args: c.Command}
	jobs, err := m.Jobs(game, c.run(), c.Repeats)
	if err != nil {
		return err
	}
	runner, err := c.openRunner(e, parsed, c.serverFlags, c.Local, command.Options{
		Kind: "bench", Game: c.Game, Identity: []string{game.Identity(), m.Identity(), c.Build},
	})
	if err != nil {
		return err
	}
	defer runner.Close()

	build := cmp.Or(c.Build, buildOfTheMoment("bench", runner.Started()))
	var runs []api.RunSummary
	failed := 0
	for i, job := range jobs {
		job.Run.Build = build
		result, err := runner.Play(e.ctx, job)
		name := strings.TrimSuffix(job.Run.Config+" in "+job.Zone, " in ")
		switch failure, isFailure := errors.AsType[*command.Failure](err); {
		case err == nil:
			runs = append(runs, result.RunSummary)
			runner.Progress(fmt.Sprintf("%s: frames take %s ms; %d of %d played", name, plaintext.Precise(result.Run.FrameMS.Mean), i+1, len(jobs)), len(jobs)-i-1)
		case !isFailure:
			if len(runs) > 0 {
				e.warn("the runs so far are saved; the same command resumes")
			}
			return err
		case failure.Kind == command.Skipped:
			e.warn("%s is skipped: it %s", name, failure.Problem)
		case len(runs) == 0:
			// Until one run has worked, the command is more likely at fault than a setting.
			return fmt.Errorf("with %s, %w", name, err)
		default:
			e.warn("with %s, %v", name, err)
			failed++
		}
	}
	if err := runner.Finish(false); err != nil {
		return err
	}
	if len(runs) == 0 {
		return errors.New("the command skipped every config")
	}
	if runner.Daemon() != nil {
		e.warn("stored as the build %s", build)
	}
	if err := c.write(e, zonetable.Report{ZoneTable: zonetable.Build(nil, runs)}); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("the table lacks %s that failed, of %d", plaintext.Counted(failed, "run"), len(jobs))
}
