// Package batcher cuts a run's frames into batches that are within telemetry's limits.
package batcher

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/sdk/internal/runqueue"
	"github.com/telemd/telemd/telemetry"
)

const (
	cutAfterMS = 1000

	// A batch's bytes are shared out so that one frame always fits: the run,
	// the stats with one value each, and the rest for the frame's events.
	maxRunBytes = telemetry.MaxBatchBytes / 4
	// MaxStatBytes bounds the sum of StatBytes over a run's stats.
	MaxStatBytes = telemetry.MaxBatchBytes / 2

	// Upper bounds on what protobuf adds to the text and values of each part.
	batchOverhead = 64 + 2*telemetry.MaxNameBytes
	statOverhead  = 20
	eventOverhead = 32
	attrOverhead  = 10
	valueBytes    = 4
)

// Frame is one finished frame. Add keeps none of its slices but Stats.
type Frame struct {
	Number      uint64
	StartMS     float64
	MS          float32
	Zone, Phase string
	// Stats names Values. From one frame to the next it only ever grows.
	Stats  []telemetry.StatInfo
	Values []float32
	Events []Event
	// Attrs holds the keys and values of every event in turn.
	Attrs []string
	// WaitedMS is how long it waited for a CPU, if the Batcher has a run queue.
	WaitedMS float32
	// StartNS and EndNS are by the scopes' clock, and 0 until the game opens a thread.
	StartNS, EndNS int64
	// Scopes are all that were recorded, with no Frame. Add takes those to send apart.
	Scopes []telemetry.Scope
}

// CopyFrom makes f the same as from, in its own slices.
func (f *Frame) CopyFrom(from *Frame) {
	own := *f
	*f = *from
	f.Values, f.Events = append(own.Values[:0], from.Values...), append(own.Events[:0], from.Events...)
	f.Attrs, f.Scopes = append(own.Attrs[:0], from.Attrs...), append(own.Scopes[:0], from.Scopes...)
}

// Event is an event that owns the next Attrs strings of its frame.
type Event struct {
	Kind, Name string
	Entity     uint64
	Attrs      int
}

// Batcher gathers frames until a batch is due. It reads no clock.
type Batcher struct {
	run      telemetry.Run
	runBytes int
	send     func(*telemetry.Batch) error
	runQueue *runqueue.Meter // may be nil

	stats     []telemetry.StatInfo
	statBytes int

	batch      *telemetry.Batch // nil until a frame opens one
	rows       []float32        // the open batch's values, frame after frame
	widths     []int            // how many of rows each frame has
	waits      []float32        // what runQueue says of each frame
	eventBytes int
	scopes     scopeLoad
}

// New returns a Batcher that hands each batch to send, which may keep it.
func New(run telemetry.Run, send func(*telemetry.Batch) error) (*Batcher, error) {
	if err := run.Validate(); err != nil {
		return nil, err
	}
	size := (&telemetry.Batch{Run: run}).Size()
	if size > maxRunBytes {
		return nil, fmt.Errorf("the run takes %d bytes of every batch, over the limit of %d; send fewer labels and settings", size, maxRunBytes)
	}
	return &Batcher{run: run, runBytes: size + batchOverhead, send: send}, nil
}

// AddRunQueue adds the meter's stat to each batch, until the meter is stopped.
func (b *Batcher) AddRunQueue(meter *runqueue.Meter) {
	b.runQueue = meter
	b.statBytes += statOverhead + len(runqueue.Stat)
}

// StatBytes is the most that a stat with one value adds to a batch.
func StatBytes(s telemetry.StatInfo) int {
	return statOverhead + valueBytes + len(s.Name) + len(s.Unit) + len(s.Better) + len(s.Parent)
}

// RoomForScopes is the most bytes of scopes that Add takes with this frame.
func (b *Batcher) RoomForScopes(f *Frame) int {
	b.countNewStats(f)
	return max(0, telemetry.MaxBatchBytes-b.bytesWithoutPayload(1, len(f.Stats))-f.eventBytes())
}

func (b *Batcher) countNewStats(f *Frame) {
	for _, stat := range f.Stats[len(b.stats):] {
		b.statBytes += StatBytes(stat) - valueBytes
	}
	b.stats = f.Stats
}

// Add takes the next frame, and sends what is due. It does not keep a frame
// whose events alone overflow a batch: rules would misread part of them.
func (b *Batcher) Add(f *Frame, scopes Scopes) (kept bool, err error) {
	b.countNewStats(f)
	eventBytes := f.eventBytes()
	fitsAlone := b.fits(1, len(f.Stats), len(f.Events), eventBytes)
	load := b.scopes.plus(scopes.scopeLoad)
	if open := b.batch; open != nil && (f.Number != open.EndFrame() || !load.WithinLimits() ||
		!b.fits(len(open.FrameMS)+1, len(f.Stats), len(open.Events)+len(f.Events), b.eventBytes+eventBytes+load.Bytes)) {
		err = b.Flush()
	}
	if !fitsAlone || err != nil {
		return false, err
	}
	b.append(f)
	b.eventBytes += eventBytes
	b.scopes = b.scopes.plus(scopes.scopeLoad)
	for _, scope := range scopes.All {
		scope.Frame = f.Number
		b.batch.Scopes = append(b.batch.Scopes, scope)
	}
	if f.StartMS+float64(f.MS)-b.batch.StartMS >= cutAfterMS {
		return true, b.Flush()
	}
	return true, nil
}

