package rules

import (
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/analysis"
)

func sleeping(agents, ms float64) stats {
	return stats{"game_ms": ms, "cpu/tiering": ms - 20, "sleeps/Wolf": agents}
}

func TestHibernateSpikeOverTheCap(t *testing.T) {
	newScript().vary(5, every(12, sleeping(8, 22), sleeping(0, 20))).want(t)
	found := newScript().play(2, sleeping(0, 20)).frame(sleeping(23, 71)).want(t, "hibernate-spike Wolf@crypt", "hitch cpu/tiering@crypt")
	equal(t, "title", found[0].Title, "23 Wolf agents fell asleep in one frame in crypt (71.0 of 25.0 ms)")
	equal(t, "causes", causes(found[0]), "cpu/tiering cost 51.0, rest 0.0")
	equal(t, "the hitch's cause", found[1].CausedBy, found[0].ID)
	newScript().frame(sleeping(9, 20)).want(t, "hibernate-spike Wolf@crypt")
}

func TestHibernateSpikeWithinTheCap(t *testing.T) {
	f := newScript().vary(5, every(12, sleeping(4, 40), sleeping(0, 20))).want(t, "hibernate-spike Wolf@crypt")[0]
	says(t, f, "Frames with sleeps go over budget")
	newScript().play(2, sleeping(0, 20)).frame(sleeping(4, 40)).play(2, sleeping(0, 20)).want(t)
}

func TestSleepsAreNotBlamedForNoise(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	noisy := func(i int) stats { return sleeping(float64(i%12/11), 20+15*float64(r.IntN(4)/3)) }
	newScript().vary(300, noisy).want(t, "frame-overrun @crypt")
}

func TestWakeStorm(t *testing.T) {
	awake := func(wakes, agents float64) stats {
		return stats{"wakes/wolf": wakes, "tier/wolf/near": agents, "tier_ms/wolf/near": agents, "game_ms": 10 + agents}
	}
	storm := func(s *script, wakes, agents float64) *script {
		return s.play(3, awake(0, 10)).frame(awake(wakes/2, agents)).frame(awake(wakes/2, agents)).play(0.25, awake(0, agents)).play(3, awake(0, 10))
	}
	f := storm(storm(newScript(), 20, 30), 20, 30).want(t, "wake-storm wolf@crypt")[0]
	says(t, f, "20 wolf agents woke at once in crypt (40.0 of 25.0 ms), 2 times", "(more agents)")
	equal(t, "first frame", f.FirstFrame, 150)
	storm(newScript(), 20, 20).want(t, "wake-storm wolf@crypt")
	storm(newScript(), 20, 14).want(t)
	storm(newScript(), 8, 30).want(t)

	gpuBound := stats{"gpu_ms": 40, "game_ms": 10, "wakes/wolf": 20}
	newScript().play(3, awake(0, 10)).play(0.2, gpuBound).want(t)
}

func TestHibernationStalled(t *testing.T) {
	due := func(agents, sleeps float64) stats {
		return stats{"sleep_due/wolf": agents, "sleeps/wolf": sleeps, "tier/wolf/far": 20, "tier_ms/wolf/far": 5, "tier/wolf/near": 8, "tier_ms/wolf/near": 8}
	}
	f := newScript().play(2, due(0, 0)).play(4, due(12, 0)).in("stairs").play(4, due(12, 0)).want(t, "hibernation-stalled wolf@crypt")[0]
	says(t, f, "Up to 12 wolf agents stayed awake in crypt for 8 s", "Also seen in stairs")
	equal(t, "causes", causes(f), "tier_ms/wolf/far count 3.0, rest 0.0")
	newScript().play(4, due(12, 0)).play(4, due(0, 0)).want(t)
	newScript().play(20, due(2, 0)).want(t)
	newScript().vary(20, every(12, due(40, 8), due(40, 0))).want(t)
}

func TestTheCapOnSleepsThatKeepsTheBudget(t *testing.T) {
	f := newScript().play(2, sleeping(0, 20)).frame(sleeping(20, 50)).want(t, "hibernate-spike Wolf@crypt")[0]
	says(t, f, "A cap of 3 sleeps a frame would have kept the budget: each costs about 1.5 ms, and the frame has 5.0 ms to spare.")
	f = newScript().vary(5, every(12, sleeping(2, 40), sleeping(0, 20))).want(t, "hibernate-spike Wolf@crypt")[0]
	says(t, f, "No cap would keep the budget until a sleep is cheaper: each costs about 10.0 ms")
}

func waking(wakes, wolfMS, gcMS float64) stats {
	return stats{"wakes/wolf": wakes, "tier_ms/wolf/near": wolfMS, "cpu/gc": gcMS, "game_ms": 5 + wolfMS + gcMS}
}

func TestWakesAreNotBlamedForOtherCosts(t *testing.T) {
	woken := func() *script { return newScript().play(3, waking(0, 5, 0)) }
	woken().frame(waking(30, 5, 70)).want(t, "hitch cpu/gc@crypt")
	// The frames between the wakes and the hitch are within budget.
	woken().frame(waking(30, 5, 0)).play(0.3, waking(0, 5, 0)).frame(waking(0, 80, 0)).want(t, "hitch tier_ms/wolf/near@crypt")

	// Wakes come all the time, so some slow frame must follow them.
	trickle := every(2, waking(3, 5, 0), waking(0, 5, 0))
	woken().vary(9, trickle).frame(waking(3, 45, 0)).vary(1, trickle).want(t)
}

func TestAHitchIsAStormsSymptomOnlyInItsFrames(t *testing.T) {
	storm := func() *script {
		return newScript().play(3, waking(0, 5, 0)).frame(waking(30, 30, 0)).play(0.1, waking(0, 30, 0))
	}
	during := storm().frame(waking(0, 30, 200)).want(t, "wake-storm wolf@crypt", "hitch cpu/gc@crypt")
	after := storm().play(0.2, waking(0, 5, 0)).frame(waking(0, 80, 0)).want(t, "wake-storm wolf@crypt", "hitch tier_ms/wolf/near@crypt")
	for _, found := range [][]analysis.Finding{during, after} {
		equal(t, "the hitch's cause", found[1].CausedBy, "")
		says(t, found[0], "(35.0 of 25.0 ms)")
	}
}

func TestSleepsAreNotBlamedForTheWakesBesideThem(t *testing.T) {
	teleport := func(sleeps, wakes, agents float64) stats {
		return stats{"sleeps/wolf": sleeps, "wakes/wolf": wakes, "tier/wolf/near": agents, "tier_ms/wolf/near": agents, "game_ms": 10 + agents}
	}
	newScript().vary(20, every(100, teleport(8, 30, 35), teleport(0, 0, 5))).want(t, "wake-storm wolf@crypt")
}
