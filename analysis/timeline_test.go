package analysis

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/telemetry"
)

func TestTimelineCountsEachFrameOnce(t *testing.T) {
	crypt := telemetry.Event{Frame: 1, Kind: "zone", Name: "crypt"}
	r := record(
		telemetry.Batch{StartMS: 100, FrameMS: []float32{10, 20}, Events: []telemetry.Event{crypt}},
		telemetry.Batch{FirstFrame: 1, StartMS: 999, FrameMS: []float32{21, 30}, Events: []telemetry.Event{crypt},
			Stats: []telemetry.Stat{{Name: "late", Values: []float32{1, 2}}}},
		telemetry.Batch{FirstFrame: 7, StartMS: 500, Zone: "crypt", FrameMS: []float32{40}},
	)
	want := Timeline{
		Frame: []uint64{0, 1, 2, 7}, TimeMS: []float64{100, 110, 130, 500}, FrameMS: []float32{10, 20, 30, 40},
		Spans:  []Span{{0, 1, "", "play"}, {1, 3, "crypt", "play"}, {3, 4, "crypt", "play"}},
		Events: []telemetry.Event{crypt},
	}
	if diff := cmp.Diff(want, r.Timeline); diff != "" {
		t.Error(diff)
	}
	if late := r.Values("LATE"); len(late) != 4 || late[2] != 2 || Distribute(late).Count != 1 {
		t.Errorf("late = %v", late)
	}
	if index, held := r.Index(5); index != 3 || held || r.SpanAt(2).From != 1 {
		t.Errorf("frame 5 is at %d, held %v; index 2 is in %v", index, held, r.SpanAt(2))
	}
}

// Stored triage hangs on these two values.
func TestIdentityNeverChanges(t *testing.T) {
	f := Finding{Run: "r-7f3a", Game: "keep", Device: "deck", Rule: "hibernate-spike", Subject: "Enemy", Zone: "crypt", FirstFrame: 1022}
	if f.Identify(); f.ID != "f-b3314ffef3fef845" || f.Problem != "p-c8837bb3bd58948a" {
		t.Errorf("got %s and %s", f.ID, f.Problem)
	}
}
