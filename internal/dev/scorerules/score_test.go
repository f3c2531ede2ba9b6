package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/sim"
)

// With so few runs, the floors allow no miss and no false alarm.
func TestRulesCatchEveryFaultAndNothingElse(t *testing.T) {
	card, err := score(t.Context(), plan{seeds: 2, healthy: 16, firstSeed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if shortfalls := card.shortfalls(); len(shortfalls) > 0 {
		t.Errorf("%s\n%s", strings.Join(shortfalls, "\n"), card.findings(false))
	}
	played := map[string]bool{}
	for _, healthy := range card.healthy {
		played[healthy.options.Scenario+healthy.options.Device] = true
	}
	if want := len(sim.Scenarios()) * len(sim.Devices()); len(played) != want {
		t.Errorf("healthy runs cover %d pairs of scenario and device, want %d", len(played), want)
	}
}

func TestShortfalls(t *testing.T) {
	hitch := func(cause string) *trial {
		return &trial{findings: []analysis.Finding{{Rule: "hitch", Causes: []analysis.Cause{{Name: cause}, {Name: "spawn/ms"}}}}}
	}
	check := func(right, wrong, missed, alarms int, want ...string) {
		t.Helper()
		runs := func(n int, one *trial) []*trial { return slices.Repeat([]*trial{one}, n) }
		card := scorecard{
			faults: []faultScore{{
				sim.Fault{Name: "f", Rule: "hitch", Stat: "spawn/ms"},
				slices.Concat(runs(right, hitch("spawn/ms")), runs(wrong, hitch("cpu/gc")), runs(missed, &trial{})),
			}},
			healthy: slices.Concat(runs(alarms, hitch("cpu/gc")), runs(200-alarms, &trial{})),
		}
		if got := card.shortfalls(); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check(18, 1, 1, 2)
	check(18, 0, 2, 0, "f: hitch fired in 18 of 20 runs")
	check(17, 3, 0, 0, "f: the top cause was spawn/ms in 17 of 20 runs")
	check(20, 0, 0, 3, "200 healthy runs raised 3 findings")
}

func TestUnknownFault(t *testing.T) {
	if _, err := score(t.Context(), plan{only: "gremlins"}); err == nil || !strings.Contains(err.Error(), "gremlins") {
		t.Errorf("got %v", err)
	}
}
