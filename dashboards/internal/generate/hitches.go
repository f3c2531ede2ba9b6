package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func hitches() *dashboard.DashboardBuilder {
	runs := []string{"game", "build", "device", "scenario", "run"}
	const toFlameGraph = "/d/telemd-hitches?${source:queryparam}&${game:queryparam}&${build:queryparam}&${device:queryparam}&${scenario:queryparam}" +
		"&${run:queryparam}&${__url_time_range}&var-culprit=${__data.fields.culprit:percentencode}"
	pixels := widths{
		"hitches": countWidth, "runs": countWidth, "total": countWidth, "worst": countWidth, "since": wordWidth, "category": nameWidth, "thread": wordWidth,
	}

	return gameBoard("telemd-hitches", "Hitches", "The scopes that cause hitches, by the time that they cost, and the inside of the worst frame.").
		Time("now-7d", "now").
		WithVariable(many("build", "Build", "game")).
		WithVariable(many("device", "Device", "game")).
		WithVariable(many("scenario", "Scenario", "game")).
		WithVariable(many("run", "Run", "game", "build", "device", "scenario")).
		WithVariable(many("culprit", "Culprit", runs...)).
		WithPanel(wrapped(sized(rows("Top culprits", "Self time above a normal frame's, over the hitches that each scope caused. "+
			"A culprit opens its worst frame in telemd, and its worst time draws that frame below.",
			query{Kind: "culprits", Filter: filter(runs...)}, "game", "run", "frame", "last_seen"), pixels), "culprit", "path", "subject").
			NoValue("No hitch has a scope as its culprit").Height(10).
			OverrideByName("worst", links(link("Draw this frame below", toFlameGraph)))).
		WithPanel(panel(dashboard.NewPanelBuilder().Type("flamegraph"), "Worst frame",
			"The worst frame of the chosen culprit, or else of the costliest. Threads stand side by side, and calls by the same path are added up.",
			query{Kind: "flame", Filter: filter(append(runs, "culprit")...)}).Unit("ns").Span(24).Height(10).
			// Its table of symbols would take half the width, and be only as tall as the graph.
			Options(object{"showFlameGraphOnly": true})).
		WithPanel(findingTable("Hitches", "Each hitch finding, newest first, with or without scopes.", query{Filter: with(filter("game", "build", "device", "run"), "rule", "hitch")},
			"rule", "state"))
}
