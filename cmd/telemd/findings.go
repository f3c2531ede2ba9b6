package main

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

type findingsCmd struct {
	serverFlags
	jsonFlag
	limitFlag
	Runs     []string `group:"Selection" sep:"none" name:"run" placeholder:"ID" help:"Only this run's."`
	Game     []string `group:"Selection" sep:"none" help:"Only this game's."`
	Build    []string `group:"Selection" sep:"none" help:"Only this build's."`
	Device   []string `group:"Selection" sep:"none" help:"Only this device's."`
	Zone     []string `group:"Selection" sep:"none" help:"Only this zone's."`
	Problem  []string `group:"Selection" placeholder:"ID" help:"Only this problem's."`
	Rule     []string `group:"Selection" help:"Only this rule's."`
	Severity []string `group:"Selection" enum:"info,warning,critical" help:"Only info, warning or critical ones."`
	State    []string `group:"Selection" enum:"open,closed,withdrawn" help:"Only open, closed or withdrawn ones. Withdrawn ones are otherwise left out."`
	traitFlags
}

func (c *findingsCmd) Run(e *env, daemon *client.Client) (err error) {
	filter := model.FindingFilter{
		Run: c.Runs, Game: c.Game, Build: c.Build, Device: c.Device, Zone: c.Zone, Problem: c.Problem, Rule: c.Rule, Severity: c.Severity, State: c.State,
		Traits: c.traits(),
	}
	if filter.Limit, err = c.limit(c.JSON); err != nil {
		return err
	}
	findings, err := daemon.Findings(e.ctx, filter)
	if err != nil {
		return err
	}
	if len(findings) == 0 && len(c.Runs) == 1 {
		// A mistyped id must not pass for a clean run.
		if _, err := daemon.Run(e.ctx, c.Runs[0]); err != nil {
			return err
		}
	}
	defer c.noteCut(e, len(findings), filter.Limit)
	return c.print(e, findings, func() error {
		if len(findings) == 0 {
			e.printf("No findings.\n")
		}
		for i, f := range findings {
			if i > 0 {
				e.printf("\n")
			}
			printFinding(e, f.Finding)
		}
		return nil
	})
}

// printFinding is how every command shows a finding in a terminal.
func printFinding(e *env, f analysis.Finding) {
	e.printf("%s  %s  %s\n", strings.ToUpper(f.Severity), plaintext.Line(f.Rule), plaintext.Line(f.Title))
	place := []string{f.ID, f.State, "run " + f.Run}
	if f.Build != "" {
		place = append(place, "build "+f.Build)
	}
	if f.LastFrame > 0 {
		place = append(place, fmt.Sprintf("frames %d-%d", f.FirstFrame, f.LastFrame))
	}
	if f.CausedBy != "" {
		place = append(place, "a symptom of "+f.CausedBy)
	}
	for _, line := range []string{f.Detail, f.Advice, strings.Join(place, ", ")} {
		if line != "" {
			e.printf("    %s\n", plaintext.Line(line))
		}
	}
}
