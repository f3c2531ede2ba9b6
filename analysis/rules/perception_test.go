package rules

import (
	"math/rand/v2"
	"testing"
)

func waiting(ms float64) stats { return stats{"perception/max_wait_ms": ms} }

func TestPerceptionStarved(t *testing.T) {
	const starved = "perception-starved perception@crypt"
	growing := func(i int) stats { return waiting(20 * float64(i+1)) }
	says(t, newScript().vary(4, growing).want(t, starved)[0], "waited 4.0 s in crypt, over its bound of 1 s")
	newScript("perception.wait_bound_ms", "5000").vary(4, growing).want(t)
	newScript("perception.wait_bound_ms", "5000").with(t, "perception-starved: {bound_ms: 2000}").vary(4, growing).want(t, starved)

	newScript().play(2, waiting(50)).frame(stats{"frame_ms": 1500}).play(0.1, waiting(1550)).want(t, "hitch @crypt")
	newScript().play(2, waiting(50)).during("menu").play(9, nil).during("").play(0.1, waiting(9000)).want(t)
}

func updating(agents float64) stats {
	return stats{"ticks/crowd": agents, "tier/crowd/far": 120, "cpu/crowd": agents / 10, "tier_ms/crowd/far": agents / 10, "game_ms": 18 + agents/10}
}

func TestTickAlignment(t *testing.T) {
	f := newScript().vary(20, every(12, updating(120), updating(0))).want(t, "tick-alignment crowd@crypt")[0]
	says(t, f, "every 250 ms in crypt, adding 12.0 ms", "ticks/crowd is 120 in those frames and 0 in the others")
	equal(t, "causes", causes(f), "tier_ms/crowd/far count 12.0, rest 0.0")
	equal(t, "severity", f.Severity, "warning")
	equal(t, "severity within budget", newScript().vary(20, every(12, updating(60), updating(0))).want(t, "tick-alignment crowd@crypt")[0].Severity, "info")

	newScript().play(20, updating(10)).want(t)
	newScript().vary(20, every(12, updating(20), updating(0))).want(t)
	r := rand.New(rand.NewPCG(1, 2))
	newScript().vary(300, func(int) stats { return updating(float64(r.IntN(12) / 11 * 60)) }).want(t)
}

func TestTickAlignmentWithNoCounts(t *testing.T) {
	spike, usual := stats{"game_ms": 32, "cpu/ai": 14}, stats{"game_ms": 20, "cpu/ai": 2}
	says(t, newScript().vary(20, every(12, spike, usual)).want(t, "tick-alignment @crypt")[0], "every 252 ms", "cpu/ai +12.0 ms")
	newScript().vary(20, every(12, stats{"game_ms": 25}, usual)).want(t)
	newScript().vary(20, every(12, stats{"frame_ms": 32}, nil)).want(t)
}
