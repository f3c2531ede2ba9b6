package rules

import "testing"

func TestHitchesAreASymptomOnlyIfMostAre(t *testing.T) {
	hitches := func(missMS float64, others int) (cause, pool string) {
		s := newScript().play(2, pooled(16, 0, 0)).frame(pooled(17, 1, missMS))
		for range others {
			s.play(1, pooled(16, 0, 0)).frame(pooled(16, 0, 50))
		}
		found := s.want(t, "pool-exhausted sea/Fish@crypt", "hitch spawn/ms@crypt")
		return found[1].CausedBy, found[0].ID
	}
	cause, pool := hitches(90, 1)
	equal(t, "the cause of the worse of two", cause, pool)
	cause, _ = hitches(45, 1)
	equal(t, "the cause of the milder of two", cause, "")
	cause, _ = hitches(90, 4)
	equal(t, "the cause of one in five", cause, "")
}

func TestAnOverrunIsASymptomOnlyIfMostOfItsFramesAre(t *testing.T) {
	overrun := func(dear func(int) stats) (cause, burst string) {
		s := newScript().with(t, "tick-alignment: {off: true}").play(3, spawning(0, 0)).frame(spawning(9, 20)).vary(9, dear)
		found := s.want(t, "spawn-burst spawn@crypt", "frame-overrun @crypt")
		return found[1].CausedBy, found[0].ID
	}
	cause, burst := overrun(every(4, spawning(9, 20), spawning(0, 0)))
	equal(t, "the cause of bursts", cause, burst)
	cause, _ = overrun(every(4, spawning(1, 20), spawning(0, 0)))
	equal(t, "the cause of single spawns", cause, "")
}
