package sim_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

func (r *recording) findings() []analysis.Finding {
	evaluator := rules.New(r.Run, &rules.Config{})
	for _, b := range r.batches {
		evaluator.Observe(b)
	}
	return evaluator.Finish(!r.ended())
}

func TestAFaultAloneShowsAndNeverGivesItsName(t *testing.T) {
	for _, fault := range sim.Faults() {
		r := play(t, sim.Options{Faults: []string{fault.Name}, Seed: 1})
		if r.Run.Scenario != fault.Scenario || r.Run.Device != fault.Device {
			t.Errorf("%s played %s on %s", fault.Name, r.Run.Scenario, r.Run.Device)
		}
		for _, b := range r.batches {
			if wire, err := b.Marshal(); err != nil || bytes.Contains(wire, []byte(fault.Name)) {
				t.Fatalf("%s is on the wire, or its batch is refused: %v", fault.Name, err)
			}
		}
		if fault.Strength == "" && !slices.ContainsFunc(r.findings(), func(f analysis.Finding) bool { return f.Rule == fault.Rule }) {
			t.Errorf("%s did not raise %s", fault.Name, fault.Rule)
		}
		if fault.Strength != "" {
			healthy := play(t, sim.Options{Scenario: fault.Scenario, Device: fault.Device, Seed: 1})
			if got := mostGrown(healthy, r); got != fault.Stat || r.Run.Settings[fault.Strength] == "1" {
				t.Errorf("%s adds most to %s, and says %s", fault.Name, got, fault.Stat)
			}
		}
	}
}

// mostGrown names the cost without children whose mean rose most.
func mostGrown(before, after *recording) (name string) {
	most := 0.0
	for _, stat := range after.Stats {
		hasChildren := slices.ContainsFunc(after.Stats, func(other telemetry.Stat) bool { return other.Info().Parent == stat.Name })
		if added := after.mean(stat.Name) - before.mean(stat.Name); stat.Info().Parent != "" && !hasChildren && added > most {
			name, most = stat.Name, added
		}
	}
	return name
}

func TestSlowDriftFollowsTheBuildsNumber(t *testing.T) {
	for build, want := range map[string]string{"n0": "1", "b7": "1.7", "cl-4112": "2.2", "release": "3", "": "3"} {
		r := play(t, sim.Options{Faults: []string{"slow-drift"}, Seconds: 1, Run: telemetry.Run{Build: build}})
		if got := r.Run.Settings["scale.props"]; got != want {
			t.Errorf("build %q has %s times the props, want %s", build, got, want)
		}
	}
}

func TestACrashedServerLeavesItsClientsToEnd(t *testing.T) {
	for _, r := range playAll(t, sim.Options{Faults: []string{"crash"}, Clients: 1, Seconds: 10}) {
		if r.ended() != (r.Run.Role == telemetry.RoleClient) || r.seconds() > 7.1 {
			t.Errorf("the %s played %v s, and ended: %v", r.Run.Role, r.seconds(), r.ended())
		}
	}
}
