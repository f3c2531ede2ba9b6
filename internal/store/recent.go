package store

import (
	"slices"
	"sync"
	"time"

	"github.com/telemd/telemd/internal/model"
)

// recentFrames keeps the timelines of the last few final runs that were read.
// One view of a run's page asks for its timeline several times, some at once.
type recentFrames struct {
	mu      sync.Mutex
	entries []*recentEntry
}

type recentEntry struct {
	key  recentKey
	read func() (*Frames, error)
}

// recentKey changes with the run's record, and so with its frames.
type recentKey struct {
	run     string
	updated time.Time
}

const recentRuns, recentMostFrames = 4, 1 << 20

func (r *recentFrames) get(run model.Run, read func() (*Frames, error)) (*Frames, error) {
	if run.State == model.RunLive || run.Frames > recentMostFrames {
		return read()
	}
	key := recentKey{run.ID, run.Updated.UTC()}
	r.mu.Lock()
	at := slices.IndexFunc(r.entries, func(e *recentEntry) bool { return e.key == key })
	if at < 0 {
		r.entries = append(slices.Delete(r.entries, 0, max(len(r.entries)-recentRuns+1, 0)), &recentEntry{key, sync.OnceValues(read)})
		at = len(r.entries) - 1
	}
	entry := r.entries[at]
	r.mu.Unlock()

	frames, err := entry.read()
	if err != nil {
		// It may only be that the first caller gave up.
		r.mu.Lock()
		r.entries = slices.DeleteFunc(r.entries, func(e *recentEntry) bool { return e == entry })
		r.mu.Unlock()
		return read()
	}
	return frames, nil
}
