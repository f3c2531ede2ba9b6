package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

type properties = []dashboard.DynamicConfigValue

func set(id string, value any) properties { return properties{{Id: id, Value: value}} }

func links(all ...map[string]any) properties { return set("links", all) }

func coloured() properties { return set("custom.cellOptions", map[string]any{"type": "color-text"}) }

// rows is a table. Columns that it hides can still feed links.
func rows(title, description string, from source, hidden ...string) *table.PanelBuilder {
	builder := panel(table.NewPanelBuilder(), title, description, from).Span(24).MinWidth(70).Thresholds(steps("text")).
		Align(common.FieldTextAlignmentAuto).
		// The SDK's default footer has a null reducer, which its own validation refuses.
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{"sum"}))
	if len(hidden) > 0 {
		builder.OverrideByRegexp(anyOf(hidden...), set("custom.hideFrom.viz", true))
	}
	return builder
}

func anyOf(columns ...string) string { return "/^(" + strings.Join(columns, "|") + ")$/" }

type widths map[string]int

// sized gives columns their widths. Grafana shares what is left equally among the
// others, and cuts off what does not fit, so a table of sentences sizes every column but theirs.
func sized(builder *table.PanelBuilder, pixels widths) *table.PanelBuilder {
	for _, column := range slices.Sorted(maps.Keys(pixels)) {
		builder.OverrideByName(column, set("custom.width", pixels[column]))
	}
	return builder
}

// Widths that suit the usual values, or the heading, in Grafana's font. Times that lie close together show their milliseconds.
const (
	countWidth, wordWidth, nameWidth = 80, 105, 150
	deviceWidth, timeWidth, runWidth = 135, 190, 290
)

// wrapped lets columns of sentences take several lines.
func wrapped(builder *table.PanelBuilder, columns ...string) *table.PanelBuilder {
	return builder.OverrideByRegexp(anyOf(columns...), append(set("custom.wrapText", true), set("custom.minWidth", 200)...))
}

// judged colours the columns that come with a limit.
func judged(builder *table.PanelBuilder) *table.PanelBuilder {
	return builder.OverrideByRegexp(anyOf("p95_of_budget", "hitches_per_minute", "missing_frames", "findings", "regressions"), coloured()).
		OverrideByRegexp(anyOf("p95_of_budget", "missing_frames"), set("custom.width", 125)).
		OverrideByRegexp(anyOf("hitches_per_minute"), set("custom.width", nameWidth))
}

// worded colours verdicts, severities and directions by what they say.
func worded(builder *table.PanelBuilder, columns ...string) *table.PanelBuilder {
	colours := map[string]any{}
	for colour, words := range map[string][]string{
		"red":    {"regressed", "fail", "critical", "worse"},
		"orange": {"inconclusive", "unconfirmed", "warning"},
		"green":  {"pass", "improved", "better"},
	} {
		for _, word := range words {
			colours[word] = map[string]any{"color": colour}
		}
	}
	for _, column := range columns {
		builder.OverrideByName(column, append(coloured(), dashboard.DynamicConfigValue{
			Id: "mappings", Value: []any{map[string]any{"type": "value", "options": colours}},
		}))
	}
	return builder
}

func toRunDetail(timeRange string) properties {
	return links(link("Run detail", "/d/telemd-run?${source:queryparam}&${game:queryparam}&var-run=${__data.fields.run}&"+timeRange))
}

func runTable(title, description string, q query) *table.PanelBuilder {
	pixels := widths{"run": runWidth, "device": deviceWidth, "state": countWidth, "started": timeWidth, "findings": countWidth}
	return sized(judged(rows(title, description, q, "game", "ended")), pixels).NoValue("No runs")
}

func runList(title, description string, f map[string][]string) *table.PanelBuilder {
	q := query{Kind: "runs", Filter: f, Metrics: []string{"p50", "p95", "max", "p95_of_budget", "missing_frames", "findings"}}
	return runTable(title, description+" A run's id opens it in telemd, and its start opens Run detail.", q).
		OverrideByName("started", toRunDetail(rowTimeRange))
}

func findingTable(title, description string, q query, hidden ...string) *table.PanelBuilder {
	q.Kind = "findings"
	return evidenceTable(title, description, q, widths{"zone": wordWidth, "state": wordWidth, "run": runWidth, "build": wordWidth}, hidden...).
		NoValue("No findings")
}

func runFindings(description string, f map[string][]string) *table.PanelBuilder {
	return findingTable("Findings", description, query{Filter: f, AnyTime: true}, "run", "build", "device")
}

func problemTable(description string, f map[string][]string) *table.PanelBuilder {
	pixels := widths{"symptoms": nameWidth, "zones": nameWidth, "runs": countWidth, "status": wordWidth, "owner": wordWidth}
	return evidenceTable("Problems", description, query{Kind: "problems", Filter: f}, pixels, "problem").NoValue("No problems").
		OverrideByRegexp(anyOf("symptoms", "zones"), set("custom.wrapText", true))
}

func evidenceTable(title, description string, q query, pixels widths, hidden ...string) *table.PanelBuilder {
	maps.Copy(pixels, widths{"time": timeWidth, "severity": countWidth, "rule": nameWidth, "device": deviceWidth})
	builder := rows(title, description+" A title opens the evidence in telemd.", q, append(hidden, "finding")...)
	return wrapped(sized(worded(builder, "severity"), pixels), "title", "causes")
}

// zoneTable is the chosen run by zone, so it hides the columns that describe the run.
func zoneTable(title, description string, q query) *table.PanelBuilder {
	q.Kind, q.Filter, q.AnyTime = "zones", filter("run"), true
	return judged(rows(title, description, q, "run", "game", "build", "device", "scenario", "config")).Height(7).
		// A game may have any number of these, and a scroll bar is better than headings that are cut off.
		OverrideByRegexp(`/\//`, set("custom.minWidth", 185))
}

func ruleFindings(rules ...string) *table.PanelBuilder {
	f := with(filter("run"), "rule", rules...)
	return runFindings("What these rules found in the run: "+strings.Join(rules, ", ")+".", f)
}
