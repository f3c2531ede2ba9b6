package rules

import "testing"

func (s *script) move(entity uint64, from, to string, attrs ...string) *script {
	return s.event("tier", "wolf", entity, append(attrs, "from", from, "to", to)...)
}

func TestTierViolation(t *testing.T) {
	violates := func(s *script, phrase string) {
		t.Helper()
		f := s.frame(nil).want(t, "tier-violation wolf@crypt")[0]
		says(t, f, phrase)
		equal(t, "entity", f.Entity, 7)
	}
	allowed := func(s *script) {
		t.Helper()
		s.frame(nil).want(t)
	}
	violates(newScript().move(7, "full", "low", "state", "HitReact"), "wolf 7 dropped to low while HitReact in crypt")
	violates(newScript().move(7, "low", "hibernated", "class", "boss", "agent", "Greyback"), "Greyback (wolf 7) dropped to hibernated though it is a boss")
	violates(newScript().move(7, "low", "dormant", "state", "airborne"), "while airborne")
	violates(newScript().move(7, "low", "full").event("death", "wolf", 7).frame(nil).move(7, "full", "low"), "after its death")
	violates(newScript("wolf.tiers", "a, b, c").move(7, "b", "c", "state", "engaged"), "dropped to c")
	woken := func() *script { return newScript("wolf.min_awake_s", "2").move(7, "hibernated", "full") }
	violates(woken().play(1, nil).move(7, "full", "hibernated"), "1.0 s after waking")

	allowed(woken().play(2, nil).move(7, "full", "hibernated"))
	allowed(woken().play(0.25, nil).move(7, "full", "low"))
	allowed(newScript().move(7, "hibernated", "full").play(1, nil).move(7, "full", "hibernated"))
	allowed(newScript().move(7, "low", "full", "state", "engaged"))
	allowed(newScript().move(7, "full", "low", "class", "boss", "state", "airborne"))
	allowed(newScript().move(7, "b", "c", "state", "engaged"))
	allowed(newScript("wolf.tiers", "a,b,c").move(7, "c", "b", "state", "engaged"))
	allowed(newScript().move(7, "low", "full").event("death", "wolf", 7).event("spawn", "wolf", 7).move(7, "full", "low"))
	allowed(newScript().with(t, "tier-violation: {full_states: [casting]}").move(7, "full", "low", "state", "engaged"))
}

func TestViolationsOfASystemAreOneFinding(t *testing.T) {
	s := newScript()
	for entity := range uint64(40) {
		s.move(entity+1, "full", "low", "state", "engaged").play(1, nil)
	}
	says(t, s.want(t, "tier-violation wolf@crypt")[0], "one of 40 violations", "wolf 1, wolf 2, wolf 3, wolf 4, wolf 5.")
}

// flap moves agents round the tiers, one move every so many seconds.
func flap(s *script, agents, moves int, seconds float64, tiers ...string) *script {
	for i := range moves {
		for entity := range uint64(agents) {
			s.move((entity+1)<<12, tiers[i%len(tiers)], tiers[(i+1)%len(tiers)])
		}
		s.play(seconds, nil)
	}
	return s
}

func TestTierFlapping(t *testing.T) {
	const flapping = "tier-flapping wolf@crypt"
	says(t, flap(newScript(), 10, 8, 1, "near", "far").want(t, flapping)[0], "10 wolf agents kept switching between tiers far and near")
	flap(newScript(), 10, 12, 0.8, "hibernated", "full", "low").want(t, flapping)
	says(t, flap(newScript(), 10_000, 6, 1, "near", "far").want(t, flapping)[0], "At least 128")
	flap(newScript(), 2, 60, 0.5, "near", "far").want(t, flapping)

	flap(newScript(), 4, 20, 0.25, "near", "far").want(t)
	flap(newScript(), 10, 30, 3, "near", "far").want(t)
	flap(newScript(), 10, 8, 1, "0", "1", "2", "3", "4", "3", "2", "1").want(t)
}
