package rules_test

import (
	"fmt"

	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/telemetry"
)

func Example() {
	batch := &telemetry.Batch{
		Run:        telemetry.Run{ID: "r-7f3a", Game: "keep", Device: "deck", Settings: map[string]string{"r.ViewDistanceScale": "0.6"}},
		FirstFrame: 1020, StartMS: 34012.5, Zone: "stairs",
		FrameMS: []float32{33.1, 33.4, 71.0},
		Stats: []telemetry.Stat{
			{Name: "gpu/BasePass", Values: []float32{6.1, telemetry.Absent(), 6.2}},
			{Name: "sleeps/enemy", Values: []float32{0, 0, 23}},
		},
		Events: []telemetry.Event{
			{Frame: 1021, Kind: "zone", Name: "crypt"},
			{Frame: 1022, Kind: "tier", Name: "enemy", Entity: 88, Attrs: map[string]string{"from": "low", "to": "hibernated", "state": "idle"}},
		},
	}
	evaluator := rules.New(batch.Run, nil)
	evaluator.Observe(batch)
	for _, f := range evaluator.Changed() {
		fmt.Printf("%s: %s\n  %s\n", f.Rule, f.Title, f.Detail)
	}
	// Output:
	// hibernate-spike: 23 enemy agents fell asleep in one frame in crypt (71.0 of 33.3 ms)
	//   The limit is 8 sleeps a frame.
	// hitch: Hitch of 71 ms in crypt
	//   Frame 1022 took 71.0 ms, against a usual 33.2. No stat accounts for most of it. Up to 23 enemy agents fell asleep in one frame.
}
