package runs

import (
	"context"
	"time"

	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/store"
)

const (
	// attemptLimit ends a write to a server that went away without a word.
	attemptLimit = 2 * time.Minute
	longestPause = 3 * time.Second
)

// retry repeats a step until it works or ctx is done. What waits for it is
// safe in the queue, and giving up would only lose it.
func (m *Manager) retry(ctx context.Context, step func(context.Context) error) error {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		attempt, cancel := context.WithTimeout(ctx, attemptLimit)
		err := step(attempt)
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			if m.trouble.Swap(nil) != nil {
				m.opts.Log.Info("ClickHouse is working again")
			}
			return nil
		}
		if m.trouble.Swap(&err) == nil {
			m.opts.Log.Warn("ClickHouse is failing; batches wait in the queue", "error", err)
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

// Trouble returns why batches are not being stored just now, or nil.
func (m *Manager) Trouble() error {
	if err := m.trouble.Load(); err != nil {
		return *err
	}
	return nil
}

// save stores the records that lag at least this badly.
func (m *Manager) save(ctx context.Context, now time.Time, least urgency) error {
	return m.retry(ctx, func(ctx context.Context) error {
		var lagging []*run
		var records []store.RunRecord
		for _, r := range m.runs {
			if r.unsaved >= least && m.owns(r) {
				record, err := r.nextRecord(now, m.opts.Rules)
				if err != nil {
					return err
				}
				lagging, records = append(lagging, r), append(records, record)
			}
		}
		if err := m.opts.Store.PutRuns(ctx, records); err != nil {
			return err
		}
		for _, r := range lagging {
			r.unsaved = saved
		}
		return nil
	})
}

// saveProgress keeps the frame counts of live runs fresh for SQL: at once for
// a few runs, and less often for many.
func (m *Manager) saveProgress(ctx context.Context, now time.Time) error {
	const perRun, slowest = 20 * time.Millisecond, 30 * time.Second
	if now.Sub(m.progressSaved).Abs() < min(time.Duration(len(m.runs)-1)*perRun, slowest) {
		return nil
	}
	m.progressSaved = now
	return m.save(ctx, now, saveLater)
}

func (m *Manager) saveOverlaps(ctx context.Context) error {
	var overlaps []store.Overlap
	for _, r := range m.runs {
		if r.overlapsUnsaved {
			r.coverage.recount(func(firstFrame uint64, repeats uint32) {
				overlaps = append(overlaps, store.Overlap{Run: r.id(), FirstFrame: firstFrame, Repeated: repeats})
			})
			r.overlapsUnsaved = false
			r.warn(overlapWarning)
		}
	}
	if len(overlaps) == 0 {
		return nil
	}
	return m.retry(ctx, func(ctx context.Context) error { return m.opts.Store.PutOverlaps(ctx, overlaps) })
}
