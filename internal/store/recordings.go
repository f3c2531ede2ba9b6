package store

import (
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/telemetry"
)

// Frames is a stored run's timeline, to which its stats can be aligned.
type Frames struct {
	analysis.Timeline
	store  *Store
	record RunRecord
	query  batchQuery
	// places says, by a batch's first frame, where its values go.
	places map[uint64]place
}

// place maps a batch's values from skipped on to the indexes from up to to.
type place struct{ skipped, from, to int }

// FrameQuery narrows what is read of a run. Its zero value reads every frame,
// with the zone and phase events alone.
type FrameQuery struct {
	// FromFrame and ToFrame keep the batches that start at or after the one
	// and before the other; a ToFrame of 0 means no end.
	FromFrame, ToFrame uint64
	AllEvents          bool
}

// Frames reads a run's timeline.
func (s *Store) Frames(ctx context.Context, record RunRecord, q FrameQuery) (*Frames, error) {
	f := &Frames{
		store: s, record: record, places: map[uint64]place{},
		query: batchQuery{runs: []string{record.Run.ID}, from: q.FromFrame, to: q.ToFrame, allEvents: q.AllEvents},
	}
	return f, s.eachBatch(ctx, f.query, func(b *telemetry.Batch) error {
		from := len(f.Frame)
		skipped := f.Append(b)
		f.places[b.FirstFrame] = place{skipped: skipped, from: from, to: len(f.Frame)}
		return nil
	})
}

// EachStat yields every stat of the run in turn, aligned to the timeline, so
// that only one is in memory at a time.
func (f *Frames) EachStat(ctx context.Context, each func(telemetry.Stat)) error {
	return f.eachStat(ctx, nil, each)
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
	err = f.eachStat(ctx, spelled, func(stat telemetry.Stat) { stats = append(stats, stat) })
	return stats, err
}

func (f *Frames) eachStat(ctx context.Context, names []string, each func(telemetry.Stat)) error {
	declared, absent := f.record.declared(), absentValues(len(f.Frame))
	var stat telemetry.Stat
	err := f.store.eachStatRow(ctx, f.query, names, func(row statRow) error {
		at, whole := f.places[row.firstFrame]
		if !whole || at.skipped >= len(row.values) {
			return nil
		}
		if row.name != stat.Name {
			if stat.Name != "" {
				each(stat)
			}
			stat = declared(row.name)
			stat.Values = slices.Clone(absent)
		}
		copy(stat.Values[at.from:at.to], row.values[at.skipped:])
		return nil
	})
	if err == nil && stat.Name != "" {
		each(stat)
	}
	return err
}

// Summarize computes the run's summary from what is stored.
func (f *Frames) Summarize(ctx context.Context, cfg *rules.Config) (analysis.Summary, error) {
	run := f.record.Run.Run
	summary := analysis.Summarize(&f.Timeline, analysis.SummaryOptions{
		Sampled: run.Sampled, TargetFPS: func(zone string) float64 { return cfg.TargetFPS(run, zone) },
	})
	err := f.EachStat(ctx, func(stat telemetry.Stat) { summary.AddStat(&f.Timeline, stat) })
	return summary, err
}

// Recording reads a run's timeline with the named stats.
func (s *Store) Recording(ctx context.Context, record RunRecord, q FrameQuery, stats []string) (*analysis.Recording, error) {
	frames, err := s.Frames(ctx, record, q)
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

// Extent is where a timeline starts and ends on its run's clock.
func Extent(t *analysis.Timeline, sampled bool) (fromMS, toMS float64) {
	last := len(t.TimeMS) - 1
	if last < 0 {
		return 0, 0
	}
	if toMS = t.TimeMS[last]; !sampled {
		toMS += float64(t.FrameMS[last])
	}
	return t.TimeMS[0], max(toMS, t.TimeMS[0])
}
