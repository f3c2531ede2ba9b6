package runs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Delivery is a valid batch from the queue.
type Delivery struct {
	Batch     *telemetry.Batch
	Partition int
	// Queued is when the queue received it.
	Queued time.Time
}

// admitted is a delivery that adds frames to its run.
type admitted struct {
	run     *run
	arrival store.Arrival
	place   placement
}

// Accept stores a group of batches and runs the rules over them, calling
// refuse for each that it will never store. It waits out a failing store, and
// so fails only when ctx is done. Once it returns nil, the deliveries of
// partitions that are still held may be acknowledged.
func (m *Manager) Accept(ctx context.Context, now time.Time, deliveries []Delivery, refuse func(*telemetry.Batch, error)) error {
	slices.SortStableFunc(deliveries, func(a, b Delivery) int {
		return cmp.Or(strings.Compare(a.Batch.Run.ID, b.Batch.Run.ID), cmp.Compare(a.Batch.FirstFrame, b.Batch.FirstFrame))
	})
	defer m.wakeAnalysis()
	return m.withLock(ctx, func() error {
		if err := m.retry(ctx, func(ctx context.Context) error { return m.loadFor(ctx, deliveries) }); err != nil {
			return err
		}
		frames, readings := splitReadings(deliveries)
		group := m.admitAll(now, frames, refuse)
		defer m.recount()
		if err := m.write(ctx, now, group); err != nil {
			return err
		}
		if err := m.observe(ctx, now, group); err != nil {
			return err
		}
		if err := m.acceptReadings(ctx, now, readings, refuse); err != nil {
			return err
		}
		return m.saveProgress(ctx, now)
	})
}

func (m *Manager) loadFor(ctx context.Context, deliveries []Delivery) error {
	ids := make([]string, len(deliveries))
	for i, d := range deliveries {
		ids[i] = d.Batch.Run.ID
		if err := m.opts.Quota.LoadGame(ctx, d.Batch.Run.Game); err != nil {
			return err
		}
	}
	return m.loadStored(ctx, slices.Compact(ids))
}

func (m *Manager) admitAll(now time.Time, deliveries []Delivery, refuse func(*telemetry.Batch, error)) []admitted {
	m.recount()
	group := make([]admitted, 0, len(deliveries))
	for _, d := range deliveries {
		if !m.holds(d.Partition) {
			continue
		}
		r := m.runs[d.Batch.Run.ID]
		if r == nil {
			r = newRun(d.Batch.Run.ID, d.Batch.Run.Game, d.Partition, d.Queued)
			r.taken = now
		}
		wasPlaying := r.playing()
		a, err := m.admit(r, d)
		if err != nil {
			refuse(d.Batch, err)
			continue
		}
		m.runs[r.id()], r.brief = r, now.Sub(r.taken) < briefStay
		// A group may hold more whole runs than can be live at once.
		if playing := r.playing(); playing && !wasPlaying {
			m.opts.Quota.live.Add(1)
		} else if wasPlaying && !playing {
			m.opts.Quota.live.Add(-1)
		}
		if a.place != repeated {
			group = append(group, a)
		}
	}
	return group
}

// admit merges a batch into its run, or changes nothing and says why not.
func (m *Manager) admit(r *run, d Delivery) (admitted, error) {
	b := d.Batch
	if r.deleting {
		return admitted{}, errors.New("the run is being deleted")
	}
	header, changed := r.Header.merged(b.Run, b.FirstFrame)
	var err error
	switch {
	case m.runs[r.id()] == nil:
		err = m.opts.Quota.admitRun(b.Run, nil)
	case changed:
		err = m.opts.Quota.admitRun(b.Run, &r.record.Run)
	default:
		// It adds nothing that a limit counts.
		err = checkRun(r.record.Run, b.Run)
	}
	if err != nil {
		return admitted{}, err
	}
	// The key is of the batch as sent, so that a new alias does not make a repeat look new.
	key := keyOf(b)
	adds := key.Frames > 0 && !r.coverage.repeats(key)
	if adds {
		m.opts.Aliases.Apply(b)
		if err := m.registerStats(r, b); err != nil {
			return admitted{}, err
		}
	}
	r.Header = header
	if changed {
		r.describe()
	}
	r.heard()
	if end := b.EndFrame(); b.Last && (r.LastEnd == nil || end > *r.LastEnd) {
		r.LastEnd, r.unsaved = &end, saveFirst
		r.reopen()
	}
	if !adds {
		r.record.LastArrived = cmp.Or(r.record.LastArrived, d.Queued)
		return admitted{place: repeated}, nil
	}

	r.checkScopes(b)
	estimateStart(b)
	if _, replaces := r.coverage.find(key.FirstFrame); replaces {
		r.blankOtherStats(b)
	}
	r.coverTime(b, r.coverage.frames == 0)
	place := r.coverage.add(key)
	r.reopen()
	r.unsaved = max(r.unsaved, saveLater)
	r.Settled, r.record.LastArrived = false, d.Queued
	r.overlapsUnsaved = r.overlapsUnsaved || r.coverage.overlapped && place != appended
	arrival := store.Arrival{Batch: b, RunArrived: r.record.Run.Arrived, Digest: key.Digest, Unbundled: !r.Bundled}
	return admitted{run: r, place: place, arrival: arrival}, nil
}

// estimateStart places a batch whose sender gave no start_ms, as if every
// earlier frame had been like its own. It depends on the batch alone, so that
// the order of arrival cannot matter.
func estimateStart(b *telemetry.Batch) {
	if b.StartMS == 0 && b.FirstFrame > 0 && len(b.TimeMS) == 0 {
		sorted := slices.Sorted(slices.Values(b.FrameMS))
		b.StartMS = float64(b.FirstFrame) * float64(sorted[(len(sorted)-1)/2])
	}
}

// write stores the records that the batches depend on, and then the batches.
func (m *Manager) write(ctx context.Context, now time.Time, group []admitted) error {
	if err := m.save(ctx, now, saveFirst); err != nil {
		return err
	}
	err := m.retry(ctx, func(ctx context.Context) error {
		arrivals := make([]store.Arrival, 0, len(group))
		for _, a := range group {
			if m.owns(a.run) {
				arrivals = append(arrivals, a.arrival)
			}
		}
		return m.writer.Write(ctx, arrivals)
	})
	if err != nil {
		return err
	}
	return m.saveOverlaps(ctx)
}
