package main

import (
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
)

type exportCmd struct {
	serverFlags
	ID     string        `arg:"" name:"run" help:"The run's id."`
	Format string        `enum:"trace,csv" default:"trace" placeholder:"FORMAT" help:"trace (JSON that Perfetto opens, with counters, events and scopes) or csv (a row for each frame)."`
	From   time.Duration `placeholder:"TIME" help:"Start this far into the run, such as 90s or 12m."`
	To     time.Duration `placeholder:"TIME" help:"Stop this far into the run."`
	Stat   []string      `placeholder:"NAME" help:"Keep only these stats, in which * stands for any text."`
}

func (c *exportCmd) Run(e *env, daemon *client.Client) error {
	return daemon.Export(e.ctx, c.ID, api.ExportRequest{
		Format: c.Format, Stat: c.Stat, FromMS: 1000 * c.From.Seconds(), ToMS: 1000 * c.To.Seconds(),
	}, e.stdout)
}
