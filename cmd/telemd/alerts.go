package main

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
)

type alertsCmd struct {
	List alertsListCmd `cmd:"" default:"withargs" help:"Show what is firing and unsent on each route."`
	Test alertsTestCmd `cmd:"" help:"Have the daemon send a made-up alert."`
}

type alertsListCmd struct {
	serverFlags
	jsonFlag
}

func (c *alertsListCmd) Run(e *env, daemon *client.Client) error {
	routes, err := client.Get[[]api.AlertRoute](e.ctx, daemon, "/alerts", nil)
	if err != nil {
		return err
	}
	return c.print(e, routes, func() error {
		var firing [][]string
		for _, route := range routes {
			for _, a := range route.Firing {
				firing = append(firing, []string{route.Name, a.Key, a.Severity, localTime(a.Started), a.Title})
			}
		}
		const none = "No alert routes. Add them under alerts in the daemon's --config file."
		return cmp.Or(
			printList(e, none, []string{"ROUTE", "TYPE", "FIRING", "UNSENT", "LOST", "LAST SENT", "ERROR"}, routes, routeRow),
			printSection(e, []string{"ROUTE", "ALERT", "SEVERITY", "SINCE", "TITLE"}, firing, slices.Clone),
		)
	})
}

func routeRow(r api.AlertRoute) []string {
	return []string{r.Name, r.Type, strconv.Itoa(len(r.Firing)), strconv.Itoa(r.Unsent), strconv.Itoa(r.Lost), localTime(r.LastSent), r.Error}
}

type alertsTestCmd struct {
	serverFlags
	jsonFlag
	Route  string `arg:"" optional:"" help:"The route's name; all of them if it is left out."`
	Digest bool   `help:"Send the last week's digest instead, down the routes that have one."`
}

func (c *alertsTestCmd) Run(e *env, daemon *client.Client) error {
	results, err := client.Post[[]api.AlertTest](e.ctx, daemon, "/alerts/test", api.AlertTestRequest{Route: c.Route, Digest: c.Digest})
	if err != nil {
		return err
	}
	err = c.print(e, results, func() error {
		return printList(e, "", []string{"ROUTE", "TYPE", "RESULT"}, results, func(r api.AlertTest) []string {
			return []string{r.Route, r.Type, cmp.Or(r.Error, "delivered")}
		})
	})
	if err == nil && slices.ContainsFunc(results, func(r api.AlertTest) bool { return r.Error != "" }) {
		return exitError
	}
	return err
}
