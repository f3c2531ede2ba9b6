package ingest

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/store"
)

const (
	tickEvery   = time.Second
	sampleEvery = 5 * time.Second
	// caughtUpLag is the most that the oldest batch may have waited for a
	// run's silence to be its own doing.
	caughtUpLag = 5 * time.Second
)

// tick counts the runs' silence, and samples what was stored.
func (s *service) tick(ctx context.Context) {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	last := s.sample(time.Now())
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		caughtUp, storedUpTo := s.caughtUp(ctx)
		err := s.Manager.Tick(ctx, time.Now(), func(partition int) time.Duration {
			// Counting ticks, not the clock, leaves out the time that this machine slept.
			if caughtUp[partition] {
				return tickEvery
			}
			return 0
		})
		if err != nil {
			return
		}
		now := time.Now()
		s.endBurst(now)
		_ = s.Refusals.Save(ctx, now)
		if now.Sub(last.Time) >= sampleEvery {
			s.Quota.Kept(storedUpTo)
			last = s.saveSample(ctx, last, s.sample(now))
		}
	}
}

// partitionProgress is how far one of this daemon's partitions has got.
type partitionProgress struct {
	reader atomic.Pointer[bus.Reader]
	// storedUpTo is when the newest stored batch was queued, in Unix nanoseconds.
	storedUpTo atomic.Int64
}

// caughtUp says which partitions hold nothing that has waited long. A full
// queue turns batches away, so then none counts. All that was queued before storedUpTo has left the queue.
func (s *service) caughtUp(ctx context.Context) (partitions [bus.Partitions]bool, storedUpTo time.Time) {
	ctx, cancel := context.WithTimeout(ctx, caughtUpLag)
	defer cancel()
	queue, err := s.Bus.Queue(ctx)
	if err != nil {
		return partitions, time.Time{}
	}
	storedUpTo = cmp.Or(queue.Oldest, time.Now())
	if queue.Full {
		return partitions, storedUpTo
	}
	for i := range partitions {
		progress := &s.progress[i]
		partitions[i] = queue.Batches == 0 || time.Since(queue.Oldest) < caughtUpLag ||
			time.Since(time.Unix(0, progress.storedUpTo.Load())) < caughtUpLag
		if reader := progress.reader.Load(); !partitions[i] && reader != nil {
			partitions[i] = reader.Drained(ctx)
		}
	}
	return partitions, storedUpTo
}

// sample holds the totals so far.
func (s *service) sample(now time.Time) store.IngestSample {
	return store.IngestSample{
		Time: now, Batches: s.Stored.Batches.Load(), Frames: s.Stored.Frames.Load(), Bytes: s.Stored.Bytes.Load(), Refused: s.Refusals.Total(),
	}
}

// saveSample stores the difference of two samples, and returns the one to count from next.
func (s *service) saveSample(ctx context.Context, from, to store.IngestSample) store.IngestSample {
	err := s.Store.PutIngestSample(ctx, store.IngestSample{
		Daemon: s.Name, Time: to.Time, Length: to.Time.Sub(from.Time),
		Batches: to.Batches - from.Batches, Frames: to.Frames - from.Frames, Bytes: to.Bytes - from.Bytes, Refused: to.Refused - from.Refused,
		LiveRuns: uint64(s.Quota.LiveRuns()), Lag: time.Duration(s.worstLag.Swap(0)),
	})
	if err != nil {
		return from
	}
	return to
}
