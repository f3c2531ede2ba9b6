package main

import (
	"cmp"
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
		builder.OverrideByRegexp("/^("+strings.Join(hidden, "|")+")$/", set("custom.hideFrom.viz", true))
	}
	return builder
}

// judged colours the columns that come with a limit.
func judged(builder *table.PanelBuilder) *table.PanelBuilder {
	return builder.OverrideByRegexp("/^(p95_of_budget|hitches_per_minute|missing_frames|findings|regressions)$/", coloured())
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

func wide(pixels int) properties { return set("custom.width", pixels) }

func toRunDetail(timeRange string) properties {
	return links(link("Run detail", "/d/telemd-run?${source:queryparam}&${game:queryparam}&var-run=${__data.fields.run}&"+timeRange))
}

func runTable(title, description string, q query) *table.PanelBuilder {
	return judged(rows(title, description, q, "game", "ended")).NoValue("No runs").
		OverrideByName("run", wide(170)).OverrideByName("started", wide(170))
}

func runList(title, description string, f map[string][]string) *table.PanelBuilder {
	q := query{Kind: "runs", Filter: f, Metrics: []string{"p50", "p95", "max", "p95_of_budget", "missing_frames", "findings"}}
	return runTable(title, description+" A run's id opens it in telemd, and its start opens Run detail.", q).
		OverrideByName("started", toRunDetail(rowTimeRange))
}

// findingTable lists findings, or problems if that is the query's kind.
func findingTable(title, description string, q query) *table.PanelBuilder {
	q.Kind = cmp.Or(q.Kind, "findings")
	hidden, none := []string{"finding"}, "No findings"
	if q.Kind == "problems" {
		hidden, none = append(hidden, "problem"), "No problems"
	}
	return worded(rows(title, description+" A title opens the evidence in telemd.", q, hidden...), "severity").
		NoValue(none).OverrideByName("time", wide(170)).OverrideByName("title", wide(520))
}

// zoneTable is the chosen run by zone, so it hides the columns that describe the run.
func zoneTable(title, description string, q query) *table.PanelBuilder {
	q.Kind, q.Filter, q.AnyTime = "zones", filter("run"), true
	return judged(rows(title, description, q, "run", "game", "build", "device", "scenario", "config")).Height(7)
}

func ruleFindings(rules ...string) *table.PanelBuilder {
	f := with(filter("run"), "rule", rules...)
	return findingTable("Findings", "What these rules found in the run: "+strings.Join(rules, ", ")+".", query{Filter: f, AnyTime: true})
}
