package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

func tiers() *dashboard.DashboardBuilder {
	changes := with(filter("run"), "event", "tier")

	return runBoard("telemd-tiers", "AI tiers and perception", "How many agents one run kept in each tier, and what they cost. In a match, choose the server's run.").
		WithVariable(many("system", "System", "run")).
		WithPanel(frameTime().Height(6)).
		WithPanel(stacked("Agents by tier", "The mean population of each tier.", "short",
			query{Kind: "tiers", Filter: filter("run"), Stats: []string{"tier/$system/*"}}).NoValue(absent("tier/ stats"))).
		WithPanel(stacked("Cost by tier", "Mean game-thread time of each tier's agents.", "ms", ofRun("mean", "tier_ms/$system/*")).
			NoValue(absent("tier_ms/ stats"))).
		WithPanel(budgeted("Sleeps and wakes", "The most in one frame. By default, more than 8 sleeps in a frame is a finding; waking has no cap.",
			"short", ofRun("", "sleeps/$system", "wakes/$system")).Thresholds(steps("transparent", 8)).NoValue(absent("sleeps/ or wakes/ stats"))).
		WithPanel(lines("Perception work", "The most passes, traces and deferred passes in one frame.", "short",
			ofRun("", "perception/passes", "perception/traces", "perception/deferred")).NoValue(absent("perception/ stats"))).
		WithPanel(lines("Longest perception wait", "How overdue the most overdue pass is. If it keeps rising, an agent is starving.", "ms",
			ofRun("", "perception/max_wait_ms")).NoValue(absent("perception/max_wait_ms"))).
		WithPanel(wrapped(sized(rows("Tier changes", "From the start of the time range: which agent moved, and why. A frame's number opens it in telemd.",
			query{Kind: "events", Filter: changes, Limit: 200}, "event", "run"),
			widths{"time": timeWidth, "name": wordWidth, "entity": countWidth, "frame": countWidth}), "details").NoValue("No tier events").Span(12)).
		WithPanel(zoneTable("Tiers by zone", "Mean populations over play frames.", query{Metrics: []string{"p95"}, Stats: []string{"tier/$system/*"}})).
		WithPanel(ruleFindings("hibernate-spike", "wake-storm", "tier-flapping", "hibernation-stalled", "tier-violation", "perception-starved", "tick-alignment"))
}

func spawns() *dashboard.DashboardBuilder {
	noPools := absent("pool/ stats")
	return runBoard("telemd-spawns", "Spawns and pools", "What spawning cost one run, and whether its pools were large enough.").
		WithVariable(many("pool", "Pool", "run")).
		WithPanel(frameTime().Height(6)).
		WithPanel(budgeted("Spawns and despawns", "The most in one frame. More than one spawn a frame risks a hitch.", "short",
			ofRun("", "spawn/count", "despawn/count", "despawn/forced")).Thresholds(steps("transparent", 1)).NoValue(absent("spawn/count"))).
		WithPanel(lines("Spawn time", "The dearest frame at each point. A pool miss shows as a tall spike.", "ms", ofRun("", "spawn/ms")).NoValue(absent("spawn/ms"))).
		WithPanel(budgeted("Choosing where to spawn", "Mean time to check conditions and to filter points. Each has 0.25 ms by default.", "ms",
			ofRun("mean", "spawn/conditions_ms", "spawn/filter_ms")).Thresholds(steps("transparent", 0.25)).
			NoValue(absent("spawn/conditions_ms or spawn/filter_ms"))).
		WithPanel(lines("Environment spawns alive", "Those that the density cap counts.", "short", ofRun("", "spawn/environment_alive")).
			NoValue(absent("spawn/environment_alive"))).
		WithPanel(lines("Free in the pool", "The fewest at each point. At 0, the next spawn misses.", "short", ofRun("min", "pool/$pool/free")).NoValue(noPools).Span(8)).
		WithPanel(lines("Out of the pool", "Handed out, and alive in the game. If the gap between them grows, the pool leaks.", "short",
			ofRun("", "pool/$pool/active", "pool/$pool/in_use")).NoValue(noPools).Span(8)).
		WithPanel(lines("Hits and misses", "The most in one frame. After warm-up there should be no misses.", "short",
			ofRun("", "pool/$pool/hits", "pool/$pool/misses")).Decimals(0).NoValue(noPools).Span(8)).
		WithPanel(zoneTable("Peaks by zone", "The highest values over play frames. A pool needs at least its highest active count.",
			query{Metrics: []string{"max", "hitches_per_minute"}, Reduce: "max", Stats: []string{"spawn/ms", "pool/$pool/active", "pool/$pool/misses"}})).
		WithPanel(ruleFindings("spawn-burst", "despawn-churn", "density-overflow", "pool-exhausted", "pool-leak", "pool-oversized", "stat-budget", "hitch"))
}
