package fleet

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

type builder struct{ model.Fleet }

// add gives the first slow of some runs a p95 of twice their budget. A machine named * is a new one for each run.
func (b *builder) add(runs, slow int, traits ...string) *builder {
	if b.Traits == nil {
		b.Traits = map[string]map[string][]int{}
	}
	for i := range runs {
		for _, trait := range traits {
			key, value, _ := strings.Cut(strings.Replace(trait, "*", strconv.Itoa(len(b.Runs)), 1), "=")
			if b.Traits[key] == nil {
				b.Traits[key] = map[string][]int{}
			}
			b.Traits[key][value] = append(b.Traits[key][value], len(b.Runs))
		}
		b.Runs = append(b.Runs, model.FleetRun{Slow: i < slow, BudgetMS: 10, FrameMS: analysis.Distribution{P95: 10 + 10*float64(count(i < slow))}})
	}
	return b
}

func TestApart(t *testing.T) {
	f := func(b *builder, want string) {
		t.Helper()
		got := ""
		if apart := New(b.Fleet).Apart(); apart != nil {
			got = apart.Summary
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	rest := func() *builder { return new(builder).add(152, 3, "machine=*", "gpu=RTX 3060", "driver=552") }
	f(rest().add(20, 0, "gpu=Iris Xe", "driver=30.0.100").add(28, 26, "gpu=Iris Xe", "driver=31.0.101"),
		"driver 31.0.101 on Iris Xe: 26 of 28 slow, against 3 of 172")
	f(rest().add(28, 26, "gpu=Iris Xe", "driver=31.0.101"), "GPU Iris Xe: 26 of 28 slow, against 3 of 152; these runs cannot tell it from driver 31.0.101")
	f(rest().add(28, 26, "gpu=RTX 3060", "setting.rt=on"), "setting rt=on: 26 of 28 slow, against 3 of 152")
	// One machine says nothing of its GPU.
	f(rest().add(28, 28, "machine=attic", "gpu=Iris Xe"), "machine attic: 28 of 28 slow, against 3 of 152")
	f(rest().add(2, 2, "gpu=Iris Xe"), "")
	f(rest().add(28, 28, "gpu=RTX 3060", "label.capture.file=a.csv"), "")
	f(new(builder).add(20, 20, "gpu=A").add(20, 20, "gpu=B"), "")
	f(new(builder), "")
}

func TestASmallGroupShowsItsDoubt(t *testing.T) {
	f := func(b *builder, by, doubt string, low float64) {
		t.Helper()
		all := New(b.Fleet)
		if g := all.Describe(by, all.Cut(by)[0]); g.Doubt != doubt || math.Abs(g.SlowLow-low) > 0.01 {
			t.Errorf("the doubt is %q from %.2f, want %q from %.2f", g.Doubt, g.SlowLow, doubt, low)
		}
	}
	f(new(builder).add(28, 28, "machine=*"), "gpu", "", 0.88)
	f(new(builder).add(2, 2), "gpu", "only 2 runs", 0.34)
	f(new(builder).add(28, 28, "machine=attic"), "gpu", "only 1 machine", 0.21)
	f(new(builder).add(28, 28, "machine=attic"), "machine", "", 0.88)
	f(new(builder).add(28, 28, "machine=attic").add(5, 5, "machine=*"), "gpu", "one machine played 28 runs", 0.26)
}

func TestSpellingsAreNothingToCutBy(t *testing.T) {
	b := new(builder).add(2, 0, "gpu=RTX 3060", "device=pc", "label.team=ai").add(2, 0, "gpu=GeForce RTX 3060", "device=pc", "os=Linux")
	if keys := strings.Join(New(b.Fleet).Overview("gpu").Keys, " "); keys != "os label.team" {
		t.Errorf("the keys are %s", keys)
	}
}

func TestTails(t *testing.T) {
	f := func(logP, want float64) {
		t.Helper()
		if got := math.Exp(logP); math.Abs(got-want) > want*1e-6 {
			t.Errorf("got %g, want %g", got, want)
		}
	}
	tea := draw{from: 8, marked: 4, taken: 4}
	f(tea.logTail(4), 1.0/70)
	f(tea.logTail(3), 17.0/70)
	f(logTailOfSum([]draw{tea}, 3), 17.0/70)
	f(logTailOfSum([]draw{tea, tea}, 7), (1+2*16.0)/(70*70))
	f(logTailOfSum([]draw{{from: 4, marked: 3, taken: 3}}, 3), 1.0/4)
}
