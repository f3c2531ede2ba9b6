// Package handoff passes frames from a game's goroutine to one other, without
// locks, waits or allocation on the game's side.
package handoff

import (
	"sync/atomic"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/telemetry"
)

// The most that one frame may hold.
const (
	MaxEvents = 1 << 13
	MaxAttrs  = 1 << 16
	MaxScopes = 1 << 10
)

const (
	frameSlots = 1 << 11
	// valueSlots is a quarter of a second of 8,000 stats at 240 fps.
	valueSlots = 1 << 19
)

// Queue is a bounded queue for one goroutine that pushes and one that pops.
type Queue struct {
	headers ring[header]
	values  ring[float32]
	events  ring[batcher.Event]
	attrs   ring[string]
	scopes  ring[telemetry.Scope]
}

type header struct {
	number                uint64
	startMS               float64
	ms                    float32
	zone, phase           string
	stats                 []telemetry.StatInfo
	startNS, endNS        int64
	events, attrs, scopes int
}

// New allocates all the memory that the queue will use.
func New() *Queue {
	q := new(Queue)
	q.headers.slots = make([]header, frameSlots)
	q.values.slots = make([]float32, valueSlots)
	q.events.slots = make([]batcher.Event, 2*MaxEvents)
	q.attrs.slots = make([]string, 2*MaxAttrs)
	q.scopes.slots = make([]telemetry.Scope, 8*MaxScopes)
	return q
}

// Push copies a frame in, if there is room for all of it.
func (q *Queue) Push(f *batcher.Frame) bool {
	if q.headers.room() == 0 || q.values.room() < len(f.Values) || q.events.room() < len(f.Events) ||
		q.attrs.room() < len(f.Attrs) || q.scopes.room() < len(f.Scopes) {
		return false
	}
	q.values.push(f.Values)
	q.events.push(f.Events)
	q.attrs.push(f.Attrs)
	q.scopes.push(f.Scopes)
	// The header goes last: whoever sees it can read the rest.
	q.headers.push([]header{{f.Number, f.StartMS, f.MS, f.Zone, f.Phase, f.Stats, f.StartNS, f.EndNS, len(f.Events), len(f.Attrs), len(f.Scopes)}})
	return true
}

// Pop overwrites f with the oldest frame, if there is one, reusing its slices.
func (q *Queue) Pop(f *batcher.Frame) bool {
	if q.headers.room() == len(q.headers.slots) {
		return false
	}
	h := q.headers.pop(make([]header, 0, 1), 1)[0]
	*f = batcher.Frame{
		Number: h.number, StartMS: h.startMS, MS: h.ms, Zone: h.zone, Phase: h.phase, Stats: h.stats, StartNS: h.startNS, EndNS: h.endNS,
		Values: q.values.pop(f.Values[:0], len(h.stats)),
		Events: q.events.pop(f.Events[:0], h.events),
		Attrs:  q.attrs.pop(f.Attrs[:0], h.attrs),
		Scopes: q.scopes.pop(f.Scopes[:0], h.scopes),
	}
	return true
}

// ring trusts its callers to check for room, and for items.
type ring[T any] struct {
	slots          []T
	pushed, popped atomic.Uint64
}

func (r *ring[T]) room() int { return len(r.slots) - int(r.pushed.Load()-r.popped.Load()) }

func (r *ring[T]) push(items []T) {
	if len(items) == 0 {
		return
	}
	n := copy(r.slots[r.pushed.Load()%uint64(len(r.slots)):], items)
	copy(r.slots, items[n:])
	r.pushed.Add(uint64(len(items)))
}

func (r *ring[T]) pop(into []T, n int) []T {
	first := r.slots[r.popped.Load()%uint64(len(r.slots)):]
	first = first[:min(n, len(first))]
	into = append(append(into, first...), r.slots[:n-len(first)]...)
	r.popped.Add(uint64(n))
	return into
}
