package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/barchart"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func fleet() *dashboard.DashboardBuilder {
	runs := filter("game", "build", "kind", "gpu", "cpu", "driver", "os")
	groups := func(limit int, metrics ...string) query {
		return query{Kind: "fleet", Field: "$by", Filter: runs, Metrics: metrics, Limit: limit}
	}
	ranked := func(title, description, unit string, metrics ...string) *barchart.PanelBuilder {
		return bars(title, description, unit, "group", groups(15, metrics...)).Orientation(common.VizOrientationHorizontal).Height(12).
			WithTransformation(dashboard.DataTransformerConfig{
				Id: "filterFieldsByName", Options: map[string]any{"include": map[string]any{"names": append([]string{"group"}, metrics...)}},
			})
	}
	pixels := widths{
		"runs": 60, "machines": 85, "p50": countWidth, "p95": countWidth, "p99": countWidth, "slow": 70, "likely": 100, "bound": 95, "doubt": 130,
	}

	return gameBoard("telemd-fleet", "Fleet", "A playtest's runs by GPU, CPU, driver, OS, machine, label or setting, the slowest first.").
		Time("now-30d", "now").
		WithVariable(many("build", "Build", "game")).
		WithVariable(many("kind", "Kind", "game")).
		WithVariable(variable("by", "Cut by", query{Kind: "values", Field: "trait", Filter: filter("game", "build", "kind")})).
		WithVariable(many("gpu", "GPU", "game", "build")).
		WithVariable(many("cpu", "CPU", "game", "build", "gpu")).
		WithVariable(many("driver", "Driver", "game", "build", "gpu")).
		WithVariable(many("os", "OS", "game", "build", "gpu")).
		WithPanel(wrapped(rows("What sets the slow runs apart", "A run is slow if its p95 is over budget. A trait is named only if chance cannot account for it.",
			query{Kind: "apart", Filter: runs}, "selection"), "trait").NoValue("Nothing does, beyond chance").Height(4)).
		WithPanel(wrapped(sized(judged(rows("Groups", "Times are the median run's. Likely is the share of slow runs to expect on such machines, 19 times in 20. "+
			"Causes are what the slow runs spend beyond the others. A group opens its runs in telemd.",
			groups(0, "runs", "machines", "p50", "p95", "p99", "p95_of_budget", "slow", "hitches_per_minute"), "selection")), pixels), "group", "causes").
			OverrideByName("doubt", set("custom.wrapText", true)).
			OverrideByName("slow", set("decimals", 0)).NoValue("No finished runs in this time range").Height(14)).
		WithPanel(ranked("Frame time", "The median run of each of the slowest groups.", "ms", "p50", "p95")).
		WithPanel(ranked("Slow runs", "The share of runs whose p95 is over budget, in each of the slowest groups.", "percent", "slow").Min(0).Max(100))
}
