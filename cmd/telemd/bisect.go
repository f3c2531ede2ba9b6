package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/experiment/bisect"
	"github.com/telemd/telemd/internal/experiment/bisect/hunt"
	"github.com/telemd/telemd/internal/experiment/bisect/revisions"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/lib/lists"
)

const defaultBisectTolerance = 5

type bisectCmd struct {
	Command []string `arg:"" name:"command" help:"After --, a program and its arguments that play the game once. {revision} and {tree} are replaced."`

	Good        string `group:"Revisions" placeholder:"REV" help:"A revision from before the change."`
	Bad         string `group:"Revisions" placeholder:"REV" help:"A revision from after it."`
	Finding     string `group:"Revisions" placeholder:"ID" help:"Take the ends, game, metric and zone from this regression, and attach the answer to it."`
	Candidates  string `group:"Revisions" type:"existingfile" placeholder:"FILE" help:"Search the changelists or archived builds in this file, one to a line and oldest first, instead of Git."`
	FirstParent bool   `group:"Revisions" help:"Name a merge, instead of searching the branch that it merged."`

	Prepare        string        `group:"Building" placeholder:"COMMAND" help:"A shell command that builds a revision. If it fails, the revision is skipped."`
	PrepareTimeout time.Duration `group:"Building" default:"4h" placeholder:"DURATION" help:"Skip a revision that takes longer than this to prepare; 0 never does. The default is 4h."`
	Trees          int           `group:"Building" default:"16" placeholder:"N" help:"Keep this many revisions prepared, and then build over the one played longest ago. Give 1 if --prepare installs to a device. The default is 16."`

	Tolerance percentage `placeholder:"PERCENT" help:"The rise to rule out before saying that nothing changed. The default is 5%, or half of a smaller finding."`
	experimentFlags
	jsonFlag
}

func (c *bisectCmd) Run(e *env, parsed *kong.Context) error {
	opts, err := c.options(e)
	if err != nil {
		return err
	}
	identity := lists.Map(opts.Revisions, func(r bisect.Revision) string { return r.Name })
	c.MaxRuns = opts.MaxRuns
	runner, err := c.open(e, parsed, "bisect", append(identity, opts.Command.String(), c.Prepare, c.Finding, fmt.Sprint(opts.TolerancePct))...)
	if err != nil {
		return err
	}
	defer runner.Close()
	result, err := hunt.Run(e.ctx, runner, opts)
	if err != nil {
		return err
	}
	if page := runner.PageURL(); page != "" {
		result.Notes = append(result.Notes, "the runs are at "+page)
	}
	err = c.print(e, result, func() error {
		e.printf("%s", result.Text())
		return nil
	})
	if err == nil && result.Verdict == api.VerdictInconclusive {
		return exitInconclusive
	}
	return err
}

func (c *bisectCmd) options(e *env) (opts hunt.Options, err error) {
	switch {
	case c.Trees < 1:
		return opts, errors.New("--trees must be at least 1")
	case c.PrepareTimeout < 0:
		return opts, errors.New("--prepare-timeout is negative; give a time such as 1h, or 0 for no limit")
	case c.Finding == "" && c.Candidates == "" && (c.Good == "" || c.Bad == ""):
		return opts, errors.New("name the ends with --good and --bad, or give --finding or --candidates")
	}
	opts = hunt.Options{
		Prepare: c.Prepare, PrepareTimeout: c.PrepareTimeout, Command: command.Command{Args: c.Command}, Trees: c.Trees,
		TolerancePct: defaultBisectTolerance, MaxRuns: cmp.Or(c.MaxRuns, bisect.DefaultMaxRuns), Finding: c.Finding, Notify: e.warn,
	}
	good, bad := lists.Optional(c.Good), lists.Optional(c.Bad)
	if c.Finding != "" {
		shift, err := c.adoptFinding(e, &opts)
		if err != nil {
			return opts, err
		}
		good, bad = namesOf(c.Good, shift.LastGood), namesOf(c.Bad, shift.FirstBad)
	}
	opts.TolerancePct = cmp.Or(float64(c.Tolerance), opts.TolerancePct)
	if opts.Metric, err = c.metric(); err != nil {
		return opts, err
	}
	if err := c.listRevisions(e, &opts, good, bad); err != nil {
		return opts, err
	}
	opts.Title = cmp.Or(lists.First(good), opts.Revisions[0].Name) + ".." + cmp.Or(lists.First(bad), opts.Revisions[len(opts.Revisions)-1].Name)
	return opts, nil
}

func (c *bisectCmd) listRevisions(e *env, opts *hunt.Options, good, bad []string) (err error) {
	if c.Candidates != "" {
		candidates, err := revisions.ReadCandidates(c.Candidates)
		if err != nil {
			return err
		}
		if !opts.Command.Mentions("revision") && !strings.Contains(c.Prepare, "{revision}") {
			e.warn("no command holds {revision}, so one of them must read TELEMD_REVISION")
		}
		opts.Revisions, err = revisions.Among(candidates, good, bad)
		return err
	}
	if opts.Repository, err = revisions.OpenRepository(e.ctx, "."); err != nil {
		return err
	}
	var hashes [2]string
	for i, names := range [][]string{good, bad} {
		if hashes[i], err = opts.Repository.Resolve(e.ctx, names...); err != nil && c.Finding != "" {
			return fmt.Errorf("%w, or name the ends with --good and --bad", err)
		} else if err != nil {
			return err
		}
	}
	opts.Revisions, err = opts.Repository.Between(e.ctx, hashes[0], hashes[1], c.FirstParent)
	return err
}
