package density

import (
	"fmt"
	"slices"
	"testing"

	"github.com/telemd/telemd/sim/internal/world"
)

func count(spawners []Spawner) (environment, content int) {
	for _, s := range spawners {
		if s.Environment {
			environment++
		}
	}
	return environment, len(spawners) - environment
}

func TestCapBindsOnlyEnvironmentSpawners(t *testing.T) {
	for seed := range uint64(300) {
		rng := world.Stream(seed, "test")
		spawners := make([]Spawner, rng.IntN(100))
		for i := range spawners {
			spawners[i] = Spawner{Name: fmt.Sprint(rng.Uint64()), Environment: rng.IntN(3) > 0}
		}
		policy := Policy{Chance: min(1.3*rng.Float64(), 1), Cap: rng.IntN(40)}
		fired := policy.Activate(spawners, seed)

		allEnvironment, allContent := count(spawners)
		environment, content := count(fired)
		room := allEnvironment
		if policy.Cap > 0 {
			room = min(room, policy.Cap)
		}
		if content != allContent || environment > room || (policy.Chance == 1 && environment != room) {
			t.Fatalf("seed %d, %+v: %d of %d environment and %d of %d content spawners fired", seed, policy, environment, allEnvironment, content, allContent)
		}
		rng.Shuffle(len(spawners), func(i, j int) { spawners[i], spawners[j] = spawners[j], spawners[i] })
		if !slices.Equal(fired, policy.Activate(spawners, seed)) {
			t.Fatalf("seed %d: the order of loading changed which spawners fire", seed)
		}
	}
}

func TestChanceIsRolledFromTheSeed(t *testing.T) {
	spawners := make([]Spawner, 2000)
	for i := range spawners {
		spawners[i] = Spawner{Name: fmt.Sprint(i), Environment: true}
	}
	first, second := Policy{Chance: 0.25}.Activate(spawners, 1), Policy{Chance: 0.25}.Activate(spawners, 2)
	if len(first) < 430 || len(first) > 570 || slices.Equal(first, second) {
		t.Fatalf("%d and %d fired; want two different sets of about 500", len(first), len(second))
	}
}
