// Package analysis holds what every analysis of a run shares: its timeline,
// the frame metrics, summaries and findings. It does no I/O and reads no
// clock, so a daemon and a command on a file reach the same figures.
package analysis

import (
	"cmp"
	"slices"
	"sort"

	"github.com/telemd/telemd/telemetry"
)

// Timeline is a run's frames in order, each counted once. Its three slices
// share an index, which differs from the frame's number after a gap.
type Timeline struct {
	Frame []uint64
	// TimeMS is each frame's start on the run's own clock.
	TimeMS  []float64
	FrameMS []float32
	// Spans cover every index once, in order.
	Spans  []Span
	Events []telemetry.Event
}

// Span is the indexes From up to To, which share a zone and a phase and have no gap.
type Span struct {
	From, To    int
	Zone, Phase string
}

// Append adds the batch's frames, which must not start before the previous
// batch did. It returns how many leading frames it skipped as already held.
func (t *Timeline) Append(b *telemetry.Batch) (skipped int) {
	clock, continues := b.StartMS, false
	if last := len(t.Frame) - 1; last >= 0 {
		end, reached := t.Frame[last]+1, t.TimeMS[last]+float64(t.FrameMS[last])
		continues = b.FirstFrame <= end
		if continues {
			// Summing frame times, rather than trusting StartMS, keeps the
			// clock the same however the run was cut into batches.
			skipped, clock = int(min(end, b.EndFrame())-b.FirstFrame), reached
		}
		clock = max(clock, reached)
	}
	zone, phase, events := b.Zone, b.Phase, b.Events
	for i, ms := range b.FrameMS {
		frame := b.FirstFrame + uint64(i)
		for ; len(events) > 0 && events[0].Frame <= frame; events = events[1:] {
			switch events[0].Kind {
			case telemetry.EventZone:
				zone = events[0].Name
			case telemetry.EventPhase:
				phase = events[0].Name
			}
			if i >= skipped {
				t.Events = append(t.Events, events[0])
			}
		}
		if i < skipped {
			continue
		}
		if len(b.TimeMS) > 0 {
			clock = b.TimeMS[i]
		}
		t.extendSpan(zone, cmp.Or(phase, telemetry.PhasePlay), continues)
		t.Frame, t.TimeMS, t.FrameMS = append(t.Frame, frame), append(t.TimeMS, clock), append(t.FrameMS, ms)
		clock, continues = clock+float64(ms), true
	}
	return skipped
}

func (t *Timeline) extendSpan(zone, phase string, continues bool) {
	if last := len(t.Spans) - 1; continues && t.Spans[last].Zone == zone && t.Spans[last].Phase == phase {
		t.Spans[last].To++
		return
	}
	t.Spans = append(t.Spans, Span{From: len(t.Frame), To: len(t.Frame) + 1, Zone: zone, Phase: phase})
}

// Index returns where a frame is held, or where the next held frame is.
func (t *Timeline) Index(frame uint64) (index int, held bool) {
	return slices.BinarySearch(t.Frame, frame)
}

// SpanAt returns the span that covers an index.
func (t *Timeline) SpanAt(index int) Span {
	return t.Spans[sort.Search(len(t.Spans), func(i int) bool { return t.Spans[i].To > index })]
}
