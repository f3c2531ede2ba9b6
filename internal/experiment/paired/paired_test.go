package paired_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/desk"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/experiment/speed"
)

// By symmetry, each way of signing some sizes is as likely. The evidence must average 1 over them, whatever the sizes.
func TestTheBetIsFair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		sizes := make(paired.Rises, 7)
		for i := range sizes {
			sizes[i] = 0.03 * math.Exp(2*random.NormFloat64())
		}
		mean := 0.0
		for signs := range 1 << len(sizes) {
			rises := slices.Clone(sizes)
			for i := range rises {
				rises[i] *= float64(1 - 2*(signs>>i&1))
			}
			mean += rises.Above(0) / float64(int(1)<<len(sizes))
		}
		if math.Abs(mean-1) > 1e-9 {
			t.Errorf("the mean evidence is %v for %v", mean, sizes)
		}
	}
}

func TestBoundsAndEstimateShrugOffASlowRun(t *testing.T) {
	rises := paired.Rises{0.08, 0.1, 0.07, 0.09, -0.9, 0.11, 0.08, 0.1, 0.09, 0.07, 0.1, 0.09}
	if low, high, ok := rises.Bounds(); !ok || low < 0 || low > 0.08 || high < 0.09 || high > 0.15 || math.Abs(rises.Estimate()-0.087) > 0.005 {
		t.Errorf("%v from %v to %v (%v)", rises.Estimate(), low, high, ok)
	}
	if _, _, ok := rises[:paired.FewestPairs-1].Bounds(); ok {
		t.Error("too few pairs have bounds")
	}
}

func compare(t *testing.T, player paired.Player) paired.Test {
	t.Helper()
	series := paired.Series{Player: player, MaxRuns: 60}
	test, err := series.Compare(t.Context(), "a", "b", math.Log(1.05), func(paired.Test) {})
	if err != nil {
		t.Fatal(err)
	}
	return test
}

func costing(m desk.Machine, b float64) paired.Player {
	return m.Start(1).Player(func(build string) (float64, error) { return map[string]float64{"a": 1, "b": b}[build], nil })
}

func TestVerdicts(t *testing.T) {
	busy := desk.Machine{Noise: 0.4, SystemNoise: 0.01}
	for _, c := range []struct {
		machine desk.Machine
		b       float64
		want    paired.Outcome
	}{
		{desk.Machine{}, 1, paired.Within}, {desk.Machine{}, 1.03, paired.Within}, {desk.Machine{}, 1.06, paired.Worse}, {desk.Machine{}, 0.5, paired.Within},
		{desk.Machine{Drift: 0.02}, 1, paired.Within}, {desk.Machine{Noise: 0.4}, 1, paired.Undecided}, {busy, 1, paired.Within}, {busy, 1.1, paired.Worse},
	} {
		if test := compare(t, costing(c.machine, c.b)); test.Outcome != c.want {
			t.Errorf("%+v at %v: outcome %d after %d pairs, want %d", c.machine, c.b, test.Outcome, len(test.Pairs), c.want)
		}
	}
}

func TestAGaugeNeitherHidesNorInventsARise(t *testing.T) {
	// Each alters B's runs.
	for name, c := range map[string]struct {
		value, systems float64
		want           paired.Outcome
	}{"every system slows alike": {1.2, 1.2, paired.Worse}, "the gauge gets faster": {1, 0.8, paired.Within}} {
		player := costing(desk.Machine{Noise: 0.02, SystemNoise: 0.001}, 1)
		test := compare(t, func(ctx context.Context, build, stage string) (paired.Played, error) {
			played, err := player(ctx, build, stage)
			if build == "b" {
				played.Value *= c.value
				for system := range played.CPU {
					played.CPU[system] *= c.systems
				}
			}
			return played, err
		})
		if test.Outcome != c.want {
			t.Errorf("when %s, the outcome is %d", name, test.Outcome)
		}
	}
}

func TestPairsAreBalancedAndNeverSpanAPause(t *testing.T) {
	var order strings.Builder
	test := compare(t, func(_ context.Context, build, _ string) (paired.Played, error) {
		order.WriteString(build)
		session := 1 + min(order.Len()/6, 1)
		return paired.Played{Run: speed.Run{Value: float64(session)}, Session: session}, nil
	})
	// Two warm-ups and a pair; then one that the pause splits, with the new session's warm-up in it.
	if want := "ab" + "ab" + "baa" + "ba" + "ab" + "ba" + "ab"; order.String() != want || slices.Max(test.Rises) != 0 {
		t.Errorf("played %s, want %s; the rises are %v", &order, want, test.Rises)
	}
}
