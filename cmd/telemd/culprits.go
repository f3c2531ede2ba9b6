package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

type culpritsCmd struct {
	serverFlags
	jsonFlag
	limitFlag
	Name string `arg:"" optional:"" help:"A scope's name, to show that culprit build by build."`
	runFilterFlags
	Zone []string `group:"Selection" sep:"none" help:"Only hitches in this zone."`
}

func (c *culpritsCmd) Run(e *env, daemon *client.Client) (err error) {
	request := api.CulpritsRequest{RunFilter: c.filter(), Zone: c.Zone, Name: lists.Optional(c.Name)}
	if request.Limit, err = c.limit(c.JSON); err != nil {
		return err
	}
	culprits, err := daemon.Culprits(e.ctx, request)
	if err != nil {
		return err
	}
	if len(culprits) == 0 && len(c.Runs) == 1 {
		// A mistyped id must not pass for a clean run.
		if _, err := daemon.Run(e.ctx, c.Runs[0]); err != nil {
			return err
		}
	}
	defer c.noteCut(e, len(culprits), request.Limit)
	return c.print(e, culprits, func() error {
		if len(culprits) == 0 && c.Name != "" {
			e.printf("No culprit named %q. Give the whole name, as telemd culprits lists it.\n", c.Name)
		} else if len(culprits) == 0 {
			e.printf("No culprits. A hitch has one when its frame has scopes; see docs/scopes.md.\n")
		}
		for i, culprit := range culprits {
			if i > 0 {
				e.printf("\n")
			}
			printCulprit(e, culprit)
			if c.Name == "" {
				continue
			}
			err := printSection(e, []string{"BUILD", "HITCHES", "RUNS", "ADDED MS"}, culprit.Builds, func(b api.CulpritBuild) []string {
				return []string{b.Build, strconv.Itoa(b.Hitches), strconv.Itoa(b.Runs), fmt.Sprintf("%.0f", b.TotalMS)}
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func printCulprit(e *env, c api.Culprit) {
	cost := fmt.Sprintf("It added %s ms in all, and %.0f ms at worst.", plaintext.Thousands(int64(c.TotalMS+0.5)), c.WorstMS)
	if c.LastBuild != c.FirstBuild {
		cost += " Last seen in " + c.LastBuild + "."
	}
	lines := []string{cost, "The worst is " + c.Place() + "."}
	if c.Cure != "" {
		lines = append(lines, strings.ToUpper(c.Category[:1])+c.Category[1:]+". "+c.Cure)
	}
	e.printf("%s\n", plaintext.Line(c.Summary))
	for _, line := range append(lines, fmt.Sprintf("game %s, run %s, frame %d, %s", c.Game, c.WorstRun, c.WorstFrame, c.WorstFinding)) {
		e.printf("    %s\n", plaintext.Line(line))
	}
}
