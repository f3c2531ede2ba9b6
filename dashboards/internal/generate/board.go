package main

import (
	"maps"

	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

type query = panelquery.Query

// filter keeps the runs whose fields match the variables of the same names.
func filter(fields ...string) map[string][]string {
	f := map[string][]string{}
	for _, field := range fields {
		f[field] = []string{"$" + field}
	}
	return f
}

// with adds fixed values to a filter.
func with(f map[string][]string, field string, values ...string) map[string][]string {
	f = maps.Clone(f)
	f[field] = values
	return f
}

// target is a query as a panel, a variable or an annotation stores it.
type target query

func (t target) Build() (variants.Dataquery, error) { return t.model() }

func (t target) model() (variants.UnknownDataquery, error) {
	model, err := convert[variants.UnknownDataquery](t)
	if err == nil {
		model["refId"] = "A"
	}
	return model, err
}

// chosenSource is whichever data source the dashboard's first variable picks,
// so that an imported dashboard needs no editing.
func chosenSource(plugin string) common.DataSourceRef {
	return common.DataSourceRef{Type: &plugin, Uid: new("${source}")}
}

func emptyBoard(plugin, uid, title, description string) *dashboard.DashboardBuilder {
	return dashboard.NewDashboardBuilder(title).Uid(uid).Description(description).
		Editable().Timezone(common.TimeZoneBrowser).Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("source").Label("Data source").Type(plugin))
}

// board starts a dashboard on our plugin. Its menu carries the variables and the time range to the others.
func board(uid, title, description string) *dashboard.DashboardBuilder {
	return emptyBoard(panelquery.PluginID, uid, title, description).Tags([]string{"telemd"}).
		Link(dashboard.NewDashboardLinkBuilder("telemd dashboards").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{"telemd"}).AsDropdown(true).IncludeVars(true).KeepTime(true))
}

// gameBoard is about one game.
func gameBoard(uid, title, description string) *dashboard.DashboardBuilder {
	return board(uid, title, description).WithVariable(one("game", "Game"))
}

// runBoard is about one run, the newest unless another is chosen.
func runBoard(uid, title, description string) *dashboard.DashboardBuilder {
	return gameBoard(uid, title, description).Time("now-15m", "now").
		WithVariable(many("build", "Build", "game")).
		WithVariable(many("device", "Device", "game")).
		WithVariable(many("scenario", "Scenario", "game")).
		WithVariable(one("run", "Run", "game", "build", "device", "scenario")).
		Annotation(findingMarks(filter("run"))).
		Annotation(noteMarks(filter("run"))).
		WithPanel(runTable("Run", "The chosen run. If the charts are empty, click its start to move the time range there.",
			query{Kind: "runs", Filter: filter("run"), AnyTime: true, Metrics: []string{"p50", "p95", "max", "p95_of_budget", "findings"}}).
			OverrideByName("started", links(link("Fit the time range to this run",
				"/d/"+uid+"?${source:queryparam}&${game:queryparam}&${run:queryparam}&"+rowTimeRange))).
			Height(4))
}

// one is a variable that lists a field's values among the runs that other variables select.
func one(field, label string, within ...string) *dashboard.QueryVariableBuilder {
	return variable(field, label, query{Kind: "values", Field: field, Filter: filter(within...), AnyTime: true})
}

func variable(name, label string, values query) *dashboard.QueryVariableBuilder {
	model, err := target(values).model()
	builder := dashboard.NewQueryVariableBuilder(name).Label(label).Datasource(chosenSource(panelquery.PluginID)).
		Query(dashboard.StringOrMap{Map: model}).Refresh(dashboard.VariableRefreshOnDashboardLoad)
	if err != nil {
		return builder.RecordError(name, err)
	}
	return builder
}

// listed is a variable that takes several values, and starts at All, which stands for those that it lists.
func listed(field, label string, within ...string) *dashboard.QueryVariableBuilder {
	return one(field, label, within...).Multi(true).IncludeAll(true).Current(selected("All", "$__all"))
}

// many is such a variable whose All lifts the filter.
func many(field, label string, within ...string) *dashboard.QueryVariableBuilder {
	return listed(field, label, within...).AllValue(panelquery.All)
}

func selected(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{Text: dashboard.StringOrArrayOfString{String: &text}, Value: dashboard.StringOrArrayOfString{String: &value}}
}

func marks(name, colour string, q query) *dashboard.AnnotationQueryBuilder {
	q.Format = panelquery.FormatAnnotations
	return dashboard.NewAnnotationQueryBuilder().Name(name).IconColor(colour).Enable(true).
		Datasource(chosenSource(panelquery.PluginID)).Target(target(q))
}

func findingMarks(f map[string][]string) *dashboard.AnnotationQueryBuilder {
	return marks("Findings", "red", query{Kind: "findings", Filter: f})
}

// rowTimeRange is the time that the run of a table's row covers.
const rowTimeRange = "from=${__data.fields.started.numeric}&to=${__data.fields.ended.numeric}"

func link(title, url string) map[string]any { return map[string]any{"title": title, "url": url} }