func (b *Batcher) bytesWithoutPayload(frames, stats int) int {
	if b.runQueue != nil {
		stats++
	}
	return b.runBytes + b.statBytes + frames*(stats+1)*valueBytes
}

func (b *Batcher) fits(frames, stats, events, payloadBytes int) bool {
	return frames <= telemetry.MaxBatchFrames && events <= telemetry.MaxBatchEvents &&
		b.bytesWithoutPayload(frames, stats)+payloadBytes <= telemetry.MaxBatchBytes
}

func (b *Batcher) append(f *Frame) {
	if b.batch == nil {
		b.batch = &telemetry.Batch{Run: b.run, FirstFrame: f.Number, StartMS: f.StartMS, Zone: Name(f.Zone), Phase: Name(f.Phase)}
	}
	b.batch.FrameMS = append(b.batch.FrameMS, f.MS)
	b.rows = append(b.rows, f.Values...)
	b.widths = append(b.widths, len(f.Values))
	if b.runQueue != nil {
		b.waits = append(b.waits, f.WaitedMS)
	}

	attrs := f.Attrs
	for _, e := range f.Events {
		event := telemetry.Event{Frame: f.Number, Kind: Name(e.Kind), Name: Name(e.Name), Entity: e.Entity}
		if event.Kind == "" {
			event.Kind = telemetry.EventMarker
		}
		if e.Attrs > 0 {
			event.Attrs = make(map[string]string, e.Attrs/2)
			for pair := range slices.Chunk(attrs[:e.Attrs], 2) {
				event.Attrs[Name(pair[0])] = clip(pair[1], telemetry.MaxTextBytes)
			}
			attrs = attrs[e.Attrs:]
		}
		b.batch.Events = append(b.batch.Events, event)
	}
}

// Flush sends the open batch, if there is one.
func (b *Batcher) Flush() error {
	if b.batch == nil {
		return nil
	}
	return b.send(b.take())
}

// Finish sends the batch that ends a run of so many frames and milliseconds.
func (b *Batcher) Finish(frames uint64, ms float64) error {
	if b.batch != nil && b.batch.EndFrame() == frames {
		b.batch.Last = true
		return b.Flush()
	}
	if err := b.Flush(); err != nil {
		return err
	}
	return b.send(&telemetry.Batch{Run: b.run, FirstFrame: frames, StartMS: ms, Last: true})
}

// take closes the open batch, and turns its rows into a column for each stat that has a value.
func (b *Batcher) take() *telemetry.Batch {
	batch, frames := b.batch, len(b.widths)
	columns := make([]float32, frames*len(b.stats))
	batch.Stats = make([]telemetry.Stat, 0, len(b.stats))
	for s, info := range b.stats {
		values, present, row := columns[s*frames:(s+1)*frames:(s+1)*frames], false, 0
		for i, width := range b.widths {
			if s < width && !telemetry.IsAbsent(b.rows[row+s]) {
				values[i], present = b.rows[row+s], true
			} else {
				values[i] = telemetry.Absent()
			}
			row += width
		}
		if present {
			batch.Stats = append(batch.Stats, telemetry.Stat{Name: info.Name, Values: values, Unit: info.Unit, Better: info.Better, Parent: info.Parent})
		}
	}
	measured := slices.ContainsFunc(b.waits, func(ms float32) bool { return !telemetry.IsAbsent(ms) })
	if measured && !b.runQueue.Stopped() && len(batch.Stats) < telemetry.MaxBatchStats {
		batch.Stats = append(batch.Stats, telemetry.Stat{Name: runqueue.Stat, Values: b.waits})
	}
	b.batch, b.rows, b.widths, b.waits, b.eventBytes, b.scopes = nil, b.rows[:0], b.widths[:0], nil, 0, scopeLoad{}
	return batch
}

func (f *Frame) eventBytes() int {
	size := len(f.Attrs) / 2 * attrOverhead
	for _, e := range f.Events {
		size += eventOverhead + max(min(len(e.Kind), telemetry.MaxNameBytes), len(telemetry.EventMarker)) + min(len(e.Name), telemetry.MaxNameBytes)
	}
	for _, text := range f.Attrs {
		size += min(len(text), telemetry.MaxTextBytes)
	}
	return size
}

// Name makes text acceptable as a name, so that it cannot get a batch refused.
func Name(text string) string { return clip(text, telemetry.MaxNameBytes) }

// clip returns UTF-8 that is no longer than text or limit.
func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "?")
}
