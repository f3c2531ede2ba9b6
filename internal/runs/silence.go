package runs

import (
	"slices"
	"time"
)

// overdueAfter is how long after a batch was due its run shows as silent.
// It covers the wait for a group, and one late batch.
const overdueAfter = 2 * time.Second

// heard notes that a batch came.
func (r *run) heard() {
	if r.silence > 0 {
		r.pauses = [2]time.Duration{r.pauses[1], r.silence}
	}
	r.silence, r.touched = 0, true
	r.setSilentSince(time.Time{})
}

// addSilence marks a run whose next batch is overdue, long before it is lost.
// A game that has twice paused for longer than a second is given that long.
func (r *run) addSilence(more time.Duration) {
	r.silence += more
	due := max(time.Second, slices.Min(r.pauses[:]))
	if r.live() && r.LastEnd == nil && !r.Settled && r.silence >= due+overdueAfter {
		r.setSilentSince(r.record.LastArrived)
	}
}

func (r *run) setSilentSince(since time.Time) {
	if !since.Equal(r.record.Run.SilentSince) {
		r.record.Run.SilentSince, r.unsaved = since, saveFirst
	}
}
