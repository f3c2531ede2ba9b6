package store

import (
	"context"
	"slices"
	"sync"

	"github.com/telemd/telemd/internal/model"
)

// recentFrames keeps the timelines of the last few runs that were read. One view of
// a run's page asks for its timeline several times, and a live run's is viewed again and again.
type recentFrames struct {
	mu      sync.Mutex
	entries []*recentEntry
}

type recentEntry struct {
	run string
	// size is guarded by recentFrames.mu.
	size uint64
	// turn is held while frames is used or read, so that callers who come together share one read.
	turn   chan struct{}
	frames *Frames
}

const (
	recentRuns, recentMostFrames = 4, 4 << 20
	// fewLiveFrames are cheap enough to read afresh, which also shows a batch that replaced another.
	fewLiveFrames = 1 << 14
)

// Frames reads a run's timeline, which callers may share and so must not change.
func (s *Store) Frames(ctx context.Context, record RunRecord) (*Frames, error) {
	run := record.Run
	if run.Frames > recentMostFrames || run.State == model.RunLive && run.Frames < fewLiveFrames {
		return s.readOn(ctx, s.noFrames(record))
	}
	entry := s.recent.entry(run)
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var err error
	if held := entry.frames; held != nil && held.canGrowInto(run) {
		// A longer batch may have replaced one that is held, and then its further frames are lacking.
		if entry.frames, err = s.readOn(ctx, held.toGrow(record)); err != nil || entry.frames.holdsAllOf(run) {
			return entry.frames, err
		}
	}
	if held := entry.frames; held == nil || run.State == model.RunLive || held.record.Version != record.Version || !held.record.Run.Updated.Equal(run.Updated) {
		entry.frames, err = s.readOn(ctx, s.noFrames(record))
	}
	return entry.frames, err
}

// canGrowInto reports whether all that a live run has gained lies after these frames, and in no gap among them.
func (f *Frames) canGrowInto(run model.Run) bool {
	return run.State == model.RunLive && f.record.Run.State == model.RunLive && f.record.Run.Arrived.Equal(run.Arrived) &&
		len(f.Frame) > 0 && f.missing() == run.MissingFrames
}

func (f *Frames) holdsAllOf(run model.Run) bool {
	return uint64(len(f.Frame)) >= run.Frames && f.missing() == run.MissingFrames
}

// missing counts the frames that are lacking before the last one.
func (f *Frames) missing() uint64 { return f.Frame[len(f.Frame)-1] + 1 - uint64(len(f.Frame)) }

func (r *recentFrames) entry(run model.Run) *recentEntry {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry := &recentEntry{run: run.ID, turn: make(chan struct{}, 1)}
	if at := slices.IndexFunc(r.entries, func(e *recentEntry) bool { return e.run == run.ID }); at >= 0 {
		entry = r.entries[at]
		r.entries = slices.Delete(r.entries, at, at+1)
	}
	entry.size, r.entries = run.Frames, slices.Insert(r.entries, 0, entry)
	var frames uint64
	for i, e := range r.entries {
		if frames += e.size; i == recentRuns || frames > recentMostFrames {
			r.entries = slices.Delete(r.entries, i, len(r.entries))
			break
		}
	}
	return entry
}
