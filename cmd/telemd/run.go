package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

type runCmd struct {
	Show    runShowCmd    `cmd:"" default:"withargs" help:"Show a run's figures by zone, its loads and its findings."`
	Relabel runRelabelCmd `cmd:"" help:"Change a run's fields, and analyse it again."`
	Pin     runMarkCmd    `cmd:"" help:"Keep a run's frames from expiring."`
	Unpin   runMarkCmd    `cmd:"" help:"Let a run's frames expire again."`
	Exclude runMarkCmd    `cmd:"" help:"Leave a run out of baselines."`
	Include runMarkCmd    `cmd:"" help:"Let a run into baselines again."`
	Delete  runDeleteCmd  `cmd:"" help:"Delete a run for good."`
}

// runsArg is the runs that a command acts on.
type runsArg struct {
	serverFlags
	jsonFlag
	IDs []string `arg:"" name:"run" help:"The ids of the runs."`
}

// edit changes each run, and prints them once they are final again.
func (a runsArg) edit(e *env, daemon *client.Client, edit api.RunEdit) error {
	before, err := daemon.Runs(e.ctx, model.RunFilter{ID: a.IDs, State: []string{model.RunLive}})
	if err != nil {
		return err
	}
	edited := make([]model.Run, len(a.IDs))
	for i, id := range a.IDs {
		if edited[i], err = daemon.EditRun(e.ctx, id, edit); err != nil {
			return err
		}
		if slices.ContainsFunc(before, func(playing model.Run) bool { return playing.ID == id }) {
			continue
		}
		final, err := daemon.WaitFinal(e.ctx, id)
		if err != nil {
			return err
		}
		edited[i] = final[0]
	}
	return printRuns(e, a.jsonFlag, edited)
}

type runRelabelCmd struct {
	runsArg
	runFlags
	Set map[string]string `group:"Run fields" mapsep:"none" placeholder:"KEY=VALUE" help:"A setting; may be repeated."`
}

func (c *runRelabelCmd) Run(e *env, daemon *client.Client) error {
	relabel := c.run()
	if relabel.ID != "" {
		return errors.New("a run's id cannot change; delete it, and send it again")
	}
	relabel.Settings = c.Set
	if reflect.ValueOf(relabel).IsZero() {
		return errors.New("say what to change, as in --build cl-4182")
	}
	return c.edit(e, daemon, api.RunEdit{Relabel: &relabel, Game: relabel.Game})
}

// runMarkCmd serves the four commands that set or clear a mark.
type runMarkCmd struct{ runsArg }

func (c *runMarkCmd) Run(e *env, daemon *client.Client, parsed *kong.Context) error {
	return c.edit(e, daemon, map[string]api.RunEdit{
		"pin": {Pinned: new(true)}, "unpin": {Pinned: new(false)}, "exclude": {Excluded: new(true)}, "include": {Excluded: new(false)},
	}[parsed.Selected().Name])
}

type runDeleteCmd struct{ runsArg }

func (c *runDeleteCmd) Run(e *env, daemon *client.Client) (err error) {
	deleted := make([]api.Deleted, len(c.IDs))
	for i, id := range c.IDs {
		if deleted[i], err = daemon.DeleteRun(e.ctx, id); err != nil {
			return err
		}
		if !c.JSON {
			e.printf("Deleted run %s.\n", id)
		}
	}
	return c.print(e, deleted, func() error { return nil })
}

type runShowCmd struct {
	serverFlags
	jsonFlag
	ID string `arg:"" name:"run" help:"The run's id."`
}

func (c *runShowCmd) Run(e *env, daemon *client.Client) error {
	detail, err := daemon.Run(e.ctx, c.ID)
	if err != nil {
		return err
	}
	return c.print(e, detail, func() error { return printRunDetail(e, daemon, detail) })
}

func printRunDetail(e *env, daemon *client.Client, detail api.RunDetail) error {
	if err := printRuns(e, jsonFlag{}, []model.Run{detail.Run}); err != nil {
		return err
	}
	for _, warning := range detail.Run.Warnings {
		e.warn("%s", warning)
	}
	var rows [][]string
	for _, zone := range detail.Summary.Zones {
		hitches := "-"
		if pacing := zone.Metrics.Pacing; pacing != nil {
			hitches = strconv.Itoa(pacing.Hitches)
		}
		rows = append(rows, slices.Concat(
			[]string{cmp.Or(zone.Zone, "(all play)"), fmt.Sprintf("%.1f", zone.Seconds)}, figureCells(zone.FrameMS),
			[]string{fmt.Sprintf("%.1f", zone.Metrics.AverageFPS), fmt.Sprintf("%.1f%%", 100*zone.Metrics.OverBudget), hitches},
		))
	}
	e.printf("\n")
	if err := plaintext.Table(e.stdout, []string{"ZONE", "SECONDS", "MEAN", "P50", "P95", "P99", "MAX", "FPS", "OVER BUDGET", "HITCHES"}, rows); err != nil {
		return err
	}
	for _, phase := range slices.Sorted(maps.Keys(detail.Summary.LeftOut)) {
		e.printf("Left out: %d frames of %s.\n", detail.Summary.LeftOut[phase], plaintext.Line(phase))
	}
	if err := printLoads(e, detail); err != nil {
		return err
	}
	findings, err := daemon.Findings(e.ctx, model.FindingFilter{Run: []string{detail.Run.ID}})
	for _, f := range slices.Backward(findings) {
		e.printf("\n")
		printFinding(e, f.Finding)
	}
	e.printf("\n%s/runs/%s\n", daemon.URL(), detail.Run.ID)
	return err
}
