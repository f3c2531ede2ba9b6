package rules

import "testing"

func spawning(count, ms float64) stats {
	return stats{"spawn/count": count, "spawn/ms": ms, "game_ms": 20 + ms}
}

func TestSpawnBurst(t *testing.T) {
	f := newScript().vary(5, every(100, spawning(6, 30), spawning(0, 0))).want(t, "spawn-burst spawn@crypt")[0]
	says(t, f, "6 spawns in one frame in crypt (50.0 of 25.0 ms), 2 times", "spawn/ms +30.0 ms")
	newScript().vary(5, every(100, spawning(1, 30), spawning(0, 0))).want(t)
	newScript().vary(5, every(100, spawning(6, 3), spawning(0, 0))).want(t)
	// Where every frame is over budget, the spawns are not the reason.
	newScript().vary(9, every(100, stats{"frame_ms": 31, "spawn/count": 3}, stats{"frame_ms": 30})).want(t, "frame-overrun @crypt")
}

func TestDensityOverflow(t *testing.T) {
	alive := func(n float64) stats {
		return stats{"spawn/environment_alive": n, "tier/wolf/low": n / 2, "tier_ms/wolf/low": n / 4, "tier/wolf/asleep": n / 2}
	}
	capped := func(limit string) *script { return newScript("Spawn.Environment_Cap", limit) }
	f := capped("20").play(2, alive(20)).play(3, alive(28)).want(t, "density-overflow spawn@crypt")[0]
	says(t, f, "28 environment spawns alive in crypt, over the cap of 20, for 3 s")
	equal(t, "causes", causes(f), "tier_ms/wolf/low count 2.0, rest 0.0")
	for _, none := range []string{"0", "", "lots", "NaN"} {
		capped(none).play(3, alive(28)).want(t)
	}
	capped("20").play(2, alive(20)).event("setting", "spawn.environment_cap", 0, "value", "30").play(3, alive(28)).want(t)
}

func TestDespawnChurn(t *testing.T) {
	cycling := func(n int, spawns float64) func(int) stats {
		return every(n, stats{"despawn/forced": 1, "spawn/count": spawns, "spawn/ms": 5}, stats{"despawn/forced": 0, "spawn/count": 0, "spawn/ms": 0})
	}
	f := newScript().vary(30, cycling(50, 1)).vary(20, cycling(5, 1)).want(t, "despawn-churn spawn@crypt")[0]
	says(t, f, "Up to 10 forced despawns a second", "against 1 a second earlier")
	equal(t, "causes", causes(f), "spawn/ms count 0.9, rest 0.0")
	says(t, newScript().vary(60, cycling(5, 1)).want(t, "despawn-churn spawn@crypt")[0], "for 60 s", "from the start of play")

	newScript().vary(30, cycling(25, 1)).vary(20, cycling(10, 1)).want(t)
	newScript().vary(20, cycling(5, 0)).want(t)
	newScript().vary(9, cycling(500, 1)).vary(1, cycling(1, 1)).vary(9, cycling(500, 1)).want(t)
}

func TestTheCapOnSpawnsThatKeepsTheBudget(t *testing.T) {
	f := newScript().play(2, spawning(0, 0)).frame(spawning(15, 30)).want(t, "spawn-burst spawn@crypt")[0]
	says(t, f, "A cap of 2 spawns a frame would have kept the budget")
}

func TestSpawnsAreNotBlamedForOtherCosts(t *testing.T) {
	newScript().play(2, spawning(0, 0)).frame(stats{"spawn/count": 6, "spawn/ms": 1, "game_ms": 50}).want(t)
	untimed := every(3, stats{"spawn/count": 2}, stats{"spawn/count": 0})
	newScript().vary(9, untimed).frame(stats{"spawn/count": 2, "frame_ms": 50}).want(t)
}
