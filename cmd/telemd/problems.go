package main

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

type problemsCmd struct {
	serverFlags
	jsonFlag
	limitFlag
	ID       string   `arg:"" optional:"" help:"A problem's or a finding's id, to show that problem with its log."`
	Status   []string `group:"Selection" enum:"new,acknowledged,expected,fixed" help:"Only new, acknowledged, expected or fixed ones."`
	Owner    []string `group:"Selection" sep:"none" help:"Only this owner's."`
	Game     []string `group:"Selection" sep:"none" help:"Only this game's."`
	Build    []string `group:"Selection" sep:"none" help:"Only those that this build shows."`
	Runs     []string `group:"Selection" sep:"none" name:"run" placeholder:"ID" help:"Only those that this run shows."`
	Device   []string `group:"Selection" sep:"none" help:"Only this device's."`
	Zone     []string `group:"Selection" sep:"none" help:"Only this zone's."`
	Rule     []string `group:"Selection" help:"Only this rule's."`
	Severity []string `group:"Selection" enum:"info,warning,critical" help:"Only info, warning or critical ones."`
	traitFlags
	Grouped bool `help:"Nest zones and symptoms beneath their cause in JSON, as the table does."`
}

func (c *problemsCmd) Run(e *env, daemon *client.Client) (err error) {
	if c.ID != "" {
		return c.show(e, daemon)
	}
	filter := model.ProblemFilter{
		Status: c.Status, Owner: c.Owner, Game: c.Game, Build: c.Build, Run: c.Runs, Device: c.Device, Zone: c.Zone, Rule: c.Rule, Severity: c.Severity,
		Traits: c.traits(),
		// Scripts expect every problem at the top of the list.
		Grouped: c.Grouped || !c.JSON,
	}
	if filter.Limit, err = c.limit(c.JSON); err != nil {
		return err
	}
	problems, err := client.Get[[]model.Problem](e.ctx, daemon, "/problems", filter)
	if err != nil {
		return err
	}
	defer c.noteCut(e, len(problems), filter.Limit)
	return c.print(e, problems, func() error { return printProblems(e, problems) })
}

func (c *problemsCmd) show(e *env, daemon *client.Client) error {
	detail, err := client.Get[api.ProblemDetail](e.ctx, daemon, "/problems/"+url.PathEscape(c.ID), nil)
	if err != nil {
		return err
	}
	return c.print(e, detail, func() error {
		p, finding := detail.Problem, c.ID
		if finding == p.ID {
			finding = p.Finding
		}
		clients, err := client.Get[[]api.MatchClient](e.ctx, daemon, "/findings/"+url.PathEscape(finding)+"/clients", nil)
		if err != nil {
			return err
		}
		if err := printProblems(e, []model.Problem{p}); err != nil {
			return err
		}
		e.printf("\n%s\n%s/findings/%s\n", plaintext.Line(p.Title), daemon.URL(), plaintext.Line(finding))
		if p.CausedBy != "" {
			e.printf("A symptom of %s.\n", plaintext.Line(p.CausedBy))
		} else if p.ZoneOf != "" {
			e.printf("Another zone of %s.\n", plaintext.Line(p.ZoneOf))
		}
		return cmp.Or(
			printSection(e, []string{"TIME", "BY", "CHANGE", "NOTE"}, detail.Log, logRow),
			printSection(e, silenceHeader(), detail.Silences, silenceRow),
			printSection(e, []string{"CLIENT", "MACHINE", "DEVICE", "ZONE", "SLOWEST FRAME", "FINDINGS"}, clients, clientRow),
		)
	})
}

func printProblems(e *env, problems []model.Problem) error {
	header := []string{"PROBLEM", "STATUS", "SEVERITY", "GAME", "RULE", "SUBJECT", "DEVICE", "ZONE", "RUNS", "BUILDS", "LAST SEEN", "OWNER"}
	var rows []model.Problem
	for _, p := range problems {
		rows = append(rows, p)
		for _, beneath := range p.Beneath() {
			beneath.ID = "  " + beneath.ID
			rows = append(rows, beneath)
		}
	}
	return printList(e, "No problems.", header, rows, func(p model.Problem) []string {
		status, builds := p.Status, p.FirstBuild
		if p.Reopened {
			status = "reopened"
		}
		if p.OwnStatus {
			status += " (its own)"
		}
		if !p.SilencedUntil.IsZero() {
			status += ", silenced"
		}
		if p.LastBuild != p.FirstBuild {
			builds += " to " + p.LastBuild
		}
		return []string{p.ID, status, p.Severity, p.Game, p.Rule, p.Subject, p.Device, p.Zone, strconv.Itoa(p.Runs), builds, localTime(p.LastSeen), p.Owner}
	})
}

func logRow(entry model.TriageEntry) []string {
	entry.Status = strings.Join(append([]string{entry.Status}, entry.Shifts...), " ")
	return []string{localTime(entry.Time), entry.By, entry.Change(), entry.Note}
}

func clientRow(c api.MatchClient) []string {
	var findings []string
	for _, f := range c.Findings {
		findings = append(findings, f.Rule+" "+f.ID)
	}
	slowest := fmt.Sprintf("%d (%.1f ms)", c.Frame, c.FrameMS)
	if c.Phase != telemetry.PhasePlay {
		slowest = "not in play (" + c.Phase + ")"
	}
	return []string{c.Run, c.Machine, c.Device, c.Zone, slowest, strings.Join(findings, ", ")}
}
