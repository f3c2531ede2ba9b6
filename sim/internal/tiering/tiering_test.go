package tiering

import (
	"math/rand/v2"
	"testing"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// randomWorld is agents and players who jump about, fight, die and get hurt at random.
type randomWorld struct {
	*System
	t       *testing.T
	seed    uint64
	rng     *rand.Rand
	living  []*Agent
	players []world.Pose
	now     float64
	wokeAt  map[*Agent]float64

	sleeps, wakes int
}

func newRandomWorld(t *testing.T, seed uint64) *randomWorld {
	rng := world.Stream(seed, "test")
	cfg := Config{Hibernation: true, Interval: 0.5 * rng.Float64(), MinAwake: 3 * rng.Float64(), MaxSleeps: 1 + rng.IntN(10)}
	cfg.DetailDistance = 4000 * rng.Float64()
	cfg.WakeDistance = cfg.DetailDistance + 3000*rng.Float64()
	cfg.SleepDistance = cfg.WakeDistance + 2000*rng.Float64()
	w := &randomWorld{t: t, seed: seed, rng: rng, players: make([]world.Pose, 1+rng.IntN(4)), wokeAt: map[*Agent]float64{}}
	w.System = New(cfg, w.checkMove)
	for id := range 1 + rng.IntN(80) {
		a := &Agent{ID: uint64(id), Pos: w.anywhere(), Boss: rng.IntN(10) == 0}
		w.Register(a, 0)
		w.living = append(w.living, a)
	}
	return w
}

func (w *randomWorld) anywhere() world.Vec {
	return world.Vec{X: 30_000 * w.rng.Float64(), Y: 30_000 * w.rng.Float64()}
}

func (w *randomWorld) require(holds bool, what string, a *Agent) {
	if !holds {
		w.t.Helper()
		w.t.Fatalf("seed %d at %.2f s: %s: %+v", w.seed, w.now, what, a)
	}
}

func (w *randomWorld) checkMove(a *Agent, from Tier) {
	_, distance := world.Nearest(w.players, a.Pos)
	if a.Tier == Hibernated {
		w.sleeps++
		w.require(!a.Boss && !a.Fighting && !a.Airborne, "an exempt agent slept", a)
		w.require(w.now-w.wokeAt[a] > w.MinAwake, "an agent slept just after waking", a)
		w.require(distance > w.SleepDistance, "an agent slept within the sleep distance", a)
	}
	if from == Hibernated {
		w.wakes++
		w.wokeAt[a] = w.now
		w.require(a.Tier == Full, "an agent woke into less than full detail", a)
		w.require(a.Reason != ReasonDistance || distance < w.WakeDistance, "an agent woke inside the hysteresis band", a)
	}
}

func (w *randomWorld) stir() {
	w.now += 0.2 * w.rng.Float64()
	if w.rng.IntN(10) == 0 {
		w.players[w.rng.IntN(len(w.players))].Pos = w.anywhere()
	}
	i := w.rng.IntN(len(w.living))
	switch a := w.living[i]; {
	case w.rng.IntN(60) == 0 && len(w.living) > 1:
		w.Kill(a)
		w.require(a.Tier == Full, "a corpse is degraded", a)
		w.living = append(w.living[:i], w.living[i+1:]...)
	case a.Tier != Hibernated:
		a.Fighting, a.Airborne = w.rng.IntN(4) == 0, w.rng.IntN(4) == 0
	case w.rng.IntN(3) == 0:
		w.Damage(a, w.now)
		w.require(a.Tier == Full, "damage did not wake a sleeper", a)
	}
}

func (w *randomWorld) checkPass(examined, sleeps int) {
	w.require(examined == len(w.living), "the pass looked at a corpse, or missed an agent", nil)
	w.require(sleeps <= w.MaxSleeps, "the sleep cap was passed", nil)
	w.require(w.Due == 0 || sleeps == w.MaxSleeps, "a sleep was put off with the cap not reached", nil)
	for _, a := range w.living {
		_, distance := world.Nearest(w.players, a.Pos)
		w.require(!(a.Fighting || distance <= w.DetailDistance) || a.Tier == Full, "a near or fighting agent is degraded", a)
		w.require(distance >= w.WakeDistance || a.Tier != Hibernated, "a wake was put off", a)
		w.require(a.Tier != Full || a.Fighting || distance <= w.DetailDistance || w.wokeAt[a] == w.now, "a far agent kept full detail", a)
	}
}

func TestInvariantsHoldInRandomWorlds(t *testing.T) {
	sleeps, wakes, capped := 0, 0, 0
	for seed := range uint64(150) {
		w := newRandomWorld(t, seed)
		for range 300 {
			w.stir()
			before := w.sleeps
			if examined := w.Update(w.now, w.players); examined > 0 {
				w.checkPass(examined, w.sleeps-before)
				capped += min(w.Due, 1)
			}
		}
		sleeps, wakes = sleeps+w.sleeps, wakes+w.wakes
	}
	if sleeps < 1000 || wakes < 1000 || capped < 100 {
		t.Fatalf("the worlds are too quiet to prove much: %d sleeps, %d wakes, %d capped passes", sleeps, wakes, capped)
	}
}

func TestMasterSwitchWakesEveryoneAndCountsWhoIsDue(t *testing.T) {
	s := New(Configure(setting.New()), func(*Agent, Tier) {})
	agents, players := make([]Agent, 20), make([]world.Pose, 1)
	for i := range agents {
		agents[i].Pos.X = 9000
		s.Register(&agents[i], 0)
	}
	want := func(now float64, tier Tier, count, due int) {
		t.Helper()
		s.Update(now, players)
		got := 0
		for _, a := range agents {
			if a.Tier == tier {
				got++
			}
		}
		if got != count || s.Due != due {
			t.Fatalf("at %v s, %d are %s and %d due; want %d and %d", now, got, Names()[tier], s.Due, count, due)
		}
	}
	want(1, Low, 20, 0)
	want(3, Hibernated, 8, 12)
	want(3.1, Hibernated, 8, 12) // No pass is due yet.
	want(3.3, Hibernated, 16, 4)
	want(3.6, Hibernated, 20, 0)
	s.Hibernation = false
	want(4, Full, 20, 0)
	want(7, Low, 20, 20)
}
