package perception

import (
	"testing"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// overload plays a schedule whose guards change their minds, and returns its longest wait and its bound.
func overload(t *testing.T, seed uint64, unfair bool) (longest, bound float64) {
	const frame = 0.02
	rng := world.Stream(seed, "test")
	s := Scheduler{MaxPerFrame: 1 + rng.IntN(4), BySignificance: unfair}
	turns := make([]*Turn, 40+rng.IntN(40))
	for i := range turns {
		turns[i] = &Turn{ID: i, Significance: rng.Float64(), Interval: 0.1, Beat: -rng.Float64()}
	}
	lastRan := make([]float64, len(turns))
	for now := 0.0; now < 15; now += frame * (0.5 + 0.5*rng.Float64()) {
		if changed := turns[1+rng.IntN(len(turns)-1)]; rng.IntN(20) == 0 {
			changed.Significance, changed.Interval = rng.Float64(), 0.1*float64(1+rng.IntN(2))
		}
		turns[0].Significance = 0
		f := s.Next(turns, now)
		if len(f.Run) > s.MaxPerFrame || (f.Deferred > 0 && len(f.Run) < s.MaxPerFrame) {
			t.Fatalf("seed %d: %d passes ran and %d were deferred, under a cap of %d", seed, len(f.Run), f.Deferred, s.MaxPerFrame)
		}
		for _, turn := range f.Run {
			if turn.Elapsed != now-lastRan[turn.ID] {
				t.Fatalf("seed %d: a pass covers %v s, and the last was %v s ago", seed, turn.Elapsed, now-lastRan[turn.ID])
			}
			lastRan[turn.ID] = now
		}
		longest = max(longest, f.LongestWait)
		if gap := now - lastRan[0]; gap > longest+turns[0].Interval+2*frame {
			t.Fatalf("seed %d: a guard has gone %v s without a pass, and the longest wait reported is %v s", seed, gap, longest)
		}
	}
	return longest, s.WaitBound(len(turns), frame)
}

func TestNoGuardStarves(t *testing.T) {
	for seed := range uint64(30) {
		if longest, bound := overload(t, seed, false); longest > bound {
			t.Fatalf("seed %d: a pass waited %v s, over the bound of %v s", seed, longest, bound)
		}
	}
}

func TestRankingBySignificanceAloneStarves(t *testing.T) {
	if longest, bound := overload(t, 1, true); longest <= bound {
		t.Fatalf("the longest wait is %v s, within the bound of %v s", longest, bound)
	}
}

func TestTiers(t *testing.T) {
	f := func(policy Policy, s GuardState, want int) {
		t.Helper()
		if got := TierOf(policy(s)); got != want {
			t.Errorf("%+v is tier %d, want %d", s, got, want)
		}
	}
	f(Balanced, GuardState{}, 1)
	f(Balanced, GuardState{Distance: 22_400}, 3)
	f(Balanced, GuardState{Distance: 22_600}, Suspended)
	f(Balanced, GuardState{Distance: 25_900, Awareness: 1}, 0)
	f(Balanced, GuardState{Distance: 26_100, Awareness: 1}, 1)
	f(Balanced, GuardState{Distance: 90_000, Engaged: true}, 0)
	f(ByDistance, GuardState{Distance: 25_900, Awareness: 1}, Suspended)
	f(CaptainsFirst, GuardState{Distance: 90_000, Captain: true}, 0)
	f(CaptainsFirst, GuardState{Distance: 90_000}, Suspended)
}

func TestIntervalsAndTraces(t *testing.T) {
	f := func(set map[string]string, tier int, far bool, interval float64, traces int) {
		t.Helper()
		c := Configure(setting.New(set))
		quality := c.Near
		if far {
			quality = c.Far
		}
		if gotInterval, gotTraces := c.IntervalOf(tier, quality), c.Traces(10, quality); gotInterval != interval || gotTraces != traces {
			t.Errorf("%v at tier %d: %v s and %d traces, want %v s and %d", set, tier, gotInterval, gotTraces, interval, traces)
		}
	}
	type set = map[string]string
	f(nil, 0, false, 0.1, 50)
	f(nil, 3, false, 2, 50)
	f(nil, Suspended, false, 0, 50)
	f(nil, 0, true, 0.5, 10)
	f(set{"perception.channels": "3", "perception.target_light": "on"}, 1, false, 0.2, 160)
	f(set{"perception.target_light": "on", "quality.skip_light": "on"}, 1, false, 0.2, 50)
	f(set{"perception.statistical": "on"}, Suspended, false, 0.4, 50)
	f(set{"perception.statistical": "on", "perception.interval_s": "0.05"}, 3, false, 0.25, 50)
	f(set{"perception.preset": "30-80"}, 0, false, 0.2, 12)
	f(set{"perception.preset": "30-80", "perception.target_slots": "2"}, 0, false, 0.2, 6)
}

func TestGridFindsWhatAFullSearchDoes(t *testing.T) {
	for seed := range uint64(100) {
		rng := world.Stream(seed, "test")
		pawns := make([]world.Vec, 200)
		for i := range pawns {
			pawns[i] = world.Heading(7 * rng.Float64()).Scale(60_000 * rng.Float64())
		}
		grid, none := Grid{Cell: 1500, MaxCells: 12}, Grid{}
		grid.Rebuild(pawns)
		none.Rebuild(pawns)
		reach := 30_000 * rng.Float64()
		found, examined := grid.Count(pawns[0], reach)
		want, _ := none.Count(pawns[0], reach)
		if found != want || (examined == len(pawns)) != (reach > 18_000) {
			t.Fatalf("seed %d: within %.0f, found %d of %d by looking at %d", seed, reach, found, want, examined)
		}
	}
}
