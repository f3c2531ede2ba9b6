// Package batchtest helps tests show that code which copies a batch keeps every field.
package batchtest

import (
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/telemd/telemd/telemetry"
)

// Full returns a valid batch with every field set. It fails the test if a field
// has been added to the batch and not here, so no copy can drop one unnoticed.
func Full(t testing.TB) *telemetry.Batch {
	t.Helper()
	b := &telemetry.Batch{
		Run: telemetry.Run{
			ID: "r-1", Game: "keep", Build: "cl-1", BuildTime: time.Date(2026, 3, 2, 1, 0, 0, 0, time.UTC), Branch: "main",
			Commit: "9be1c07", BuildConfig: "Test", Kind: telemetry.KindNightly, Device: "deck", Machine: "deck-07",
			Hardware: telemetry.Hardware{CPU: "zen", GPU: "vangogh", Driver: "mesa", OS: "linux"},
			Scenario: "tour", Config: "low", TargetFPS: 30, Started: time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC),
			Match: "friday", Role: telemetry.RoleServer, Source: "sim", Sampled: true,
			Labels: map[string]string{"team": "ai"}, Settings: map[string]string{"r.ViewDistanceScale": "0.6"},
		},
		FirstFrame: 1, StartMS: 1000, Zone: "stairs", Phase: telemetry.PhaseMenu, Last: true,
		FrameMS: []float32{16, 17}, TimeMS: []float64{1000, 1016},
		Stats:  []telemetry.Stat{{Name: "ping", Values: []float32{40, 41}, Unit: "ms", Better: telemetry.BetterLower, Parent: "net"}},
		Events: []telemetry.Event{{Frame: 2, Kind: telemetry.EventTier, Name: "enemy", Entity: 88, Attrs: map[string]string{"to": "low"}}},
		Scopes: []telemetry.Scope{{Frame: 2, Thread: "worker", Name: "Nav::RebuildTile", Subject: "crypt", StartMS: 3.5, MS: 9}},
	}
	for path, field := range Fields(b) {
		if field.IsZero() {
			t.Fatalf("batchtest.Full does not set %s", path)
		}
	}
	return b
}

// Fields returns b's innermost fields, settable, by paths such as Stats.Unit.
// The first item of a list of structs stands for the list.
func Fields(b *telemetry.Batch) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	var visit func(path string, v reflect.Value)
	visit = func(path string, v reflect.Value) {
		if v.Kind() == reflect.Slice && v.Len() > 0 && v.Index(0).Kind() == reflect.Struct {
			v = v.Index(0)
		}
		if v.Kind() != reflect.Struct || v.Type() == reflect.TypeFor[time.Time]() {
			fields[path[1:]] = v
			return
		}
		for field, value := range v.Fields() {
			visit(path+"."+field.Name, value)
		}
	}
	visit("", reflect.ValueOf(b).Elem())
	return fields
}

// WantEqual fails the test if the batches differ.
func WantEqual(t testing.TB, got, want *telemetry.Batch) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("batch (-want +got):\n%s", diff)
	}
}
