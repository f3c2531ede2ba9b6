package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

func statusOf(metrics ...string) query { return query{Kind: "status", Metrics: metrics} }

// perDaemon charts the account that each daemon keeps in the ingest view.
func perDaemon(title, description, unit, figure string) *timeseries.PanelBuilder {
	sql := "SELECT $__timeGroup(time) AS at, daemon, " + figure + " AS value\nFROM ingest\nWHERE $__timeFilter(time)\nGROUP BY at, daemon"
	return lines(title, description+" Each daemon has a line.", unit, query{Kind: "sql", Format: panelquery.FormatSeries, SQL: sql}).Interval("10s")
}

func statusTable() *table.PanelBuilder {
	builder := rows("Status", "The daemon's own account. Its version opens telemd's status page.", statusOf("runs", "queue_batches", "refused", "disk_used"))
	pixels := widths{"version": nameWidth, "started": timeWidth, "runs": wordWidth, "queue_batches": nameWidth, "refused": wordWidth, "disk_used": wordWidth}
	return wrapped(sized(builder, pixels), "trouble").Height(4)
}

func refusalTable() *table.PanelBuilder {
	builder := rows("Refused batches", "The newest batches that were not stored, by the sender's subject.", query{Kind: "refusals"})
	return wrapped(sized(builder, widths{"time": timeWidth, "subject": runWidth, "sender": runWidth, "batches": countWidth}), "reason").NoValue("None")
}

func health() *dashboard.DashboardBuilder {
	return board("telemd-health", "telemd health", "Whether telemd keeps up with its games, and what it has refused.").
		Time("now-6h", "now").Refresh("1m").
		WithPanel(figure("Problems", "How many things are wrong now. The table below says what.", "short", statusOf("problems"))).
		WithPanel(figure("Live runs", "Games that are reporting now.", "short", statusOf("live_runs"))).
		WithPanel(figure("Frames a second", "Stored over the last minute.", "short", statusOf("frames_per_second"))).
		WithPanel(figure("Lag", "The age of the oldest batch that is acknowledged and not yet stored.", "s", statusOf("lag")).Thresholds(steps("green", maxLagSeconds))).
		WithPanel(figure("Queue used", "At 100%, senders are refused.", "percent", statusOf("queue_used")).Thresholds(steps("green", 80)).Decimals(1).NoValue("No limit")).
		WithPanel(figure("Disk free", "On ClickHouse's disk.", "bytes", statusOf("disk_free"))).
		WithPanel(statusTable()).
		WithPanel(perDaemon("Frames stored", "Frames a second. An import shows as a spike.", "short", "sum(frames) / sum(seconds)")).
		WithPanel(perDaemon("Lag over time", "The highest in each interval. If it keeps rising, ingest needs more cores.", "s", "max(lag_seconds)")).
		WithPanel(perDaemon("Live runs over time", "The most in each interval.", "short", "max(live_runs)").Decimals(0).Span(8)).
		WithPanel(perDaemon("Bytes received", "Batches as they arrive, before compression.", "binBps", "sum(bytes) / sum(seconds)").Span(8)).
		WithPanel(perDaemon("Batches refused", "How many in each interval.", "short", "sum(refused)").Decimals(0).AxisSoftMax(1).Span(8)).
		WithPanel(rows("Delivery by game", "Runs that arrived in this time range. A lost run fell silent without ending.", query{Kind: "sql", SQL: "" +
			"SELECT game, count() AS runs, countIf(state = 'lost') AS lost, sum(frames) AS frames, sum(missing_frames) AS missing\n" +
			"FROM runs\nWHERE $__timeFilter(arrived)\nGROUP BY game\nORDER BY runs DESC"}).NoValue("No runs arrived").Height(6)).
		WithPanel(refusalTable())
}
