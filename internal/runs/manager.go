// Package runs keeps the life of each run: it admits and stores batches, folds
// the live rules over them, and makes summaries and findings final. A run has
// one owner at a time: the daemon that holds its partition of the queue.
package runs

import (
	"context"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/internal/store"
)

// Options configures a Manager. Every field but Aliases is required.
type Options struct {
	Store   *store.Store
	Rules   *rules.Config
	Aliases *alias.Map
	Quota   *Quota
	Log     *slog.Logger
	// Timeout is the silence after which a live run becomes final.
	Timeout time.Duration
	// Now stamps what background analysis writes.
	Now func() time.Time
}

// Manager owns the runs of the partitions that it has adopted.
type Manager struct {
	opts   Options
	writer *store.BatchWriter
	// wake tells Analyse that a run may be due.
	wake chan struct{}
	// waiting counts the runs that AwaitRoom waits for, and recounted wakes it.
	waiting   atomic.Int64
	recounted chan struct{}
	// trouble is why the store is not taking writes, if it is not.
	trouble atomic.Pointer[error]

	// lock can be waited for under a context. It guards all
	// below, and is held while writing, so a run's records leave in order.
	lock chan struct{}
	runs map[string]*run
	// leases says, for each adopted partition, until when it is ours.
	leases                map[int]context.Context
	progressSaved, forgot time.Time
}

// NewManager returns a manager that owns nothing yet.
func NewManager(opts Options) *Manager {
	return &Manager{
		opts: opts, writer: opts.Store.NewBatchWriter(), wake: make(chan struct{}, 1), lock: make(chan struct{}, 1),
		recounted: make(chan struct{}, 1), runs: map[string]*run{}, leases: map[int]context.Context{},
	}
}

func (m *Manager) withLock(ctx context.Context, work func() error) error {
	select {
	case m.lock <- struct{}{}:
		defer func() { <-m.lock }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Adopt takes over a partition's live runs, until leaseCtx is done.
func (m *Manager) Adopt(leaseCtx context.Context, partition int) error {
	var adopted []*run
	err := m.retry(leaseCtx, func(ctx context.Context) error {
		records, err := m.opts.Store.LiveRunRecords(ctx, partition)
		if err == nil {
			adopted, err = m.loadRuns(ctx, records)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer m.wakeAnalysis()
	return m.withLock(leaseCtx, func() error {
		maps.DeleteFunc(m.runs, func(_ string, r *run) bool { return r.record.Partition == partition })
		m.leases[partition] = leaseCtx
		for _, r := range adopted {
			r.unsaved = saveLater
			m.runs[r.id()] = r
		}
		return nil
	})
}

func (m *Manager) holds(partition int) bool {
	leaseCtx := m.leases[partition]
	return leaseCtx != nil && leaseCtx.Err() == nil
}

// owns reports whether r is still the run as this manager knows it.
func (m *Manager) owns(r *run) bool {
	return m.runs[r.id()] == r && !r.deleting && m.holds(r.record.Partition)
}

func (m *Manager) loadRuns(ctx context.Context, records []store.RunRecord) ([]*run, error) {
	ids := make([]string, len(records))
	for i, record := range records {
		ids[i] = record.Run.ID
	}
	keys, err := m.opts.Store.BatchKeys(ctx, ids)
	if err != nil {
		return nil, err
	}
	loaded := make([]*run, len(records))
	for i, record := range records {
		if loaded[i], err = loadRun(record, keys[record.Run.ID]); err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// loadStored brings into memory those of the runs that are stored and not here yet.
func (m *Manager) loadStored(ctx context.Context, ids []string) error {
	var absent []string
	for _, id := range ids {
		if m.runs[id] == nil {
			absent = append(absent, id)
		}
	}
	records, err := m.opts.Store.RunRecords(ctx, absent)
	if err != nil {
		return err
	}
	loaded, err := m.loadRuns(ctx, records)
	for _, r := range loaded {
		m.runs[r.id()] = r
	}
	return err
}

// Tick adds to each run the silence of its partition, which is none while that
// is not caught up, and saves progress.
func (m *Manager) Tick(ctx context.Context, now time.Time, silence func(partition int) time.Duration) error {
	// A final run stays a while, in case its batches are being sent again.
	const forgetEvery = 5 * time.Second
	defer m.wakeAnalysis()
	return m.withLock(ctx, func() error {
		forget := now.Sub(m.forgot).Abs() >= forgetEvery
		if forget {
			m.forgot = now
		}
		for id, r := range m.runs {
			r.addSilence(silence(r.record.Partition))
			if !m.holds(r.record.Partition) || forget && !r.touched && !r.live() && !r.deleting && r.unsaved == saved {
				delete(m.runs, id)
			}
			r.touched = r.touched && !forget
		}
		m.recount()
		if err := m.saveOverlaps(ctx); err != nil {
			return err
		}
		if err := m.save(ctx, now, saveFirst); err != nil {
			return err
		}
		return m.saveProgress(ctx, now)
	})
}

func (m *Manager) wakeAnalysis() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}
