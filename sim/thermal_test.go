package sim_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/sim"
)

var thermalSeeds = flag.Uint64("thermal-seeds", 1, "how many seeds TestHeatIsToldFromASlowBuild plays")

// With -v, this prints the figures of docs/sensors.md.
func TestHeatIsToldFromASlowBuild(t *testing.T) {
	f := func(fault, scale string, wantBlamed, wantFound bool) {
		t.Helper()
		var blamed, unsure, builds uint64
		for seed := range *thermalSeeds {
			options := sim.Options{
				Scenario: "dungeon", Device: "deck", Seconds: 60, Seed: seed + 1, Faults: strings.Fields(fault),
				Set: map[string]string{"device.sensors": "true", "scale.all": scale},
			}
			for _, found := range play(t, options).findings() {
				switch {
				case found.Rule != "throttled":
				case found.Severity == analysis.SeverityWarning:
					blamed++
				case strings.Contains(found.Title, "cannot tell"):
					unsure++
				default:
					builds++
				}
			}
		}
		t.Logf("%q at %s times the cost: %d blame the machine, %d cannot tell, %d blame the build too", fault, scale, blamed, unsure, builds)
		if (blamed == *thermalSeeds) != wantBlamed || !wantBlamed && blamed > 0 || (blamed+unsure+builds > 0) != wantFound {
			t.Error("that is not what was planted")
		}
	}
	f("overheating", "1", true, true)
	f("", "1.8", false, false)
	f("overheating", "1.8", false, true)
	f("overheating", "0.4", false, false)
}
