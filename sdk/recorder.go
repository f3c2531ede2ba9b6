// Package sdk reports a game's frames to telemd.
//
// Register each stat once, set values by handle as a frame runs, and end the
// frame with its duration. A run's time is the sum of its frames, and a batch is
// cut for about each second of it. Only the scopes of a Thread read a clock.
package sdk

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/sdk/internal/runqueue"
	"github.com/telemd/telemd/sdk/internal/scopes"
	"github.com/telemd/telemd/telemetry"
)

const (
	maxFrameMS       = 24 * 3600e3
	maxAttrsPerEvent = 64
)

var errClosed = errors.New("the recorder is closed")

// Sink takes a run's batches in order. It may block, and may keep the batch,
// but must not change the maps of its Run, which all batches share.
type Sink interface {
	Send(*telemetry.Batch) error
}

// frameSink is where a Recorder's finished frames go.
type frameSink interface {
	// add counts the frame as dropped if it does not keep it.
	add(*batcher.Frame) error
	finish(ctx context.Context, frames uint64, ms float64) error
}

// Recorder records one run. Only RunID, Dropped, Thread, SetScopeBudget and
// DroppedScopes are safe to call from a second goroutine.
type Recorder struct {
	id    string
	out   frameSink
	frame batcher.Frame // the one being played
	// initial is what the values are at the start of a frame.
	initial   []float32
	indexes   map[string]int
	statBytes int
	// bounded forbids growing the frame's events, and overflowed says that some did not fit.
	bounded, overflowed bool

	scopes   scopes.Shared
	ringOnce sync.Once

	runQueue runqueue.Meter // unused unless the Recorder is from Connect
	dropped  atomic.Uint64
	statErr  error // the first stat that could not be registered
	stopped  error // why frames are no longer taken
}

// New returns a Recorder that calls sink from EndFrame and Close, and so waits
// for it. That suits simulations, converters and tests.
func New(run telemetry.Run, sink Sink) (*Recorder, error) {
	batches, err := batcher.New(complete(run), sink.Send)
	if err != nil {
		return nil, err
	}
	r := newRecorder(run.ID)
	r.out = direct{scopes.NewFilter(&r.scopes, batches, r.drop)}
	return r, nil
}

func newRecorder(id string) *Recorder {
	r := &Recorder{id: id, indexes: map[string]int{}}
	r.SetScopeBudget(scopes.DefaultBudget)
	return r
}

func (r *Recorder) drop(frames uint64) { r.dropped.Add(frames) }

func complete(run telemetry.Run) telemetry.Run {
	run.Source = cmp.Or(run.Source, "sdk")
	run.Labels, run.Settings = maps.Clone(run.Labels), maps.Clone(run.Settings)
	return run
}

// RunID is the id that the run goes by, for a game's own log.
func (r *Recorder) RunID() string { return r.id }

// Event records something that happened in this frame. Attrs are keys and
// values in turn, up to 64 pairs. Text over telemetry's limits is cut short.
func (r *Recorder) Event(kind, name string, entity uint64, attrs ...string) {
	f := &r.frame
	attrs = attrs[:2*min(len(attrs)/2, maxAttrsPerEvent)]
	if r.bounded && (len(f.Events) == cap(f.Events) || len(attrs) > cap(f.Attrs)-len(f.Attrs)) {
		r.overflowed = true
	} else {
		f.Events = append(f.Events, batcher.Event{Kind: kind, Name: name, Entity: entity, Attrs: len(attrs)})
		f.Attrs = append(f.Attrs, attrs...)
	}
	switch kind {
	case telemetry.EventZone:
		f.Zone = name
	case telemetry.EventPhase:
		f.Phase = name
	}
}

// SetZone says where the player is from this frame on. Repeating it costs nothing.
func (r *Recorder) SetZone(zone string) {
	if zone != r.frame.Zone {
		r.Event(telemetry.EventZone, zone, 0)
	}
}

// SetPhase says what the game is doing from this frame on. A run opens in play.
func (r *Recorder) SetPhase(phase string) {
	phase = cmp.Or(phase, telemetry.PhasePlay)
	if phase != cmp.Or(r.frame.Phase, telemetry.PhasePlay) {
		r.Event(telemetry.EventPhase, phase, 0)
	}
}

// EndFrame ends a frame that took ms milliseconds, and starts the next. A frame
// whose time is not from 0 to a day is dropped. The error is the sink's, and
// once there is one, nothing more is sent.
func (r *Recorder) EndFrame(ms float64) error {
	f := &r.frame
	timed := ms >= 0 && ms <= maxFrameMS
	f.MS = 0
	if timed {
		f.MS = float32(ms)
	}
	r.placeOnScopeClock()
	if timed && !r.overflowed && r.stopped == nil {
		r.stopped = r.out.add(f)
	} else {
		r.drop(1)
	}
	f.StartMS += float64(f.MS)
	f.Number++
	copy(f.Values, r.initial)
	f.Events, f.Attrs, f.Scopes, r.overflowed = f.Events[:0], f.Attrs[:0], f.Scopes[:0], false
	return r.stopped
}

// Dropped counts the frames that will never arrive. The run shows them as a gap.
func (r *Recorder) Dropped() uint64 { return r.dropped.Load() }

// Close ends the run at its last finished frame, and sends what is left. The
// error also names the first stat that could not be registered.
func (r *Recorder) Close(ctx context.Context) error {
	err := r.stopped
	if errors.Is(err, errClosed) {
		return nil
	}
	if err == nil {
		err = r.out.finish(ctx, r.frame.Number, r.frame.StartMS)
	}
	r.stopped = errClosed
	return errors.Join(err, r.statErr)
}

// direct cuts and sends batches on the caller's goroutine.
type direct struct{ batches *scopes.Filter }

func (d direct) add(f *batcher.Frame) error { return d.batches.Add(f) }

func (d direct) finish(_ context.Context, frames uint64, ms float64) error {
	return d.batches.Finish(frames, ms)
}
