package scopes

import (
	"sync/atomic"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/telemetry"
)

// DefaultBudget is in bytes a second.
const DefaultBudget = 32 << 10

// Shared is what a game's goroutines and a Filter both use.
type Shared struct {
	// Ring is nil until the game opens a thread.
	Ring atomic.Pointer[Ring]
	// Budget is in bytes a second.
	Budget atomic.Int64
	Lost   atomic.Uint64
}

// Filter passes every frame on to a Batcher, and with it the scopes of those that matter.
// Its errors are the Batcher's.
type Filter struct {
	shared    *Shared
	batches   *batcher.Batcher
	dropped   func(frames uint64)
	collector collector
	picker    picker

	seenScopes bool
	// held waits until the next frame shows whether it comes before a slow one.
	held        batcher.Frame
	heldThinned int
	holding     bool
	// bytesPerScope is that of the last frame that was fitted.
	bytesPerScope float64
}

// NewFilter returns a Filter that tells dropped of the frames which batches does not keep.
func NewFilter(shared *Shared, batches *batcher.Batcher, dropped func(frames uint64)) *Filter {
	return &Filter{shared: shared, batches: batches, dropped: dropped}
}

// Add takes the next frame. It may overwrite its Scopes, and keeps none of its slices but Stats.
func (x *Filter) Add(f *batcher.Frame) error {
	thinned := 0
	x.collector.ring = x.shared.Ring.Load()
	if x.collector.ring != nil && f.EndNS != 0 {
		f.Scopes, thinned = x.collector.take(f.Scopes, f.StartNS, f.EndNS)
	}
	budget := x.shared.Budget.Load()
	if budget == 0 {
		f.Scopes = f.Scopes[:0]
	}
	x.seenScopes = x.seenScopes || len(f.Scopes) > 0
	w, before := x.picker.note(f, float64(budget), x.seenScopes), worthNothing
	if w >= worthSlow {
		before = worthNeighbour
	}
	if err := x.release(before); err != nil {
		x.dropped(1)
		return err
	}
	if w != worthNothing || len(f.Scopes) == 0 {
		return x.pass(f, thinned, w)
	}
	x.held.CopyFrom(f)
	x.heldThinned, x.holding = thinned, true
	return nil
}

// Gather makes room in the ring while a frame is still being played. Collect must
// Add every frame that has ended, so that no frame's scopes are gathered early.
func (x *Filter) Gather(collect func()) {
	ring := x.shared.Ring.Load()
	if ring == nil {
		collect()
		return
	}
	now := ring.Clock.NS()
	collect()
	x.collector.ring = ring
	x.collector.gather(now)
}

// Flush sends all that it has, when the game hangs: the next frame will be a slow one.
func (x *Filter) Flush() error {
	if err := x.release(worthNeighbour); err != nil {
		return err
	}
	return x.batches.Flush()
}

// Finish ends a run of so many frames and milliseconds.
func (x *Filter) Finish(frames uint64, ms float64) error {
	if err := x.release(worthNothing); err != nil {
		return err
	}
	return x.batches.Finish(frames, ms)
}

func (x *Filter) release(w worth) error {
	if !x.holding {
		return nil
	}
	x.holding = false
	return x.pass(&x.held, x.heldThinned, w)
}

func (x *Filter) pass(f *batcher.Frame, thinned int, w worth) error {
	var scopes batcher.Scopes
	if recorded := len(f.Scopes); w != worthNothing && recorded > 0 {
		scopes = x.afford(f, w)
		if len(scopes.All) > 0 {
			x.picker.spend(w, f, scopes.Bytes)
		}
		// A sample that must wait is no loss, as a later frame takes its place.
		if w != worthSample || len(scopes.All) > 0 {
			x.shared.Lost.Add(uint64(thinned + recorded - len(scopes.All)))
		}
	}
	kept, err := x.batches.Add(f, scopes)
	if !kept {
		x.dropped(1)
	}
	return err
}

// afford thins only the worst hitch to fit what is left. Time that thinning moves to a
// parent looks like growth, unless the frames that it is compared with were thinned alike.
func (x *Filter) afford(f *batcher.Frame, w worth) batcher.Scopes {
	allowance, most := x.picker.allowance(w), min(x.picker.frameBytes(), x.batches.RoomForScopes(f))
	if w == worthWorst {
		return fit(f.Scopes, min(most, allowance))
	}
	// A guess spares a long slow stretch the work of fitting frames that cannot be sent.
	if allowance < most && float64(allowance) < x.bytesPerScope*float64(len(f.Scopes)) {
		return batcher.Scopes{}
	}
	scopes := fit(f.Scopes, most)
	x.bytesPerScope = float64(scopes.Bytes) / float64(len(scopes.All)+1)
	if scopes.Bytes > allowance {
		return batcher.Scopes{}
	}
	return scopes
}

// fit leaves the shortest scopes out, if all would take over mostBytes or pass a limit of the wire.
func fit(all []telemetry.Scope, mostBytes int) batcher.Scopes {
	for most := min(telemetry.MaxBatchScopes, mostBytes/batcher.LeastScopeBytes); ; most = len(all) * 3 / 4 {
		all, _ = keepLongest(all, most, func(s telemetry.Scope) float32 { return s.MS })
		scopes := batcher.NewScopes(all)
		if scopes.Bytes <= mostBytes && scopes.WithinLimits() {
			return scopes
		}
		all = scopes.All
	}
}
