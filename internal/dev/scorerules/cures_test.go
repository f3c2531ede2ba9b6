package main

import (
	"flag"
	"regexp"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/sim"
)

var cureSeeds = flag.Int("cure-seeds", 2, "seeds on which each cure is tried")

// TestCuresWork plays each fault again, with the number that its finding gave.
func TestCuresWork(t *testing.T) {
	play := func(fault string, seed uint64, settings map[string]string) []analysis.Finding {
		run := trial{options: sim.Options{Faults: []string{fault}, Seed: seed, Set: settings}}
		if err := run.play(t.Context()); err != nil {
			t.Fatal(err)
		}
		return run.findings
	}
	number := regexp.MustCompile(`(?:A cap of|alike, so) (\d+)`)
	for fault, setting := range map[string]string{
		"pool-too-small": "pool.size", "sleep-cap-removed": "enemy.max_sleeps_per_pass", "spawn-limit-removed": "spawn.max_per_frame",
	} {
		for seed := range uint64(*cureSeeds) {
			f := play(fault, seed+1, nil)[0]
			cure := number.FindStringSubmatch(f.Advice)
			if cure == nil {
				t.Errorf("%s, seed %d: no number in: %s. %s", fault, seed+1, f.Title, f.Advice)
				continue
			}
			for _, left := range play(fault, seed+1, map[string]string{setting: cure[1]}) {
				t.Errorf("%s, seed %d: %s=%s leaves: %s", fault, seed+1, setting, cure[1], left.Title)
			}
		}
	}
}
