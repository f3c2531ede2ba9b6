package handoff

import (
	"reflect"
	"runtime"
	"strconv"
	"testing"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/telemetry"
)

var stats = make([]telemetry.StatInfo, 701)

func numbered(n int) *batcher.Frame {
	f := &batcher.Frame{Number: uint64(n), MS: 16, Zone: strconv.Itoa(n), Stats: stats}
	for i := range stats {
		f.Values = append(f.Values, float32(n+i))
	}
	for i := range 1 + n%37 {
		f.Events = append(f.Events, batcher.Event{Entity: uint64(n + i), Attrs: 6})
		f.Attrs = append(f.Attrs, "a", f.Zone, "b", f.Zone, "c", f.Zone)
	}
	return f
}

func TestFramesCrossWholeAsTheRingsWrap(t *testing.T) {
	const frames = 2 * frameSlots
	q := New()
	go func() {
		for n := range frames {
			for f := numbered(n); !q.Push(f); {
				runtime.Gosched()
			}
		}
	}()
	var got batcher.Frame
	for n := range frames {
		for !q.Pop(&got) {
			runtime.Gosched()
		}
		if want := numbered(n); !reflect.DeepEqual(&got, want) {
			t.Errorf("frame %d came out as frame %d, or changed", n, got.Number)
		}
	}
}

func TestFullQueueTakesNoPartOfAFrame(t *testing.T) {
	q, pushed := New(), 0
	for q.Push(numbered(pushed)) {
		pushed++
	}
	var got batcher.Frame
	for range pushed {
		q.Pop(&got)
	}
	if q.Pop(&got) || !q.Push(numbered(5)) || !q.Pop(&got) || !reflect.DeepEqual(&got, numbered(5)) {
		t.Error("the refused frame left something behind")
	}
}
