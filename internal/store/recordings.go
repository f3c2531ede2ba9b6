package store

import (
	"context"
	"maps"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// Frames is a stored run's timeline, to which its stats can be aligned.
type Frames struct {
	analysis.Timeline
	store  *Store
	record RunRecord
	// places says, by a batch's first frame, where its values go.
	places map[uint64]place
	// next is the lowest first frame that a further batch can have.
	next uint64
}

// place maps a batch's values from skipped on to the indexes from up to to.
type place struct{ skipped, from, to int }

func (s *Store) noFrames(record RunRecord) *Frames {
	f := &Frames{store: s, record: record, places: map[uint64]place{}}
	if n := record.Run.Frames; !record.Run.Expired {
		f.Frame, f.TimeMS, f.FrameMS = make([]uint64, 0, n), make([]float64, 0, n), make([]float32, 0, n)
	}
	return f
}

// toGrow returns a copy that can take more batches while others read f. Only the newest copy may.
func (f *Frames) toGrow(record RunRecord) *Frames {
	grown := *f
	grown.record, grown.Spans, grown.places = record, slices.Clone(f.Spans), maps.Clone(f.places)
	return &grown
}

func (f *Frames) add(b *telemetry.Batch) error {
	from := len(f.Frame)
	skipped := f.Append(b)
	f.places[b.FirstFrame], f.next = place{skipped: skipped, from: from, to: len(f.Frame)}, b.FirstFrame+1
	return nil
}

// readOn adds the batches that follow those that f has.
func (s *Store) readOn(ctx context.Context, f *Frames) (*Frames, error) {
	if err := s.eachBatch(ctx, batchQuery{runs: []string{f.record.Run.ID}, from: f.next}, f.add); err != nil {
		return nil, err
	}
	return f, nil
}

// FramesOf reads the timelines of runs, by id, in one query.
func (s *Store) FramesOf(ctx context.Context, records []RunRecord) (map[string]*Frames, error) {
	all := make(map[string]*Frames, len(records))
	for _, record := range records {
		all[record.Run.ID] = s.noFrames(record)
	}
	return all, s.eachBatch(ctx, batchQuery{runs: slices.Collect(maps.Keys(all))}, func(b *telemetry.Batch) error { return all[b.Run.ID].add(b) })
}

// Recording reads a run's timeline with the named stats.
func (s *Store) Recording(ctx context.Context, record RunRecord, stats []string) (*analysis.Recording, error) {
	frames, err := s.Frames(ctx, record)
	if err != nil {
		return nil, err
	}
	r := &analysis.Recording{Run: record.Run.Run, Timeline: frames.Timeline}
	return r, frames.copyStats(ctx, batchQuery{runs: []string{record.Run.ID}}, stats, func(stat telemetry.Stat) { r.Stats = append(r.Stats, stat) })
}

// EachTimeline yields the timeline of each of the runs that has frames, from one query.
func (s *Store) EachTimeline(ctx context.Context, runs []string, each func(run string, t *analysis.Timeline)) error {
	if len(runs) == 0 {
		return nil
	}
	var run string
	var timeline *analysis.Timeline
	err := s.eachBatch(ctx, batchQuery{runs: runs}, func(b *telemetry.Batch) error {
		if b.Run.ID != run {
			if timeline != nil {
				each(run, timeline)
			}
			run, timeline = b.Run.ID, new(analysis.Timeline)
		}
		timeline.Append(b)
		return nil
	})
	if err == nil && timeline != nil {
		each(run, timeline)
	}
	return err
}
