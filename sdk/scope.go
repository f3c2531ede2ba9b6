package sdk

import (
	"math"

	"github.com/telemd/telemd/sdk/internal/scopes"
	"github.com/telemd/telemd/telemetry"
)

const maxScopeBudget = 16 << 20

// Thread records scopes: named, nested stretches of one goroutine's time. Only
// those of slow frames, their neighbours and a few normal frames are sent.
//
// Use a Thread from one goroutine at a time, which need not be the one that ends
// frames. Begin and End never wait, lock or allocate. A nil Thread records nothing.
type Thread struct{ lane *scopes.Lane }

// Thread opens a lane of the flame chart. Call the goroutine that ends frames
// telemetry.GameThread. Threads that share a name are numbered, and up to 128 may
// be open. Any goroutine may call it; it locks and allocates, so keep the handle.
func (r *Recorder) Thread(name string) *Thread {
	r.ringOnce.Do(func() { r.scopes.Ring.Store(scopes.NewRing(&r.scopes.Lost)) })
	return &Thread{r.scopes.Ring.Load().Open(name)}
}

// Begin opens a scope. The name says what the code does; the subject, which may
// be empty, says to what, such as an asset's path. It returns t, for
//
//	defer thread.Begin("Nav::RebuildTile", tile).End()
func (t *Thread) Begin(name, subject string) *Thread {
	if t != nil {
		t.lane.Begin(name, subject)
	}
	return t
}

// End ends the innermost scope.
func (t *Thread) End() {
	if t != nil {
		t.lane.End()
	}
}

// Close ends the thread's scopes, and frees its name and its place.
func (t *Thread) Close() {
	if t != nil {
		t.lane.Close()
	}
}

// AddScope adds a scope with times of the caller's own, such as a GPU's or a
// simulation's, to this frame. StartMS counts from the frame's start, and of two
// with the same times the first holds the second. From Connect, a frame takes 1,024.
func (r *Recorder) AddScope(thread, name, subject string, startMS, ms float64) {
	f := &r.frame
	timed := ms >= 0 && ms <= maxFrameMS && math.Abs(startMS) <= maxFrameMS
	if !timed || r.bounded && len(f.Scopes) == cap(f.Scopes) {
		r.scopes.Lost.Add(1)
		return
	}
	f.Scopes = append(f.Scopes, telemetry.Scope{Thread: thread, Name: name, Subject: subject, StartMS: float32(startMS), MS: float32(ms)})
}

// SetScopeBudget bounds what scopes add to the run: 32 KiB a second by default, of
// which two minutes' worth may be spent at once. With 0, none are sent.
func (r *Recorder) SetScopeBudget(bytesPerSecond int) {
	r.scopes.Budget.Store(int64(min(max(bytesPerSecond, 0), maxScopeBudget)))
}

// DroppedScopes counts the scopes that found no room: in memory, or, of the frames
// that matter, in the budget or a batch.
func (r *Recorder) DroppedScopes() uint64 { return r.scopes.Lost.Load() }

// placeOnScopeClock has a frame run from the end of the one before. The first that
// is placed has none, so its own time says when it began.
func (r *Recorder) placeOnScopeClock() {
	ring, f := r.scopes.Ring.Load(), &r.frame
	if ring == nil {
		return
	}
	now := ring.Clock.NS()
	if f.EndNS == 0 {
		f.StartNS = now - int64(float64(f.MS)*1e6)
	} else {
		f.StartNS = max(f.EndNS, now-maxFrameMS*1e6)
	}
	f.EndNS = now
}
