// Package spans nests the timed stretches of one thread by their times alone.
package spans

import "math"

// Span is a stretch of time, in milliseconds.
type Span struct {
	Start, End float64
	// Parent is the index of the span that holds this one, or -1. Nest sets it, and Depth, which counts from 0.
	Parent, Depth int
}

// strayShare is how much of a span may lie past the end of another that still holds it.
const strayShare = 0.1

// rounding is how far two times may disagree near ms, when each was written
// to the microsecond or held as a float32.
func rounding(ms float64) float64 { return 0.002 + math.Abs(ms)/(1<<21) }

// Nest finds each span's parent. Spans must come by start, the longer first.
//
// Afterwards they nest strictly: one that just passes its parent's end is cut
// there, and one that is still open when a later one starts beside it ends at
// that start. Nest returns how many were cut by more than rounding.
func Nest(spans []Span) (cut int) {
	endAt := func(s *Span, end float64) {
		if s.End-end > rounding(end) {
			cut++
		}
		s.End = min(s.End, end)
	}
	open := -1
	for i := range spans {
		s := &spans[i]
		for open >= 0 && !spans[open].holds(s) {
			endAt(&spans[open], s.Start)
			open = spans[open].Parent
		}
		s.Parent, s.Depth = open, 0
		if open >= 0 {
			s.Depth = spans[open].Depth + 1
			endAt(s, spans[open].End)
		}
		open = i
	}
	return cut
}

func (s *Span) holds(inner *Span) bool {
	length := inner.End - inner.Start
	return inner.Start < s.End && inner.End-s.End <= max(strayShare*length, min(rounding(s.End), length/2))
}
