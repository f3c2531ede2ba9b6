package rules

import "testing"

func pooled(active, misses, ms float64) stats {
	return stats{"pool/sea/Fish/active": active, "pool/sea/Fish/free": max(16-active, 0), "pool/sea/Fish/misses": misses, "spawn/ms": ms, "game_ms": 20 + ms}
}

func TestPoolExhausted(t *testing.T) {
	s := newScript().play(2, pooled(16, 0, 0)).frame(pooled(17, 1, 45)).play(1, pooled(17, 0, 0)).frame(pooled(19, 2, 90)).play(1, pooled(9, 0, 0))
	found := s.want(t, "pool-exhausted sea/Fish@crypt", "hitch spawn/ms@crypt")
	says(t, found[0], "Pool sea/Fish ran out in crypt: 3 misses; a size of 19 would have served", "It held 16", "spawn/ms +90.0 ms")
	equal(t, "the hitch's cause", found[1].CausedBy, found[0].ID)
	s.with(t, "{pool-exhausted: {warmup_s: 10}, hitch: {off: true}}").want(t)
}

func TestAHarmlessMissIsOnlyInfo(t *testing.T) {
	f := newScript().play(2, pooled(16, 0, 0)).frame(pooled(16, 1, 1)).want(t, "pool-exhausted sea/Fish@crypt")[0]
	says(t, f, "1 miss; a size of 17")
	equal(t, "severity", f.Severity, "info")
}

func TestAMissDoesNotExplainAGPUHitch(t *testing.T) {
	s := newScript().play(2, stats{"gpu_ms": 20}).frame(stats{"gpu_ms": 90, "game_ms": 12, "pool/fish/misses": 1})
	equal(t, "cause", s.want(t, "pool-exhausted fish@crypt", "hitch gpu_ms@crypt")[1].CausedBy, "")
}

func TestPoolLeak(t *testing.T) {
	leaking := func(i int) stats {
		inUse := float64(10 + i/40%5)
		return stats{"pool/fish/in_use": inUse, "pool/fish/active": inUse + float64(i/100), "pool/fish/misses": float64(i % 2000 / 1999)}
	}
	found := newScript().vary(45, leaking).want(t, "pool-leak fish@", "pool-exhausted fish@crypt")
	says(t, found[0], "Pool fish loses about 30 objects a minute", "no longer in use")
	equal(t, "the misses' cause", found[1].CausedBy, found[0].ID)

	newScript().vary(90, func(i int) stats {
		return stats{"pool/fish/in_use": float64(i / 50), "pool/fish/active": float64(i/50 + 9)}
	}).want(t)
}

func TestPoolLeakWithoutInUse(t *testing.T) {
	newScript().vary(90, func(i int) stats { return stats{"pool/fish/active": float64(i/100 + i/40%5)} }).want(t, "pool-leak fish@")
	// A wave that builds up and ends, and a crowd that really is growing.
	newScript().vary(200, func(i int) stats { return stats{"pool/fish/active": float64(i / 50 % 40)} }).want(t)
	newScript().vary(90, func(i int) stats {
		return stats{"pool/fish/active": float64((i + 1) / 100), "spawn/count": float64(i % 100 / 99), "despawn/count": 0}
	}).want(t)
}

func TestPoolOversized(t *testing.T) {
	holding := func(size float64) func(int) stats {
		return func(i int) stats {
			return stats{"pool/fish/active": float64(i % 41), "pool/fish/free": size - float64(i%41)}
		}
	}
	f := newScript().vary(20, holding(400)).want(t, "pool-oversized fish@")[0]
	says(t, f, "Pool fish holds 400 objects; a size of 40 would have served", "360 were never needed")
	equal(t, "severity", f.Severity, "info")
	newScript().vary(20, holding(100)).want(t)
	newScript().vary(5, holding(400)).want(t)
	newScript().with(t, "pool-oversized: {ratio: 11}").vary(20, holding(400)).want(t)
}

func TestAHitchAmongHarmlessMissesIsNotTheirSymptom(t *testing.T) {
	missing := every(5, pooled(17, 1, 1), pooled(17, 0, 0))
	s := newScript().vary(4, missing).frame(stats{"pool/sea/Fish/misses": 1, "game_ms": 90, "cpu/gc": 70}).vary(2, missing)
	found := s.want(t, "pool-exhausted sea/Fish@crypt", "hitch cpu/gc@crypt")
	equal(t, "the hitch's cause", found[1].CausedBy, "")
	equal(t, "the misses' cost", causes(found[0]), "spawn/ms cost 1.0, rest 0.0")
}
