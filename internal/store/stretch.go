package store

import (
	"context"
	"math"

	"github.com/telemd/telemd/telemetry"
)

// EachStatWithin yields in turn the named stats, as the run spells them, with
// their values at the timeline's indexes from up to to. It reads only the
// batches that hold those frames.
func (f *Frames) EachStatWithin(ctx context.Context, names []string, from, to int, each func(telemetry.Stat)) error {
	if len(names) == 0 || from >= to {
		return nil
	}
	part := &Frames{store: f.store, record: f.record, places: map[uint64]place{}}
	part.Frame = f.Frame[from:to]
	q := batchQuery{runs: []string{f.record.Run.ID}, from: math.MaxInt64}
	for firstFrame, at := range f.places {
		if start, end := max(at.from, from), min(at.to, to); start < end {
			part.places[firstFrame] = place{skipped: at.skipped + start - at.from, from: start - from, to: end - from}
			q.from, q.to = min(q.from, firstFrame), max(q.to, firstFrame+1)
		}
	}
	return part.copyStats(ctx, q, names, each)
}
