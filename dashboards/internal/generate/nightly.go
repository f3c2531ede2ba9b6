package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

const noBuilds = "No nightly builds in this time range"

// trend has a point for each build. The plugin names the parts of a noise band in brackets.
func trend(title, description, unit string, q query) *timeseries.PanelBuilder {
	q.Kind = "trend"
	builder := budgeted(title, description, unit, q).ShowPoints(common.VisibilityModeAlways).PointSize(5).NoValue(noBuilds)
	if !q.Band {
		return builder
	}
	return builder.
		OverrideByRegexp(`/ \((low|high|level)\)$/`, properties{
			{Id: "color", Value: map[string]any{"mode": "fixed", "fixedColor": "#8e8e8e"}},
			{Id: "custom.showPoints", Value: "never"},
			{Id: "custom.lineInterpolation", Value: "stepAfter"},
			{Id: "custom.hideFrom", Value: map[string]any{"legend": true, "tooltip": true, "viz": false}},
		}).
		OverrideByRegexp(`/ \((low|high)\)$/`, set("custom.lineWidth", 0)).
		OverrideByRegexp(`/ \(high\)$/`, set("custom.fillOpacity", 20))
}

func buildTable(description string) *table.PanelBuilder {
	builder := rows("Builds", description+" A build's name opens its verdict in telemd.", query{Kind: "builds", Filter: filter("game", "branch")}, "game")
	sized(builder, widths{
		"time": timeWidth, "branch": wordWidth, "build": wordWidth, "commit": wordWidth,
		"verdict": wordWidth, "deck": wordWidth, "runs": countWidth, "regressions": wordWidth,
	})
	return wrapped(worded(judged(builder), "verdict", "deck"), "headline").NoValue(noBuilds)
}

func verdictTable() *table.PanelBuilder {
	builder := rows("The newest build", "Why it does not pass the gate, largest reason first, and what it improved.",
		query{Kind: "verdict", Filter: filter("game", "branch")}, "game", "metric", "before", "after", "unit")
	sized(builder, widths{"build": wordWidth, "verdict": wordWidth, "first_bad": wordWidth})
	return wrapped(worded(builder, "verdict"), "title", "causes").NoValue(noBuilds)
}

func changeTable(f map[string][]string) *table.PanelBuilder {
	builder := rows("Change points", "Steps and drifts of the chosen metric.", query{Kind: "changes", Filter: f, Stats: []string{"$metric"}}, "game")
	return sized(worded(builder, "direction"), widths{"time": timeWidth, "series": runWidth, "metric": runWidth}).NoValue("No change points").Height(6)
}

func buildMarks() *dashboard.AnnotationQueryBuilder {
	return marks("Builds", "blue", query{Kind: "builds", Filter: filter("game", "branch")}).Enable(false)
}

func nightly() *dashboard.DashboardBuilder {
	series := filter("game", "branch", "device", "scenario", "config")
	zoned := filter("game", "branch", "device", "scenario", "config", "zone")
	of := func(metric string) query { return query{Filter: zoned, Stats: []string{metric}} }
	regressions := with(filter("game", "device"), "rule", "regression")

	return gameBoard("telemd-nightly", "Nightly trends", "Each build against its like-for-like history, with the gate's verdict.").
		Time("now-30d", "now").
		WithVariable(many("branch", "Branch", "game")).
		WithVariable(many("device", "Device", "game")).
		WithVariable(many("scenario", "Scenario", "game")).
		WithVariable(many("config", "Config", "game")).
		WithVariable(many("zone", "Zone", "game", "scenario").Description("All is the whole run.")).
		WithVariable(one("metric", "Metric", "game", "device", "scenario").Current(selected("frame_ms.p95", "frame_ms.p95"))).
		Annotation(marks("Change points", "orange", query{Kind: "changes", Filter: zoned, Stats: []string{"$metric"}})).
		Annotation(buildMarks()).
		WithPanel(verdictTable()).
		WithPanel(trend("$metric", "The mean of each build's runs, outliers left out. 19 unchanged builds in 20 lie in the grey band.", "short",
			query{Filter: zoned, Stats: []string{"$metric"}, Band: true}).Span(24).Height(10)).
		WithPanel(trend("Game thread", "Mean busy time of each build.", "ms", of("game_ms")).Span(8)).
		WithPanel(trend("GPU", "Mean busy time of each build. It shows what a frame cap hides from the frame time.", "ms", of("gpu_ms")).Span(8)).
		WithPanel(trend("Hitches a minute", "Over the play frames of each build.", "short", of("hitches_per_minute")).AxisSoftMax(2).Span(8)).
		WithPanel(findingTable("Regressions", "Each shift once, with its causes. An open one still stands.", query{Filter: regressions}, "rule", "run")).
		WithPanel(changeTable(zoned)).
		WithPanel(buildTable("The gate's verdict on each build.").Height(10)).
		WithPanel(runList("Runs", "The newest nightly runs.", with(series, "kind", "nightly")))
}

func deck() *dashboard.DashboardBuilder {
	const none = `No matching runs on a device with "deck" in its name`
	onDeck := func(fields ...string) map[string][]string { return with(filter(fields...), "device", "$deck") }
	series, runs := onDeck("game", "branch", "scenario"), onDeck("game", "branch", "scenario", "build")

	return gameBoard("telemd-deck", "Steam Deck", "Whether the game holds 30 fps on the Deck, zone by zone.").
		Time("now-30d", "now").
		// It is not named device, which the menu would carry here from the other dashboards.
		WithVariable(listed("deck", "Device", "game").Refresh(dashboard.VariableRefreshOnTimeRangeChanged)).
		WithVariable(many("branch", "Branch", "game")).
		WithVariable(many("scenario", "Scenario", "game")).
		WithVariable(many("build", "Build", "game")).
		Annotation(buildMarks()).
		WithPanel(sized(judged(rows("The newest runs, by zone",
			"telemd's own Deck verdict, not Valve's: in every zone, p95 is within 5% of the 30 fps budget, with at most one hitch a minute.",
			query{
				Kind: "zones", Filter: runs, Limit: 6, Stats: []string{"game_ms", "gpu_ms"},
				Metrics: []string{"fps", "p50", "p95", "p95_of_budget", "hitches_per_minute"},
			}, "game", "device")), widths{"run": runWidth}).NoValue(none).Height(10)).
		WithPanel(rows("Config by zone", "p95 frame time, as the median of each config's runs. It shows the newest build unless others are chosen.",
			query{Kind: "configs", Filter: runs}).NoValue(none).OverrideByFieldType("number", coloured()).Height(6)).
		WithPanel(trend("p95 frame time", "Each nightly build on the Deck, against its budget.", "ms", query{Filter: series, Band: true})).
		WithPanel(trend("Game thread and GPU", "Mean busy times. The higher one bounds the frame.", "ms", query{Filter: series, Stats: []string{"game_ms", "gpu_ms"}})).
		WithPanel(histogram("Play frames of the 20 newest runs. The scale is logarithmic, so that one hitch shows.", runs, false).Height(10)).
		WithPanel(heatMap("Map", "p95 frame time by place, over the 6 newest runs. Choose one scenario, as each has a map of its own.",
			query{Filter: runs, Reduce: "p95", Limit: 6}).Height(10)).
		WithPanel(buildTable("The deck column is telemd's Deck verdict.")).
		WithPanel(problemTable("Each fault on the Deck once. A profile-mismatch means that the run lacked the Deck's settings.", onDeck("game", "build"))).
		WithPanel(runList("Runs", "The newest on the Deck.", runs).NoValue(none))
}
