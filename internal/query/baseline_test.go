package query

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/telemetry"
)

func TestAHitchHasTheBaselineOfItsFinding(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		var batches []telemetry.Batch
		next := uint64(0)
		for range 6 {
			b := telemetry.Batch{FirstFrame: next + uint64(random.IntN(4)/3), Zone: fmt.Sprint("room", random.IntN(2))}
			level := 8 + 20*random.Float32()
			for range 10 + random.IntN(100) {
				b.FrameMS = append(b.FrameMS, level+6*random.Float32())
			}
			batches, next = append(batches, b), b.EndFrame()
		}
		batches[random.IntN(5)].Phase = "menu"
		last := batches[5].FrameMS
		last[len(last)-1] = 200

		evaluator := rules.New(telemetry.Run{TargetFPS: 60}, nil)
		for i := range batches {
			evaluator.Observe(&batches[i])
		}
		found := slices.DeleteFunc(evaluator.Finish(false), func(f analysis.Finding) bool { return f.Rule != "hitch" })
		timeline := timelineOf(batches...)
		ms, _ := baselineOf(timeline, len(timeline.Frame)-1, 1000.0/60*(1+analysis.BudgetMargin), false).of(timeline.FrameMS, 0)
		if len(found) != 1 || !strings.Contains(found[0].Detail, fmt.Sprintf("a usual %.1f.", ms)) {
			t.Errorf("seed %d: a normal frame takes %.1f ms, but the findings are %+v", seed, ms, found)
		}
	}
}
