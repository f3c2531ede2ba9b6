package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/experiment/ab"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/present/report"
	"github.com/telemd/telemd/telemetry"
)

type abCmd struct {
	A         string     `required:"" placeholder:"COMMAND" help:"A shell command that plays the build to compare with, once."`
	B         string     `required:"" placeholder:"COMMAND" help:"A shell command that plays the build to judge, once."`
	ABuild    string     `name:"a-build" default:"a" placeholder:"NAME" help:"The build that A's runs are stored under."`
	BBuild    string     `name:"b-build" default:"b" placeholder:"NAME" help:"The build that B's runs are stored under."`
	Tolerance percentage `default:"5" placeholder:"PERCENT" help:"The rise that still passes. The default is 5%."`
	experimentFlags
	verdictFlags
}

func (c *abCmd) Run(e *env, parsed *kong.Context) error {
	opts, err := c.options()
	if err != nil {
		return err
	}
	// The reports are written last, perhaps hours from now.
	for _, path := range []string{c.Markdown, c.JUnit, c.HTML} {
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s; make its folder first: %w", path, err)
		}
	}
	if opts.MaxRuns > 0 && opts.MaxRuns < ab.FewestRuns {
		e.warn("a verdict takes at least %d runs, so this one will be inconclusive", ab.FewestRuns)
	}
	c.MaxRuns = opts.MaxRuns
	runner, err := c.open(e, parsed, "ab", opts.A.Command.Identity(), opts.B.Command.Identity(), c.ABuild, c.BBuild, fmt.Sprint(c.Tolerance))
	if err != nil {
		return err
	}
	defer runner.Close()
	result, err := ab.Run(e.ctx, runner, opts)
	if err != nil {
		return err
	}
	result.URL = runner.PageURL()
	return c.deliverAs(e, result, result.Verdict, report.Options{Differences: true, Page: result.URL})
}

func (c *abCmd) options() (ab.Options, error) {
	metric, err := c.metric()
	switch {
	case strings.TrimSpace(c.A) == "" || strings.TrimSpace(c.B) == "":
		err = errors.New("--a and --b must each be a command that plays the game once")
	case c.ABuild == "" || c.BBuild == "" || c.ABuild == c.BBuild:
		err = errors.New("--a-build and --b-build must be two different names")
	}
	return ab.Options{
		A: ab.Side{Command: command.Command{Shell: c.A}, Build: c.ABuild}, B: ab.Side{Command: command.Command{Shell: c.B}, Build: c.BBuild},
		Metric: metric, TolerancePct: float64(c.Tolerance), MaxRuns: cmp.Or(c.MaxRuns, ab.DefaultMaxRuns),
	}, cmp.Or(err, checkRun(telemetry.Run{Build: c.ABuild}), checkRun(telemetry.Run{Build: c.BBuild}))
}
