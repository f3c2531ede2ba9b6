package main

import (
	"errors"
	"fmt"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/present/zonetable"
)

// zoneTableFlags are those of the commands that print a config by zone table.
type zoneTableFlags struct {
	jsonFlag
	Format string `enum:"table,csv,json,markdown,md" default:"table" placeholder:"FORMAT" help:"table, csv, json or markdown."`
	Out    string `placeholder:"DIR" help:"Also write summary.csv, summary.json, summary.md and manifest.json there."`
}

func (f zoneTableFlags) write(e *env, report zonetable.Report) error {
	for _, note := range report.Notes {
		e.warn("%s", note)
	}
	if len(report.Rows) == 0 {
		return errors.New("no finished run with play frames matches; `telemd runs` lists what is stored")
	}
	switch {
	case f.JSON:
		f.Format = zonetable.JSON
	case f.Format == "md":
		f.Format = zonetable.Markdown
	}
	if err := report.Write(e.stdout, f.Format); err != nil || f.Out == "" {
		return err
	}
	if err := report.Save(f.Out); err != nil {
		return fmt.Errorf("cannot write the report (%w); choose another folder with --out", err)
	}
	e.warn("wrote the table and its manifest to %s", f.Out)
	return nil
}

type reportCmd struct {
	serverFlags
	zoneTableFlags
	runFilterFlags
	IDs []string `arg:"" optional:"" name:"run" help:"The runs to cover. With none, and no build, match or time, those of the newest run's build."`
}

func (c *reportCmd) Run(e *env, daemon *client.Client) error {
	filter := c.filter()
	filter.ID = append(filter.ID, c.IDs...)
	table, err := client.Get[api.ZoneTable](e.ctx, daemon, "/report", filter)
	if err != nil {
		return err
	}
	return c.write(e, zonetable.Report{ZoneTable: table})
}
