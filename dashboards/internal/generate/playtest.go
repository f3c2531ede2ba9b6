package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

func playtest() *dashboard.DashboardBuilder {
	playing := filter("game", "build", "device", "match")
	reported := filter("game", "build", "device")
	live := func(metrics ...string) query { return query{Kind: "live", Filter: playing, Metrics: metrics} }
	over := func(stats ...string) query {
		return query{Kind: "series", Filter: playing, Stats: stats, OfBudget: true}
	}
	streamed := over("frame_ms")
	streamed.Stream = true

	return gameBoard("telemd-playtest", "Playtest live", "Every game that is playing now, against its own frame budget.").
		Time("now-5m", "now").Refresh("10s").
		WithVariable(many("build", "Build", "game")).
		WithVariable(many("device", "Device", "game")).
		WithVariable(many("match", "Match", "game")).
		// Each lasting finding tints the whole chart, so those of many games would hide it.
		Annotation(findingMarks(reported).Enable(false)).
		Annotation(noteMarks(playing)).
		WithPanel(figure("Playing", "Games that are reporting now.", "short", live("findings")).
			ReduceOptions(reducer("count")).ColorMode("none").NoValue("0").Span(6)).
		WithPanel(figure("Worst p95 against budget", "The slowest game's p95 over its last five seconds of play.", "percent", live("p95_of_budget")).
			ReduceOptions(reducer("max")).Decimals(0).NoValue("Nobody is in play").Span(6)).
		WithPanel(figure("Lowest frame rate", "The slowest game's average over its last five seconds of play.", "suffix:fps", live("fps")).
			ReduceOptions(reducer("min")).Decimals(0).NoValue("Nobody is in play").Span(6)).
		WithPanel(figure("Recent findings", "Those that are open, or that closed in the last half minute.", "short", live("findings")).
			ReduceOptions(reducer("sum")).NoValue("0").Span(6)).
		WithPanel(shares("Frame time against budget",
			"The slowest frame at each point, as a share of the game's own budget, so that devices compare. Click a spike to open it in telemd.",
			streamed).Span(24).Height(10).NoValue("No game reported in this time range. Try: telemd sim --realtime")).
		WithPanel(sized(judged(rows("Games", "The troubled come first. A run's id opens it in telemd, and its zone opens Run detail.", live(), "game", "config")), widths{"run": runWidth, "device": deviceWidth}).
			NoValue("Nobody is playing").OverrideByName("zone", toRunDetail("${__url_time_range}"))).
		WithPanel(problemTable("Each fault of this time range once, with its zones and symptoms.", reported)).
		WithPanel(noteTable(playing)).
		WithPanel(shares("Game thread against budget", "Busy time, with waits taken out. Near 100%, the CPU bounds the frame.", over("game_ms"))).
		WithPanel(shares("GPU against budget", "Busy time. Near 100%, the GPU bounds the frame.", over("gpu_ms"))).
		WithPanel(lanes("Where everyone is", "Each game's zone in play, and otherwise its phase.", query{Kind: "spans", Filter: playing}).Height(10))
}
