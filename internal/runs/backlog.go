package runs

import (
	"context"
	"time"
)

// A backlog can bring finished runs faster than they are analysed, and each
// holds its rules' state until then. Ingest takes them no faster than this allows.
const (
	// maxWaiting is how many may wait before the next group does. It keeps both analysers busy.
	maxWaiting = 2 * finalsAtOnce
	// briefStay tells those runs from games that were played, and happen to end together.
	// Their memory was bounded while they were live, and other games must not wait for them.
	briefStay = 10 * time.Second
)

// playing reports whether the run counts toward limits.live_runs.
func (r *run) playing() bool { return r.live() && !r.complete() && !r.Settled }

// recount counts the runs that are playing, and those of a backlog that wait for their analysis.
func (m *Manager) recount() {
	var playing, waiting int64
	for _, r := range m.runs {
		switch {
		case r.playing():
			playing++
		// One whose analysis keeps failing must not hold the queue up.
		case r.live() && r.brief && r.retryAt.IsZero() && m.owns(r):
			waiting++
		}
	}
	m.opts.Quota.live.Store(playing)
	m.waiting.Store(waiting)
	select {
	case m.recounted <- struct{}{}:
	default:
	}
}

// Crowded reports whether AwaitRoom would wait.
func (m *Manager) Crowded() bool { return m.waiting.Load() > maxWaiting }

// AwaitRoom returns once analysis has caught up enough for another group. Only one goroutine may call it.
func (m *Manager) AwaitRoom(ctx context.Context) error {
	for m.Crowded() {
		select {
		case <-m.recounted:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
