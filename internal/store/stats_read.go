package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// EachStatWithin yields the named stats, in no useful order, with
// their values at the timeline's indexes from up to to. It reads only the
// batches that hold those frames.
func (f *Frames) EachStatWithin(ctx context.Context, names []string, from, to int, each func(telemetry.Stat)) error {
	if len(names) == 0 || from >= to {
		return nil
	}
	part := &Frames{store: f.store, record: f.record, places: map[uint64]place{}}
	part.Frame, part.TimeMS = f.Frame[from:to], f.TimeMS[from:to]
	q := batchQuery{runs: []string{f.record.Run.ID}, from: math.MaxInt64}
	for firstFrame, at := range f.places {
		if start, end := max(at.from, from), min(at.to, to); start < end {
			part.places[firstFrame] = place{skipped: at.skipped + start - at.from, from: start - from, to: end - from}
			q.from, q.to = min(q.from, firstFrame), max(q.to, firstFrame+1)
		}
	}
	return part.copyStats(ctx, q, names, each)
}

// EachStat yields every stat of runs whose frames have been read, from one
// query and in no useful order. A stat's values are valid during the call.
func (s *Store) EachStat(ctx context.Context, runs map[string]*Frames, each func(run string, stat telemetry.Stat)) error {
	return s.eachStat(ctx, runs, batchQuery{runs: slices.Collect(maps.Keys(runs))}, nil, each)
}

// copyStats yields those of the named stats, in any letter case, that the run
// has. The caller may keep their values.
func (f *Frames) copyStats(ctx context.Context, q batchQuery, names []string, each func(telemetry.Stat)) error {
	wanted := make(map[string]bool, len(names))
	for _, name := range names {
		wanted[strings.ToLower(name)] = true
	}
	var stored []string
	for _, stat := range f.record.Stats {
		if wanted[strings.ToLower(f.record.Renames.Name(stat.Name))] {
			stored = append(stored, stat.Name)
		}
	}
	if len(stored) == 0 {
		return nil
	}
	return f.store.eachStat(ctx, map[string]*Frames{f.record.Run.ID: f}, q, stored, func(_ string, stat telemetry.Stat) {
		stat.Values = slices.Clone(stat.Values)
		each(stat)
	})
}

// eachStat is eachSensedStat with each run's renames applied.
func (s *Store) eachStat(ctx context.Context, runs map[string]*Frames, q batchQuery, names []string, each func(string, telemetry.Stat)) error {
	// Stats that may end up with one name wait here until all of their run's are read.
	var heldRun string
	var held []telemetry.Stat
	release := func() {
		if len(held) == 0 {
			return
		}
		record := runs[heldRun].record
		// Of those that are added together, the one that was sent first gives the spelling.
		place := func(stat telemetry.Stat) int {
			return slices.IndexFunc(record.Stats, func(info telemetry.StatInfo) bool { return info.Name == stat.Name })
		}
		slices.SortFunc(held, func(a, b telemetry.Stat) int { return place(a) - place(b) })
		for _, stat := range record.Renames.Apply(held) {
			each(heldRun, stat)
		}
		held = nil
	}
	err := s.eachSensedStat(ctx, runs, q, names, func(run string, stat telemetry.Stat) {
		if run != heldRun {
			release()
			heldRun = run
		}
		renames := runs[run].record.Renames
		if !renames.IsTarget(renames.Name(stat.Name)) {
			stat.Parent = renames.Name(stat.Parent)
			each(run, stat)
			return
		}
		stat.Values = slices.Clone(stat.Values)
		held = append(held, stat)
	})
	if err == nil {
		release()
	}
	return err
}

// eachStoredStat yields the stats of runs in turn, each aligned to its run's
// timeline. One buffer holds them all, so the values are valid during the call.
func (s *Store) eachStoredStat(ctx context.Context, runs map[string]*Frames, q batchQuery, names []string, each func(string, telemetry.Stat)) error {
	var (
		f        *Frames
		bundle   string
		declared func(string) telemetry.Stat
		absent   []float32
		values   []float32
		held     = heldBundle{stats: map[string]*[]uint32{}}
	)
	yield := func() {
		for _, name := range slices.Sorted(maps.Keys(held.stats)) {
			values = append(values[:0], absent...)
			held.take(name, values)
			stat := declared(name)
			stat.Values = values
			each(f.record.Run.ID, stat)
		}
	}
	err := s.eachPackedStat(ctx, q, names, func(stat packedStat) {
		if f == nil || stat.run != f.record.Run.ID {
			yield()
			f = runs[stat.run]
			declared, absent = f.record.declared(), absentValues(len(f.Frame))
		}
		if stat.bundle != bundle {
			yield()
			bundle = stat.bundle
		}
		if at, whole := f.places[stat.firstFrame]; whole && at.skipped < stat.frames {
			held.add(stat, at)
		}
	})
	if err == nil {
		yield()
	}
	return err
}
