package gate_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
)

// ragged is a history of any length, load and cost, whose stats come and go or fall to 0.
func ragged(random *rand.Rand) (builds []gate.Build) {
	c := crawler{ReportsWait: random.IntN(2) == 0, Calibrates: random.IntN(3) == 0, Undeclared: random.IntN(3) == 0}
	spoilt := random.Float64() * random.Float64() / 2
	for range 1 + random.IntN(25) {
		switch random.IntN(8) {
		case 0:
			c.Dearer = added{"cpu/audio": random.NormFloat64() / 3, "tier_ms/enemy/high": random.Float64()}
		case 1:
			c.Load = random.ExpFloat64()
		case 2:
			c.AllDearer, c.MoreEnemies = float64(random.IntN(3))/12, float64(random.IntN(3)-1)
		}
		build := c.Build(random, 1+random.IntN(3))
		for _, run := range build {
			zone := &run.Zones[0]
			zone.Stats = slices.DeleteFunc(zone.Stats, func(analysis.StatSummary) bool { return random.Float64() < spoilt })
			for i := range zone.Stats {
				if random.Float64() < spoilt/2 {
					zone.Stats[i].Mean = 0
				}
			}
		}
		builds = append(builds, build)
	}
	return builds
}

func TestRaggedHistoriesGiveFiniteFigures(t *testing.T) {
	for seed := range 600 {
		builds := ragged(newHistory(seed).random)
		opts := gate.Options{Baseline: gate.Baseline(seed % 3), Lenient: seed%9 == 2, AtUsualSpeed: seed%2 == 0}
		result := gate.Judge(builds, opts)
		// JSON has no NaN or infinity.
		if _, err := json.Marshal([]any{result, gate.Follow(builds, "", "cpu/audio", opts)}); err != nil {
			t.Fatalf("seed %d: %v in %+v", seed, err, result)
		}
		for _, s := range result.Shifts {
			if s.Previous >= s.First || s.First > s.Reached || s.Reached >= len(builds) || s.Undone != 0 && s.Undone <= s.First {
				t.Fatalf("seed %d: the builds of %+v are out of order", seed, s)
			}
		}
	}
}
