package perception

import (
	"cmp"
	"math"
	"slices"
)

// Turn is one guard's place in the schedule. Times are in seconds.
type Turn struct {
	ID           int
	Significance float64
	// Interval is the time between passes. 0 suspends them.
	Interval float64
	// Beat is the moment that its passes count from. Guards with the same beat update together.
	Beat float64
	// Elapsed is how much time its latest pass had to cover.
	Elapsed float64

	due, last, scheduled float64
}

// Scheduler hands out each frame's passes.
type Scheduler struct {
	// MaxPerFrame bounds the passes of a frame, unless it is 0.
	MaxPerFrame int
	// BySignificance is a bug: waiting earns a guard nothing.
	BySignificance bool

	due []*Turn
}

// Frame is the scheduler's decision. Run is valid until the next one.
type Frame struct {
	Run      []*Turn
	Deferred int
	// LongestWait is how overdue the most overdue pass is, whether or not it ran.
	LongestWait float64
}

// Next picks the passes that run now. The rest of those that are due stay due.
func (s *Scheduler) Next(turns []*Turn, now float64) (f Frame) {
	s.due = s.due[:0]
	for _, t := range turns {
		// A pass that is already waiting keeps its place when the interval changes.
		if t.Interval != t.scheduled && (t.scheduled == 0 || t.Interval == 0 || t.due > now) {
			t.schedule(now)
		}
		if t.Interval > 0 && t.due <= now {
			s.due = append(s.due, t)
			f.LongestWait = max(f.LongestWait, now-t.due)
		}
	}
	f.Run = s.due
	if s.MaxPerFrame > 0 && len(s.due) > s.MaxPerFrame {
		slices.SortStableFunc(s.due, func(a, b *Turn) int { return cmp.Compare(s.urgency(b, now), s.urgency(a, now)) })
		f.Run, f.Deferred = s.due[:s.MaxPerFrame], len(s.due)-s.MaxPerFrame
	}
	for _, t := range f.Run {
		t.Elapsed, t.last = now-t.last, now
		t.schedule(now)
	}
	return f
}

const baseUrgency = 0.25

func (s *Scheduler) urgency(t *Turn, now float64) float64 {
	if s.BySignificance {
		return t.Significance
	}
	return (now - t.due) * (baseUrgency + t.Significance)
}

// schedule makes the pass due on the first of the guard's beats after now.
func (t *Turn) schedule(now float64) {
	t.scheduled = t.Interval
	if t.Interval > 0 {
		t.due = t.Beat + t.Interval*(math.Floor((now-t.Beat)/t.Interval+1e-9)+1)
	}
}

// WaitBound is the longest that a fair schedule of so many guards keeps one
// waiting, if no frame is longer than frameSeconds. A rival overtakes only once it has
// waited a fifth as long, so in the last fifth of a wait none does so twice.
func (s *Scheduler) WaitBound(guards int, frameSeconds float64) float64 {
	if s.MaxPerFrame == 0 {
		return frameSeconds
	}
	frames := math.Ceil(float64(guards)/float64(s.MaxPerFrame)) + 1
	return frames * frameSeconds * (baseUrgency + 1) / baseUrgency
}
