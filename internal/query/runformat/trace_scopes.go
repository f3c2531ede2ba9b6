package runformat

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/lib/spans"
	"github.com/telemd/telemd/telemetry"
)

// scopeLanes makes each thread's scopes nest across frames too, since Perfetto moves or drops one that partly overlaps another.
type scopeLanes struct {
	// held has, by thread, the scopes that those of a later frame may yet overlap.
	held map[string][]scopeSlice
}

// scopeSlice is a scope where it is drawn.
type scopeSlice struct {
	telemetry.Scope
	start, end, frameStart ticks
	// isStray means that its frame cannot be told from where it starts.
	isStray bool
}

type scopeArgs struct {
	Subject string `json:"subject,omitempty"`
	// The rest are the times of a scope that is not drawn as it was sent, or not within its frame.
	FrameStart *float64 `json:"frame_ts,omitempty"`
	StartMS    *float32 `json:"start_ms,omitempty"`
	MS         *float32 `json:"ms,omitempty"`
}

func (l *scopeLanes) add(events *eventList, f *Frame, frame *frameSlice, sampled bool) {
	if l.held == nil {
		l.held = map[string][]scopeSlice{}
	}
	var threads []string
	for _, scope := range f.Scopes {
		thread := cmp.Or(scope.Thread, telemetry.GameThread)
		s := scopeSlice{Scope: scope, frameStart: frame.start}
		s.start, s.end = s.sent()
		s.isStray = sampled || s.start < frame.start || s.start >= frame.end
		// Perfetto drops what comes before 0.
		s.start, s.end = max(s.start, 0), max(s.end, 0)
		l.held[thread] = append(l.held[thread], s)
		if !slices.Contains(threads, thread) {
			threads = append(threads, thread)
		}
	}
	for _, thread := range threads {
		lane := l.held[thread]
		nest(lane)
		l.held[thread] = lane[:0]
		for _, s := range lane {
			if s.frameStart == frame.start || s.end > frame.start {
				l.held[thread] = append(l.held[thread], s)
			} else {
				s.write(events, thread)
			}
		}
		events.numberOf(track{scopeCategory, thread})
	}
}

func (l *scopeLanes) close(events *eventList) {
	for _, thread := range slices.Sorted(maps.Keys(l.held)) {
		for _, s := range l.held[thread] {
			s.write(events, thread)
		}
	}
}

// nest sorts one thread's scopes, and cuts short those that overlap.
func nest(lane []scopeSlice) {
	slices.SortStableFunc(lane, func(a, b scopeSlice) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	nested, origin := make([]spans.Span, len(lane)), lane[0].start
	for i, s := range lane {
		nested[i] = spans.Span{Start: (s.start - origin).ms(), End: (s.end - origin).ms()}
	}
	spans.Nest(nested)
	for i, span := range nested {
		lane[i].end = origin + inTicks(span.End)
	}
}

// sent returns the scope's bounds by its own times.
func (s scopeSlice) sent() (start, end ticks) {
	return s.frameStart + inTicks(float64(s.StartMS)), s.frameStart + inTicks(float64(s.StartMS)+float64(s.MS))
}

func (s scopeSlice) write(events *eventList, thread string) {
	var args any
	// A cut of one tick is rounding.
	if _, end := s.sent(); s.isStray || math.Abs(float64(end-s.end)) > 1 {
		args = scopeArgs{s.Subject, new(s.frameStart.microseconds()), &s.StartMS, &s.MS}
	} else if s.Subject != "" {
		args = scopeArgs{Subject: s.Subject}
	}
	events.addSlice(track{scopeCategory, thread}, s.Name, s.start, s.end, args)
}
