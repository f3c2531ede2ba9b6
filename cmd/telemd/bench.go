package main

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/experiment/bench"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/zonetable"
	"github.com/telemd/telemd/sim"
)

type benchCmd struct {
	File    string            `arg:"" optional:"" help:"A YAML matrix. Flags beat it."`
	Vary    []string          `sep:"none" aliases:"matrix" placeholder:"KEY=A,B,C" help:"Values to try for a setting. Repeat it to try every combination."`
	Set     map[string]string `mapsep:"none" placeholder:"KEY=VALUE" help:"A setting for every config; may be repeated."`
	Seed    *uint64           `placeholder:"N" help:"The one seed of every config. The default is 1."`
	Warmup  *float64          `aliases:"settle" placeholder:"SECONDS" help:"Time played before the capture. The default is 15."`
	Capture *float64          `aliases:"seconds" placeholder:"SECONDS" help:"Time measured. The default is 30."`
	Tour    bool              `help:"Stand in each zone for a warm-up and a capture, and show a column for each."`
	Zone    []string          `placeholder:"NAME" help:"Tour only these zones."`
	Local   bool              `help:"Store nothing, and call no daemon."`
	serverFlags
	zoneTableFlags
	runFlags
}

func (c *benchCmd) Run(e *env, parsed *kong.Context) error {
	games, err := c.games()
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
	return c.write(e, zonetable.Report{ZoneTable: zonetable.Build(runs), WholeRuns: !games[0].Tour})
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

func (c *benchCmd) games() (games []sim.Options, err error) {
	var m bench.Matrix
	if c.File != "" {
		if m, err = bench.Load(c.File); err != nil {
			return nil, err
		}
	}
	m.Scenario, m.Device, m.Tour = cmp.Or(c.Scenario, m.Scenario), cmp.Or(c.Device, m.Device), c.Tour || m.Tour
	m.Seed, m.Warmup, m.Capture = cmp.Or(c.Seed, m.Seed), cmp.Or(c.Warmup, m.Warmup), cmp.Or(c.Capture, m.Capture)
	if len(c.Zone) > 0 {
		m.Zones = c.Zone
	}
	if m.Set == nil {
		m.Set = map[string]string{}
	}
	maps.Copy(m.Set, c.Set)
	for _, text := range c.Vary {
		axis, err := bench.ParseAxis(text)
		if err != nil {
			return nil, err
		}
		m.Vary = append(m.Vary, axis)
	}

	run, now := c.run(), time.Now().UTC()
	run.Scenario, run.Device = "", ""
	run.Build = cmp.Or(run.Build, "bench-"+now.Format("20060102-150405"))
	return m.Games(run, now)
}
