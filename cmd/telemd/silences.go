package main

import (
	"net/url"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
)

type silencesCmd struct {
	List   silencesListCmd   `cmd:"" default:"withargs" help:"List silences, newest first."`
	Add    silencesAddCmd    `cmd:"" help:"Stop alerts for the problems that match, for a while."`
	Expire silencesExpireCmd `cmd:"" help:"End a silence now."`
}

type silencesListCmd struct {
	serverFlags
	jsonFlag
	Expired bool `help:"Also list those that have ended."`
}

func (c *silencesListCmd) Run(e *env, daemon *client.Client) error {
	silences, err := client.Get[[]model.Silence](e.ctx, daemon, "/silences", api.SilenceFilter{Expired: c.Expired})
	if err != nil {
		return err
	}
	return c.print(e, silences, func() error { return printSilences(e, silences...) })
}

type silencesAddCmd struct {
	serverFlags
	jsonFlag
	Problem string `arg:"" optional:"" help:"A problem's or a finding's id."`
	Game    string `help:"Match this game."`
	Rule    string `help:"Match this rule."`
	Device  string `help:"Match this device."`
	Zone    string `help:"Match this zone."`
	Only    bool   `help:"Leave out the other zones that are listed beneath the problem."`
	For     string `placeholder:"LENGTH" help:"How long, such as 90m, 12h, 3d or 2w."`
	Until   string `placeholder:"TIME" help:"When it ends, such as 2026-03-09, or 7d from now."`
	remarkFlags
}

func (c *silencesAddCmd) Run(e *env, daemon *client.Client) error {
	return postSilence(e, daemon, c.jsonFlag, "/silences", api.SilenceRequest{
		SilenceMatch: model.SilenceMatch{Problem: c.Problem, Game: c.Game, Rule: c.Rule, Device: c.Device, Zone: c.Zone},
		For:          c.For, Until: c.Until, Note: c.Note, Only: c.Only, By: c.By,
	})
}

type silencesExpireCmd struct {
	serverFlags
	jsonFlag
	ID string `arg:"" help:"The silence's id."`
}

func (c *silencesExpireCmd) Run(e *env, daemon *client.Client) error {
	return postSilence(e, daemon, c.jsonFlag, "/silences/"+url.PathEscape(c.ID)+"/expire", struct{}{})
}

func postSilence(e *env, daemon *client.Client, output jsonFlag, path string, body any) error {
	silence, err := client.Post[model.Silence](e.ctx, daemon, path, body)
	if err != nil {
		return err
	}
	return output.print(e, silence, func() error { return printSilences(e, silence) })
}

func printSilences(e *env, silences ...model.Silence) error {
	return printList(e, "No silences.", silenceHeader(), silences, silenceRow)
}

func silenceHeader() []string { return []string{"SILENCE", "MATCHES", "UNTIL", "BY", "NOTE"} }

func silenceRow(s model.Silence) []string {
	var matches []string
	for _, field := range [][2]string{{"problem", s.Problem}, {"game", s.Game}, {"rule", s.Rule}, {"device", s.Device}, {"zone", s.Zone}} {
		if field[1] != "" {
			matches = append(matches, field[0]+"="+field[1])
		}
	}
	if s.AllZones {
		matches = append(matches, "with its other zones")
	}
	return []string{s.ID, strings.Join(matches, ", "), localTime(s.Until), s.By, s.Note}
}
