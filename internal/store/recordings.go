package store

import (
	"context"
	"maps"
	"slices"
	"strings"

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
}

// place maps a batch's values from skipped on to the indexes from up to to.
type place struct{ skipped, from, to int }

// Frames reads a run's timeline, which callers may share and so must not change.
func (s *Store) Frames(ctx context.Context, record RunRecord) (*Frames, error) {
	return s.recent.get(record.Run, func() (*Frames, error) {
		all, err := s.FramesOf(ctx, []RunRecord{record})
		return all[record.Run.ID], err
	})
}

// FramesOf reads the timelines of runs, by id, in one query.
func (s *Store) FramesOf(ctx context.Context, records []RunRecord) (map[string]*Frames, error) {
	all := make(map[string]*Frames, len(records))
	for _, record := range records {
		f := &Frames{store: s, record: record, places: map[uint64]place{}}
		if n := record.Run.Frames; !record.Run.Expired {
			f.Frame, f.TimeMS, f.FrameMS = make([]uint64, 0, n), make([]float64, 0, n), make([]float32, 0, n)
		}
		all[record.Run.ID] = f
	}
	return all, s.eachBatch(ctx, batchQuery{runs: slices.Collect(maps.Keys(all))}, func(b *telemetry.Batch) error {
		f := all[b.Run.ID]
		from := len(f.Frame)
		skipped := f.Append(b)
		f.places[b.FirstFrame] = place{skipped: skipped, from: from, to: len(f.Frame)}
		return nil
	})
}

// Stats returns those of the named stats that the run has, in any letter
// case, aligned to the timeline.
func (f *Frames) Stats(ctx context.Context, names []string) (stats []telemetry.Stat, err error) {
	var spelled []string
	for _, known := range f.record.Stats {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, known.Name) }) {
			spelled = append(spelled, known.Name)
		}
	}
	if len(spelled) == 0 {
		return nil, nil
	}
	err = f.copyStats(ctx, batchQuery{runs: []string{f.record.Run.ID}}, spelled, func(stat telemetry.Stat) { stats = append(stats, stat) })
	return stats, err
}

// copyStats yields one run's stats, whose values the caller may keep.
func (f *Frames) copyStats(ctx context.Context, q batchQuery, names []string, each func(telemetry.Stat)) error {
	return f.store.eachStat(ctx, map[string]*Frames{f.record.Run.ID: f}, q, names, func(_ string, stat telemetry.Stat) {
		stat.Values = slices.Clone(stat.Values)
		each(stat)
	})
}

// eachStat yields the stats of runs in turn, each aligned to its run's
// timeline. One buffer holds them all, so the values are valid during the call.
func (s *Store) eachStat(ctx context.Context, runs map[string]*Frames, q batchQuery, names []string, each func(string, telemetry.Stat)) error {
	var (
		f        *Frames
		declared func(string) telemetry.Stat
		absent   []float32
		stat     telemetry.Stat
	)
	yield := func() {
		if stat.Name != "" {
			each(f.record.Run.ID, stat)
		}
		stat.Name = ""
	}
	err := s.eachStatRow(ctx, q, names, func(row statRow) error {
		if f == nil || row.run != f.record.Run.ID {
			yield()
			f = runs[row.run]
			declared, absent = f.record.declared(), absentValues(len(f.Frame))
		}
		at, whole := f.places[row.firstFrame]
		if !whole || at.skipped >= len(row.values) {
			return nil
		}
		if row.name != stat.Name {
			yield()
			values := append(stat.Values[:0], absent...)
			stat = declared(row.name)
			stat.Values = values
		}
		copy(stat.Values[at.from:at.to], row.values[at.skipped:])
		return nil
	})
	if err == nil {
		yield()
	}
	return err
}

// EachStat yields every stat of runs whose frames have been read, from one
// query. A stat's values are valid during the call.
func (s *Store) EachStat(ctx context.Context, runs map[string]*Frames, each func(run string, stat telemetry.Stat)) error {
	return s.eachStat(ctx, runs, batchQuery{runs: slices.Collect(maps.Keys(runs))}, nil, each)
}

// Recording reads a run's timeline with the named stats.
func (s *Store) Recording(ctx context.Context, record RunRecord, stats []string) (*analysis.Recording, error) {
	frames, err := s.Frames(ctx, record)
	if err != nil {
		return nil, err
	}
	values, err := frames.Stats(ctx, stats)
	return &analysis.Recording{Run: record.Run.Run, Timeline: frames.Timeline, Stats: values}, err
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
