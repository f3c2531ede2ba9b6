package significance

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/sim/internal/world"
)

func TestBucketsFillInOrderAndNeverOverflow(t *testing.T) {
	evictions := map[string]int{}
	for seed := range uint64(400) {
		rng := world.Stream(seed, "test")
		cfg, capacity := Config{Behind: 1 + 2*rng.Float64(), MaxScore: 20_000 * rng.Float64()}, 0
		for range 1 + rng.IntN(6) {
			size := rng.IntN(12)
			cfg.Sizes, capacity = append(cfg.Sizes, size), capacity+size
		}
		players := []world.Pose{{Facing: world.Heading(7 * rng.Float64())}}
		actors := make([]*Actor, rng.IntN(80))
		for i := range actors {
			actors[i] = &Actor{Pos: world.Heading(7 * rng.Float64()).Scale(10_000 * rng.Float64()), Modifier: 0.5 + rng.Float64()}
		}

		total, best := len(actors), cfg.MaxScore
		kept := cfg.Sort(actors, players, func(a *Actor, reason string) {
			total--
			evictions[reason]++
			best = min(best, a.Score)
			if (reason == ReasonScore) != (a.Score > cfg.MaxScore) {
				t.Fatalf("seed %d: score %v against %v was evicted for %s", seed, a.Score, cfg.MaxScore, reason)
			}
		})
		if len(kept) != total || (best < cfg.MaxScore && total != capacity) {
			t.Fatalf("seed %d: %d kept, %d not evicted, room for %d", seed, len(kept), total, capacity)
		}
		var want []int
		for bucket, size := range cfg.Sizes {
			want = append(want, slices.Repeat([]int{bucket}, size)...)
		}
		for rank, a := range kept {
			if a.Bucket != want[rank] || a.Score > best || (rank > 0 && a.Score < kept[rank-1].Score) {
				t.Fatalf("seed %d: rank %d is %+v with buckets %v", seed, rank, *a, cfg.Sizes)
			}
		}
	}
	if evictions[ReasonScore] == 0 || evictions[ReasonOverflow] == 0 {
		t.Fatalf("evictions = %v, want both kinds", evictions)
	}
}

func TestScoreFavoursWhatLiesAhead(t *testing.T) {
	f := func(x, y, modifier, want float64) {
		t.Helper()
		players := []world.Pose{{Facing: world.Vec{X: 1}}, {Pos: world.Vec{Y: 9000}, Facing: world.Vec{Y: 1}}}
		if got := (Config{Behind: 3}).Score(&Actor{Pos: world.Vec{X: x, Y: y}, Modifier: modifier}, players); got != want {
			t.Errorf("the score at %v,%v is %v, want %v", x, y, got, want)
		}
	}
	f(100, 0, 1, 100)
	f(0, 100, 1, 200)
	f(-100, 0, 1, 300)
	f(-100, 0, 0.5, 150)
	f(0, 9100, 1, 100)
}
