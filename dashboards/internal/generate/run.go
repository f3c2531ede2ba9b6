package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

func frameTime() *timeseries.PanelBuilder {
	return budgeted("Frame time", "The slowest frame at each point, so no spike is lost. The line is the budget. Click a spike to open it in telemd.",
		"ms", ofRun("", "frame_ms")).Span(24)
}

func runDetail() *dashboard.DashboardBuilder {
	whole := func(title, description, unit, metric string) *stat.PanelBuilder {
		q := query{Kind: "zones", Filter: filter("run"), WholeRun: true, AnyTime: true, Metrics: []string{metric}}
		return figure(title, description+" It covers the play frames of the whole run.", unit, q).Decimals(1)
	}
	markers := with(filter("run"), "event", "marker", "setting")

	return runBoard("telemd-run", "Run detail", "One run, from its frame times down to its threads, zones and map.").
		WithVariable(one("stat", "Any stat", "run").Multi(true).Current(selected("game_ms", "game_ms"))).
		Annotation(marks("Markers and settings", "blue", query{Kind: "events", Filter: markers})).
		WithPanel(whole("Average", "Frames divided by their total time.", "suffix:fps", "fps")).
		WithPanel(whole("1% low", "From the mean of the frame times at or above p99.", "suffix:fps", "low_1")).
		WithPanel(whole("p95", "19 frames in 20 were this quick, or quicker.", "ms", "p95")).
		WithPanel(whole("Slowest frame", "The longest frame.", "ms", "max")).
		WithPanel(whole("Over budget", "The share of frames more than 5% past the budget.", "percent", "over_budget")).
		WithPanel(whole("Hitches a minute", "A hitch takes at least 60 ms, and half as long again as the frame before.", "short", "hitches_per_minute")).
		WithPanel(frameTime()).
		WithPanel(lanes("Zones", "The zone in play, and otherwise the phase.", query{Kind: "spans", Filter: filter("run")}).
			// A short name keeps the lane about in line with the chart above.
			DisplayName("zone").Height(4)).
		WithPanel(runFindings("What the rules found in the run.", filter("run"))).
		WithPanel(noteTable(filter("run"))).
		WithPanel(budgeted("Threads", "Busy time, with waits taken out. The highest bounds the frame.", "ms", ofRun("", "game_ms", "render_ms", "rhi_ms", "gpu_ms"))).
		WithPanel(stacked("Game thread by system", "Mean exclusive times, which add up to about the game thread's.", "ms", ofRun("mean", "cpu/*")).
			NoValue(absent("cpu/ stats"))).
		WithPanel(zoneTable("By zone", "Play frames of each zone, with the mean of each thread.", query{
			Metrics: []string{"seconds", "fps", "p50", "p95", "max", "p95_of_budget", "hitches_per_minute"}, Stats: []string{"game_ms", "gpu_ms"},
		})).
		WithPanel(histogram("Play frames by length. The scale is logarithmic, so that one hitch shows.", filter("run"), true).Height(10)).
		WithPanel(heatMap("Map", "p95 frame time by the player's place, seen from above.", query{Filter: filter("run"), Reduce: "p95", AnyTime: true}).Height(10)).
		WithPanel(lines("Memory", "The most in use at each point.", "mbytes", ofRun("", "mem/*")).NoValue(absent("mem/ stats"))).
		WithPanel(lines("Any stat", "The highest value at each point of the stats chosen above.", "short", ofRun("", "$stat")))
}

func gpu() *dashboard.DashboardBuilder {
	none := absent("gpu/ stats")
	return runBoard("telemd-gpu", "GPU passes", "Where one run's GPU time goes, by pass and by zone.").
		WithPanel(budgeted("GPU and frame time", "The highest at each point. Where the two meet, the GPU bounds the frame.", "ms", ofRun("", "frame_ms", "gpu_ms")).Span(24)).
		WithPanel(stacked("Passes", "Mean times, which add up to about the GPU's.", "ms", query{Kind: "passes", Filter: filter("run")}).
			NoValue(none).Span(16).Height(11)).
		WithPanel(ranking("Dearest passes", "Over the play frames of the whole run.", "gpu/*").NoValue(none).Span(8).Height(11)).
		WithPanel(zoneTable("Passes by zone", "Mean times over play frames.", query{Metrics: []string{"p95"}, Stats: []string{"gpu_ms", "gpu/*"}})).
		WithPanel(heatMap("GPU time by place", "Mean GPU time by the player's place, seen from above.",
			query{Filter: filter("run"), Stats: []string{"gpu_ms"}, AnyTime: true}).Height(10)).
		WithPanel(lines("Spikes by pass", "The highest time of each pass at each point, which the stacked means smooth over.", "ms",
			query{Kind: "passes", Filter: filter("run"), Reduce: "max"}).NoValue(none).Height(10)).
		WithPanel(ruleFindings("frame-overrun", "profile-mismatch"))
}
