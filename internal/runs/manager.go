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
	// trouble is why the store is not taking writes, if it is not.
	trouble atomic.Pointer[error]

	// turn is a lock that can be waited for under a context. It guards all
	// below, and is held while writing, so a run's records leave in order.
	turn chan struct{}
	runs map[string]*run
	// tenures says, for each adopted partition, until when it is ours.
	tenures               map[int]context.Context
	progressSaved, forgot time.Time
}

// NewManager returns a manager that owns nothing yet.
func NewManager(opts Options) *Manager {
	return &Manager{
		opts: opts, writer: opts.Store.NewBatchWriter(), wake: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		runs: map[string]*run{}, tenures: map[int]context.Context{},
	}
}

func (m *Manager) withTurn(ctx context.Context, work func() error) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Adopt takes over a partition's live runs, until tenure is done.
func (m *Manager) Adopt(tenure context.Context, partition int) error {
	var adopted []*run
	err := m.persist(tenure, func(ctx context.Context) error {
		records, err := m.opts.Store.LiveRunRecords(ctx, partition)
		if err == nil {
			adopted, err = m.loadRuns(ctx, records)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer m.nudge()
	return m.withTurn(tenure, func() error {
		maps.DeleteFunc(m.runs, func(_ string, r *run) bool { return r.record.Partition == partition })
		m.tenures[partition] = tenure
		for _, r := range adopted {
			r.unsaved = saveLater
			m.runs[r.id()] = r
		}
		return nil
	})
}

func (m *Manager) holds(partition int) bool {
	tenure := m.tenures[partition]
	return tenure != nil && tenure.Err() == nil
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

// recall brings into memory those of the runs that are stored and not here yet.
func (m *Manager) recall(ctx context.Context, ids []string) error {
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
	defer m.nudge()
	return m.withTurn(ctx, func() error {
		forget := now.Sub(m.forgot).Abs() >= forgetEvery
		if forget {
			m.forgot = now
		}
		for id, r := range m.runs {
			r.silence += silence(r.record.Partition)
			if !m.holds(r.record.Partition) || forget && !r.touched && !r.live() && !r.deleting && r.unsaved == saved {
				delete(m.runs, id)
			}
			r.touched = r.touched && !forget
		}
		m.countLive()
		if err := m.saveOverlaps(ctx); err != nil {
			return err
		}
		return m.saveProgress(ctx, now)
	})
}

// countLive leaves out the runs that only wait for their analysis, of which a backlog brings many.
func (m *Manager) countLive() {
	var live int64
	for _, r := range m.runs {
		if r.live() && !r.complete() && !r.Settled {
			live++
		}
	}
	m.opts.Quota.live.Store(live)
}

func (m *Manager) nudge() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}
