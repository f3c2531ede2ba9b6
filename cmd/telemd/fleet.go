package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

type fleetCmd struct {
	serverFlags
	jsonFlag
	limitFlag
	By string `default:"gpu" placeholder:"KEY" help:"Cut by gpu (the default), cpu, driver, os, device, machine, build, scenario, config, label.NAME or setting.NAME."`
	runFilterFlags
}

func (c *fleetCmd) Run(e *env, daemon *client.Client) (err error) {
	request := api.FleetRequest{RunFilter: c.filter(), By: c.By}
	if request.Limit, err = c.limit(c.JSON); err != nil {
		return err
	}
	fleet, err := client.Get[api.Fleet](e.ctx, daemon, "/fleet", request)
	if err != nil {
		return err
	}
	switch {
	case fleet.Runs > 0:
	case len(c.GPU)+len(c.CPU) > 0:
		e.warn("no finished run with play frames matches; a GPU or CPU needs its whole model, such as 'RTX 3060', as --by gpu or --by cpu lists them")
	default:
		e.warn("no finished run with play frames matches; `telemd runs` lists what is stored")
	}
	if fleet.GroupCount == 1 && fleet.Groups[0].Group == "" {
		e.warn("none of these runs gives its %s; they differ in: %s", fleet.By, cmp.Or(strings.Join(fleet.Keys, ", "), "nothing"))
	}
	if c.Limit == nil && len(fleet.Groups) < fleet.GroupCount {
		defer e.warn("these are the slowest %d of %d groups; --limit 0 lists all", len(fleet.Groups), fleet.GroupCount)
	}
	if c.JSON && fleet.Apart != nil {
		e.warn("%s", fleet.Apart.Summary)
	}
	return c.print(e, fleet.Groups, func() error { return printFleet(e, fleet) })
}

func printFleet(e *env, fleet api.Fleet) error {
	if fleet.Runs == 0 {
		return nil
	}
	header := []string{plaintext.Line(fleet.By), "RUNS", "MACHINES", "BUDGET", "P50", "P95", "P99", "SLOW", "LIKELY", "HITCHES/MIN", "BOUND", "CAUSES", "DOUBT"}
	if slices.Contains([]string{model.TraitGPU, model.TraitCPU, model.TraitDriver, model.TraitOS, model.TraitDevice, model.TraitMachine}, fleet.By) {
		header[0] = strings.ToUpper(fleet.By)
	}
	err := printList(e, "", header, fleet.Groups, func(g api.FleetGroup) []string {
		var machines, hitches string
		if g.Machines > 0 {
			machines = strconv.Itoa(g.Machines)
		}
		if g.HitchesPerMinute != nil {
			hitches = fmt.Sprintf("%.1f", *g.HitchesPerMinute)
		}
		return slices.Concat([]string{cmp.Or(g.Group, model.NoValue), strconv.Itoa(g.Runs), machines, fmt.Sprintf("%.2f", g.BudgetMS)}, figureCells(g.FrameMS)[1:4], []string{
			fmt.Sprintf("%d (%.0f%%)", g.SlowRuns, 100*float64(g.SlowRuns)/float64(g.Runs)), g.Likely(),
			hitches, g.Bound, strings.Join(g.CauseLabels(2), ", "), g.Doubt,
		})
	})
	e.printf("\n%s\n", fleet.Headline())
	if fleet.Apart != nil {
		e.printf("What sets them apart is %s.\n", plaintext.Line(fleet.Apart.Summary))
	}
	return err
}
