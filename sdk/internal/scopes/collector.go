package scopes

import (
	"math"
	"slices"
	"time"

	"github.com/telemd/telemd/telemetry"
)

// maxHeldSpans is what is held of one frame, however long it lasts.
const maxHeldSpans = 1 << 16

// collector empties a Ring, and sorts its events into frames.
type collector struct {
	ring    *Ring
	readers []*laneReader
	ended   []span // in the order in which they ended
	// thinned counts the spans that were no longer than tooShortNS, and so not held.
	thinned    int
	tooShortNS int64
}

type span struct {
	startNS, endNS        int64
	thread, name, subject string
}

func (s span) ns() int64 { return s.endNS - s.startNS }

type laneReader struct {
	lane  *Lane
	block *block
	read  int32
	open  []span // the stack of scopes that have not ended
}

// gather makes room in the ring.
func (c *collector) gather(untilNS int64) {
	for _, lane := range c.ring.takeNewLanes() {
		c.readers = append(c.readers, &laneReader{lane: lane})
	}
	c.readers = slices.DeleteFunc(c.readers, func(r *laneReader) bool {
		closed := r.lane.closed.Load() // first, so that no event slips in behind it
		finished := c.drain(r, untilNS) && closed
		if finished && r.block != nil {
			c.ring.free(r.block)
		}
		return finished
	})
}

// drain reports whether it has read all that was written.
func (c *collector) drain(r *laneReader, untilNS int64) bool {
	if r.block == nil {
		r.block = r.lane.first.Load()
	}
	for r.block != nil {
		next := r.block.next.Load() // first, so that the count is final if there is one
		for count := r.block.count.Load(); r.read < count; r.read++ {
			e := &r.block.events[r.read]
			ns := c.ring.Clock.ToNS(e.stamp >> 1)
			// A time far ahead is from before the counter jumped back, and would hold up the lane for good.
			if ns > untilNS && ns < c.ring.Clock.NS()+int64(time.Second) {
				return false
			}
			if e.stamp&1 == 0 {
				r.open = append(r.open, span{startNS: ns, thread: r.lane.name, name: e.name, subject: e.subject})
				continue
			}
			innermost := len(r.open) - 1
			r.open[innermost].endNS = ns
			c.hold(r.open[innermost])
			r.open = r.open[:innermost]
		}
		if next == nil {
			break
		}
		c.ring.free(r.block)
		r.block, r.read = next, 0
	}
	return true
}

func (c *collector) hold(s span) {
	if len(c.ended) == maxHeldSpans {
		c.ended, c.tooShortNS = keepLongest(c.ended, maxHeldSpans/2, span.ns)
		c.thinned += maxHeldSpans - len(c.ended)
	}
	if s.ns() > c.tooShortNS {
		c.ended = append(c.ended, s)
	} else if s.ns() > 0 {
		c.thinned++
	}
}

// keepLongest keeps at most so many items, and returns the length of the longest
// that it left out. No child outlasts its parent, so each scope keeps its path.
func keepLongest[T any, L int64 | float32](items []T, most int, length func(T) L) (kept []T, tooShort L) {
	if len(items) <= most {
		return items, 0
	}
	lengths := make([]L, len(items))
	for i, item := range items {
		lengths[i] = length(item)
	}
	slices.Sort(lengths)
	tooShort = lengths[len(items)-most-1]
	return slices.DeleteFunc(items, func(item T) bool { return length(item) <= tooShort }), tooShort
}

// take appends what ran between two times to scopes, parents first. A scope that crosses either time is cut there.
func (c *collector) take(scopes []telemetry.Scope, startNS, endNS int64) (all []telemetry.Scope, thinned int) {
	c.gather(endNS)
	// With times in whole steps, each start, end and length is exact as a float32, so no child is rounded out of its parent.
	_, exponent := math.Frexp(float64(endNS-startNS) / 1e6)
	step := math.Ldexp(1, exponent-23)
	msAt := func(ns int64) float64 { return math.Floor(float64(ns-startNS)/1e6/step) * step }
	add := func(s span, untilNS int64) {
		if start, end := msAt(max(s.startNS, startNS)), msAt(min(untilNS, endNS)); end > start {
			scopes = append(scopes, telemetry.Scope{Thread: s.thread, Name: s.name, Subject: s.subject, StartMS: float32(start), MS: float32(end - start)})
		}
	}
	for _, r := range c.readers {
		for _, s := range r.open {
			add(s, endNS)
		}
	}
	for _, s := range slices.Backward(c.ended) {
		add(s, s.endNS)
	}
	// Gathering runs ahead when the game is held up between ending a frame and handing it over.
	c.ended = slices.DeleteFunc(c.ended, func(s span) bool { return s.endNS <= endNS })
	thinned, c.thinned, c.tooShortNS = c.thinned, 0, 0
	return scopes, thinned
}
