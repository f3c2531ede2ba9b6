// Package scopes carries a game's scopes from any goroutine to the one that cuts
// batches, and keeps those of the frames that matter.
package scopes

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/sdk/internal/clock"
	"github.com/telemd/telemd/telemetry"
)

const (
	// The ring takes 5 MiB, and holds about 65,000 scopes.
	blockEvents = 512
	blocks      = 256
	// MaxLanes is how many lanes may be open at once.
	MaxLanes = 128
)

// Ring is a fixed pool of blocks. Each Lane is a chain of blocks with one writer,
// so that a busy goroutine gets the room which quiet ones leave.
type Ring struct {
	Clock  *clock.Clock
	lost   *atomic.Uint64
	blocks []block
	used   [blocks / 64]atomic.Uint64

	mu    sync.Mutex // guards the rest
	lanes []*Lane    // until the Collector takes them
	names map[string]bool
}

// block's events are published by count, and once next is set there are no more.
type block struct {
	count  atomic.Int32
	next   atomic.Pointer[block]
	index  int
	events [blockEvents]event
}

// event begins a scope, or ends one if the lowest bit of stamp is set. The other bits are ticks.
type event struct {
	stamp         int64
	name, subject string
}

// NewRing allocates all the blocks. It adds the scopes that find no room to lost.
func NewRing(lost *atomic.Uint64) *Ring {
	r := &Ring{Clock: clock.Shared(), lost: lost, blocks: make([]block, blocks), names: map[string]bool{}}
	for i := range r.blocks {
		r.blocks[i].index = i
	}
	return r
}

// Open returns a lane, whose name gets a number if another has it: they would share a stack.
// Beyond MaxLanes, the lane only counts its scopes as lost.
func (r *Ring) Open(name string) *Lane {
	const numberBytes = 4
	stem := batcher.Name(cmp.Or(name[:min(len(name), telemetry.MaxNameBytes-numberBytes)], "thread"))
	r.mu.Lock()
	defer r.mu.Unlock()
	lane := &Lane{ring: r, name: stem, count: blockEvents, refused: len(r.names) == MaxLanes}
	if lane.refused {
		return lane
	}
	for number := 2; r.names[lane.name]; number++ {
		lane.name = fmt.Sprint(stem, " ", number)
	}
	r.names[lane.name] = true
	lane.link = &lane.first
	r.lanes = append(r.lanes, lane)
	return lane
}

func (r *Ring) takeNewLanes() []*Lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	lanes := slices.Clone(r.lanes)
	r.lanes = r.lanes[:0]
	return lanes
}

// takeBlock takes the lowest free block, so that the same few stay in the CPU's cache.
func (r *Ring) takeBlock() *block {
	for group := range r.used {
		for tried := r.used[group].Load(); ^tried != 0; {
			i := bits.TrailingZeros64(^tried)
			before := r.used[group].Or(1 << i)
			if before&(1<<i) == 0 {
				return &r.blocks[64*group+i]
			}
			tried |= before
		}
	}
	return nil
}

func (r *Ring) free(b *block) {
	clear(b.events[:b.count.Load()])
	b.count.Store(0)
	b.next.Store(nil)
	r.used[b.index/64].And(^(1 << (b.index % 64)))
}

// Lane is written by one goroutine at a time, which never waits or allocates.
type Lane struct {
	ring   *Ring
	name   string
	first  atomic.Pointer[block]
	closed atomic.Bool

	// The writer's own.
	block   *block
	link    *atomic.Pointer[block] // where the next block is announced
	count   int32
	depth   int32
	skipped int // open scopes that were not recorded
	refused bool
	_       [64]byte // keeps two lanes off one cache line
}

// Begin opens a scope. A block always keeps room for the ends of the open scopes, so End cannot fail.
func (l *Lane) Begin(name, subject string) {
	if l.skipped > 0 || l.depth == telemetry.MaxScopeDepth || l.count+l.depth+2 > blockEvents && !l.nextBlock() {
		l.skipped++ // and so are those within it, as they would seem to be its parent's
		l.ring.lost.Add(1)
		return
	}
	e := &l.block.events[l.count]
	e.name, e.subject = name, subject
	e.stamp = l.ring.Clock.Ticks() << 1
	l.count++
	l.depth++
	publish(&l.block.count, l.count)
}

// End ends the innermost scope, if there is one.
func (l *Lane) End() {
	switch {
	case l.skipped > 0:
		l.skipped--
	case l.depth > 0:
		l.block.events[l.count].stamp = l.ring.Clock.Ticks()<<1 | 1
		l.count++
		l.depth--
		publish(&l.block.count, l.count)
	}
}

func (l *Lane) nextBlock() bool {
	if l.refused {
		return false
	}
	next := l.ring.takeBlock()
	if next == nil {
		return false
	}
	l.link.Store(next)
	l.block, l.link, l.count = next, &next.next, 0
	return true
}

// Close ends the lane's scopes and frees its name. Later scopes are counted as lost.
func (l *Lane) Close() {
	if l.refused {
		return
	}
	for l.depth > 0 {
		l.End()
	}
	l.refused, l.count = true, blockEvents
	l.closed.Store(true)
	l.ring.mu.Lock()
	defer l.ring.mu.Unlock()
	delete(l.ring.names, l.name)
}
