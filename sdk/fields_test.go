package sdk_test

import (
	"testing"

	"github.com/telemd/telemd/internal/dev/batchtest"
	"github.com/telemd/telemd/sdk"
)

func TestEveryFieldSurvivesTheQueueAndTheBatcher(t *testing.T) {
	want := batchtest.Full(t)
	want.TimeMS = nil     // The SDK records every frame, never samples.
	want.FrameMS[1] = 900 // Only a slow frame keeps its scopes.
	rec, daemon := overHTTPS(t, sdk.Options{Run: want.Run}, accept)
	rec.Stat("sched/run_queue") // Turns off the SDK's own stat.
	rec.SetZone(want.Zone)
	rec.SetPhase(want.Phase)
	endFrames(rec, want.StartMS)
	for i, ms := range want.FrameMS {
		for _, stat := range want.Stats {
			rec.Declare(stat.Info()).Set(float64(stat.Values[i]))
		}
		for _, event := range want.Events {
			if event.Frame == want.FirstFrame+uint64(i) {
				rec.Event(event.Kind, event.Name, event.Entity, "to", event.Attrs["to"])
			}
		}
		for _, scope := range want.Scopes {
			if scope.Frame == want.FirstFrame+uint64(i) {
				rec.AddScope(scope.Thread, scope.Name, scope.Subject, float64(scope.StartMS), float64(scope.MS))
			}
		}
		endFrames(rec, float64(ms))
	}
	if err := closeRun(rec); err != nil {
		t.Fatal(err)
	}
	batchtest.WantEqual(t, daemon.batches[len(daemon.batches)-1], want)
}
