package main

import (
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
)

type seriesCmd struct {
	List   seriesListCmd   `cmd:"" default:"withargs" help:"List the nightly series."`
	Retire seriesRetireCmd `cmd:"" help:"Let builds lack a series or a zone, until it reports again."`
}

type seriesListCmd struct {
	serverFlags
	jsonFlag
	Game   []string `sep:"none" help:"Only this game's."`
	Branch []string `sep:"none" help:"Only this branch's."`
	Idle   bool     `help:"Also those of idle branches."`
	traitFlags
}

func (c *seriesListCmd) Run(e *env, daemon *client.Client) error {
	series, err := client.Get[[]api.SeriesStatus](e.ctx, daemon, "/series", api.SeriesFilter{Game: c.Game, Branch: c.Branch, Idle: c.Idle, Traits: c.traits()})
	if err != nil {
		return err
	}
	return printSeries(e, c.jsonFlag, series, c.noneOf("series"))
}

type seriesRetireCmd struct {
	serverFlags
	jsonFlag
	Series   string `arg:"" optional:"" help:"The id of one series."`
	Game     string `required:"" help:"The game."`
	Branch   string `help:"Every series of this branch."`
	Device   string `help:"Every series of this device."`
	Scenario string `help:"Every series of this scenario."`
	Config   string `help:"Every series of this config."`
	Zone     string `help:"Only this zone of them."`
	Undo     bool   `help:"Expect them again."`
}

func (c *seriesRetireCmd) Run(e *env, daemon *client.Client) error {
	series, err := client.Post[[]api.SeriesStatus](e.ctx, daemon, "/series/retire", api.Retirement{
		Game: c.Game, Series: c.Series, Branch: c.Branch, Device: c.Device, Scenario: c.Scenario, Config: c.Config, Zone: c.Zone, Undo: c.Undo,
	})
	if err != nil {
		return err
	}
	return printSeries(e, c.jsonFlag, series, traitFlags{}.noneOf("series"))
}

func printSeries(e *env, format jsonFlag, series []api.SeriesStatus, none string) error {
	return format.print(e, series, func() error {
		return printList(e, none, []string{"ID", "GAME", "BRANCH", "SERIES", "SOURCE", "LAST BUILD", "RETIRED"}, series, func(s api.SeriesStatus) []string {
			retired := strings.Join(s.RetiredZones, ", ")
			if s.Retired {
				retired = "yes"
			}
			return []string{s.ID, s.Game, s.Branch, s.Name, s.Source, s.LastBuild.Build, retired}
		})
	})
}
