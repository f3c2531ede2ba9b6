package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/experiment/bench"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/zonetable"
	"github.com/telemd/telemd/sim"
)

type benchCmd struct {
	File    string   `arg:"" optional:"" help:"A YAML matrix. Flags beat it."`
	Command []string `arg:"" optional:"" help:"After --, the command that plays your game once. With none, the simulator plays."`
	matrixFlags
	Tour    bool     `help:"Stand in each zone for a warm-up and a capture, and show a column for each."`
	Zone    []string `placeholder:"NAME" help:"Tour only these zones. A command is played once for each, as {zone}."`
	Repeats int      `default:"1" placeholder:"N" help:"Play a command's matrix this many times, and show the medians."`
	Local   bool     `help:"Store nothing, and call no daemon."`
	serverFlags
	zoneTableFlags
	runFlags
	runnerFlags
}

func (c *benchCmd) Run(e *env, parsed *kong.Context) error {
	if err := c.splitArguments(parsed.Args); err != nil {
		return err
	}
	m, err := c.matrix()
	switch {
	case err != nil:
		return err
	case len(c.Command) > 0:
		return c.playCommand(e, parsed, m)
	case c.Repeats != 1:
		return errors.New("--repeats needs a command, as the simulator plays one seed the same every time; try another --seed")
	}
	run, now := c.run(), time.Now().UTC()
	run.Scenario, run.Device, run.Build = "", "", cmp.Or(run.Build, buildOfTheMoment("bench", now))
	games, err := m.Games(run, now)
	if err != nil {
		return err
	}
	var runs []api.RunSummary
	if !c.Local {
		runs, err = c.store(e, games)
		// Trying a policy needs no daemon, but one that was named must answer.
		c.Local = errors.Is(err, client.ErrUnreachable) && isDefault(parsed, "server", c.Server)
		if c.Local {
			e.warn("no daemon answers at %s, so the runs are not stored; --local says so outright", c.Server)
		} else if err != nil {
			return err
		}
	}
	if c.Local {
		for _, game := range games {
			run, err := bench.Measure(e.ctx, game)
			if err != nil {
				return err
			}
			runs = append(runs, run)
		}
	}
	return c.write(e, zonetable.Report{ZoneTable: zonetable.Build(nil, runs), WholeRuns: !games[0].Tour})
}

func isDefault(parsed *kong.Context, flag, value string) bool {
	return slices.ContainsFunc(parsed.Flags(), func(f *kong.Flag) bool { return f.Name == flag && f.Default == value })
}

func (c *benchCmd) store(e *env, games []sim.Options) ([]api.RunSummary, error) {
	daemon, err := c.ProvideClient()
	if err != nil {
		return nil, err
	}
	ids, err := playGames(e.ctx, daemon, games)
	if err != nil {
		return nil, err
	}
	if _, err := daemon.WaitFinal(e.ctx, ids...); err != nil {
		return nil, err
	}
	var runs []api.RunSummary
	// Ids travel in the URL, so ask for a few at a time.
	for some := range slices.Chunk(ids, 100) {
		summaries, err := client.Get[[]api.RunSummary](e.ctx, daemon, "/summaries", api.SummariesRequest{RunFilter: model.RunFilter{ID: some}})
		if err != nil {
			return nil, err
		}
		runs = append(runs, summaries...)
	}
	e.warn("stored as the build %s", games[0].Run.Build)
	return runs, nil
}

// splitArguments tells the file from the command, which the parser cannot, as both are optional.
func (c *benchCmd) splitArguments(args []string) error {
	words := append(lists.Optional(c.File), c.Command...)
	files := len(words)
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		files = max(files-len(args[dashes+1:]), 0)
	}
	// No matrix is a program, so `bench -- matrix.yaml` names the file.
	if len(words) == 1 && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(words[0]))) {
		files = 1
	}
	if files > 1 {
		return fmt.Errorf("bench takes one file, and got %.80q too; a command goes after --", words[1])
	}
	c.File, c.Command = lists.First(words[:files]), words[files:]
	return nil
}

func (c *benchCmd) matrix() (m bench.Matrix, err error) {
	if c.File != "" {
		if m, err = bench.Load(c.File); err != nil {
			return m, err
		}
	}
	m.Scenario, m.Device, m.Tour = cmp.Or(c.Scenario, m.Scenario), cmp.Or(c.Device, m.Device), c.Tour || m.Tour
	if len(c.Zone) > 0 {
		m.Zones = c.Zone
	}
	return c.over(m)
}
