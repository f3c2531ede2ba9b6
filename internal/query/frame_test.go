package query_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// spike returns 200 values, of which the one at an index stands out.
func spike(usual float32, at int, value float32) []float32 {
	values := slices.Repeat([]float32{usual}, 200)
	values[at] = value
	return values
}

// isCause reports whether one stat has the 80 ms of a hitch.
func isCause(causes []analysis.Cause, name string) bool {
	return len(causes) == 1 && causes[0].Name == name && math.Abs(causes[0].MS-80) < 1
}

func TestTheInspectorExplainsAHitchAsItsFindingDoes(t *testing.T) {
	d := daemontest.Start(t)
	for run, c := range map[string]struct {
		stats []telemetry.Stat
		want  string
	}{
		"timers-a-row-early": {
			[]telemetry.Stat{{Name: "game_ms", Values: spike(15, 149, 95)}, {Name: "cpu/gc", Values: spike(0, 149, 80)}},
			"cpu/gc",
		},
		"in-present":               {[]telemetry.Stat{{Name: "wait/present", Values: spike(1, 150, 81)}}, "wait/present"},
		"stored-present-row-early": {[]telemetry.Stat{{Name: "MsInPresentAPI", Unit: "ms", Values: spike(1, 149, 81)}}, "MsInPresentAPI"},
		"stored-cpu-busy-waits-for-the-gpu": {
			[]telemetry.Stat{{Name: "game_ms", Values: spike(16, 150, 96)}, {Name: "gpu_ms", Values: spike(15, 150, 95)}, {Name: "SyncInterval", Values: spike(0, 0, 0)}},
			"gpu_ms",
		},
	} {
		d.Send(&telemetry.Batch{Run: telemetry.Run{ID: run, Game: "keep"}, FrameMS: spike(16, 150, 96), Stats: c.stats, Last: true})
		d.WaitFinal(run)
		found := d.Findings(model.FindingFilter{Run: []string{run}})
		if len(found) != 1 || !isCause(found[0].Causes, c.want) {
			t.Fatalf("%s: the findings are %+v, want one caused by %s", run, found, c.want)
		}
		got, err := client.Get[api.Frame](t.Context(), d.Client, fmt.Sprintf("/runs/%s/frames/%d", run, found[0].WorstFrame), nil)
		if err != nil || !isCause(got.Causes, c.want) {
			t.Errorf("%s: the inspector's causes are %v (error %v), want %s", run, got.Causes, err, c.want)
		}
	}
}
