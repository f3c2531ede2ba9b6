package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

// clickHouseSQL is a query of Grafana's ClickHouse data source.
type clickHouseSQL struct {
	sql    string
	series bool
}

func (q clickHouseSQL) Build() (variants.Dataquery, error) {
	// Its backend reads the format as a number, and its editor reads the query type.
	model := variants.UnknownDataquery{"refId": "A", "editorType": "sql", "rawSql": q.sql, "queryType": "table", "format": 1}
	if q.series {
		model["queryType"], model["format"] = "timeseries", 0
	}
	return model, nil
}

// overview serves a Grafana that refuses unsigned plugins. Its only variables
// are a game and a run's id, whose few characters need no escaping in SQL.
func overview() *dashboard.DashboardBuilder {
	list := func(name, label, sql string) *dashboard.QueryVariableBuilder {
		return dashboard.NewQueryVariableBuilder(name).Label(label).Datasource(chosenSource(panelquery.ClickHousePluginID)).
			Query(dashboard.StringOrMap{String: &sql}).Definition(sql).Refresh(dashboard.VariableRefreshOnDashboardLoad)
	}
	ofStats := func(reduce, names string) clickHouseSQL {
		return clickHouseSQL{series: true, sql: `SELECT $__timeInterval_ms(time) AS at, name, ` + reduce + `(value) AS value
FROM stats
WHERE run_id = '${run}' AND ` + names + ` AND $__timeFilter_ms(time)
GROUP BY at, name
ORDER BY at, name`}
	}
	const byName = "${__field.labels.name}"

	return emptyBoard(panelquery.ClickHousePluginID, "telemd-overview", "telemd overview (ClickHouse)", "Runs, findings and trends, straight from telemd's SQL views.").
		Tags([]string{"telemd-sql"}).Time("now-1h", "now").
		WithVariable(list("game", "Game", "SELECT DISTINCT game FROM runs ORDER BY game")).
		WithVariable(list("run", "Run", "SELECT run_id FROM runs WHERE game = '${game}' ORDER BY started DESC LIMIT 500")).
		WithPanel(sized(rows("Newest runs", "Frame times in ms, over play frames. Click a run to chart it.", clickHouseSQL{sql: `SELECT r.run_id AS run, build, device, scenario, state,
  started, ended, p50, p95, p99, max
FROM runs AS r
INNER JOIN (SELECT run_id, p50, p95, p99, max FROM summaries WHERE name = 'frame_ms' AND zone = '') AS s ON s.run_id = r.run_id
WHERE game = '${game}'
ORDER BY started DESC
LIMIT 100`}, "ended"), widths{"run": runWidth, "started": timeWidth}).Decimals(1).OverrideByName("run", links(link("Chart this run",
			"/d/telemd-overview?${source:queryparam}&${game:queryparam}&var-run=${__value.raw}&"+rowTimeRange)))).
		WithPanel(lines("Frame time", "The slowest frame at each point of the chosen run.", "ms", clickHouseSQL{series: true, sql: `SELECT $__timeInterval_ms(time) AS at, max(frame_ms) AS slowest
FROM frames
WHERE run_id = '${run}' AND $__timeFilter_ms(time)
GROUP BY at
ORDER BY at`}).Span(24)).
		WithPanel(lines("Threads", "The highest busy time at each point.", "ms", ofStats("max", "name IN ('game_ms', 'render_ms', 'rhi_ms', 'gpu_ms')")).DisplayName(byName).Span(8)).
		WithPanel(stacked("GPU passes", "Mean times.", "ms", ofStats("avg", "name LIKE 'gpu/%'")).DisplayName(byName).Span(8)).
		WithPanel(stacked("Agents by tier", "Mean populations.", "short", ofStats("avg", "name LIKE 'tier/%'")).DisplayName(byName).Span(8)).
		WithPanel(rows("By zone", "Frame times of the chosen run in ms, over play frames.", clickHouseSQL{sql: `SELECT if(zone = '', '(whole run)', zone) AS place, count AS frames, mean, p50, p95, p99, max
FROM summaries
WHERE run_id = '${run}' AND name = 'frame_ms'
ORDER BY zone`}).NoValue("A run is summarised when it ends").Span(12)).
		WithPanel(lines("Nightly p95", "The median of each build's runs. Widen the time range to see more builds.", "ms", clickHouseSQL{series: true, sql: `SELECT min(started) AS at, concat(device, ' ', scenario, ' ', config, ' ', branch) AS name, median(s.p95) AS p95
FROM runs AS r
INNER JOIN (SELECT run_id, p95 FROM summaries WHERE name = 'frame_ms' AND zone = '') AS s ON s.run_id = r.run_id
WHERE game = '${game}' AND kind = 'nightly' AND $__timeFilter_ms(started)
GROUP BY build, name
ORDER BY at`}).DisplayName(byName).TimeFrom("30d").SpanNulls(common.BoolOrFloat64{Bool: new(true)}).ShowPoints(common.VisibilityModeAlways)).
		WithPanel(wrapped(sized(worded(rows("Findings", "The game's newest.", clickHouseSQL{sql: `SELECT time, severity, rule, title, zone, state, run_id AS run, build, device
FROM findings
WHERE game = '${game}' AND state != 'withdrawn'
ORDER BY time DESC
LIMIT 200`}), "severity"), widths{
			"time": timeWidth, "severity": countWidth, "rule": nameWidth, "zone": wordWidth, "state": countWidth, "run": runWidth, "build": wordWidth, "device": deviceWidth,
		}), "title").NoValue("No findings"))
}
