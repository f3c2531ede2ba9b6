// Package ingest moves batches from the queue to their runs. It gathers those
// of all the partitions that this daemon owns into one insert about a second,
// and acknowledges them once they are stored.
package ingest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/daemon/services"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/telemetry"
)

const (
	// groupEvery is the time between inserts. Each costs milliseconds of CPU
	// however small it is, and leaves a part to merge.
	groupEvery = time.Second
	// hurriedEvery replaces it while somebody waits for the queue to drain.
	hurriedEvery = 50 * time.Millisecond
	// The partitions with batches share these. If one has more, the next group follows at once.
	maxGroupBytes   = 48 << 20
	maxGroupBatches = 4096
	// maxGroupEnds counts the batches that end a run, which then waits in memory for its analysis.
	maxGroupEnds = 512
)

type service struct {
	services.Ingest
	claims   chan claim
	progress [bus.Partitions + 1]partitionProgress
	// worstLag is the longest wait since the last sample, in nanoseconds.
	worstLag atomic.Int64
	burst    burst
}

// arrival is a message from the queue. One that was refused has no batch.
type arrival struct {
	msg       bus.Message
	batch     *telemetry.Batch
	partition int
	leaseCtx  context.Context
}

// Run works until ctx is done. What it has not stored by then stays in the queue.
func Run(ctx context.Context, parts services.Ingest) {
	s := &service{Ingest: parts, claims: make(chan claim, bus.Partitions+1)}
	var all sync.WaitGroup
	all.Go(func() { s.Bus.OwnPartitions(ctx, s.consume) })
	all.Go(func() { s.Manager.Analyse(ctx) })
	all.Go(func() { s.Manager.Analyse(ctx) })
	all.Go(func() { s.tick(ctx) })
	s.gather(ctx)
	all.Wait()
}

func (s *service) gather(ctx context.Context) {
	var (
		claims    []claim
		lastGroup time.Time
		wait      = groupEvery
		due       = time.NewTimer(0)
	)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-due.C:
		case <-s.Hurry:
			wait = min(wait, hurriedEvery)
		case c := <-s.claims:
			claims = append(claims, c)
		}
		if len(claims) == 0 || len(s.claims) > 0 {
			continue
		}
		if left := wait - time.Since(lastGroup); left > 0 {
			due.Reset(left)
			continue
		}
		if s.awaitRoom(ctx) != nil {
			return
		}
		lastGroup, wait = time.Now(), groupEvery
		group, more := s.takeAll(claims)
		claims = nil
		if more {
			wait = 0
		}
		s.store(ctx, group)
	}
}

func (s *service) takeAll(claims []claim) (group []arrival, more bool) {
	var all sync.WaitGroup
	var mu sync.Mutex
	for _, c := range claims {
		all.Go(func() {
			arrivals, left := s.take(c, len(claims))
			mu.Lock()
			defer mu.Unlock()
			group, more = append(group, arrivals...), more || left
		})
	}
	all.Wait()
	return group, more
}

func (s *service) store(ctx context.Context, group []arrival) {
	deliveries := make([]runs.Delivery, 0, len(group))
	for _, a := range group {
		if a.batch != nil && a.leaseCtx.Err() == nil {
			deliveries = append(deliveries, runs.Delivery{Batch: a.batch, Partition: a.partition, Queued: a.msg.Queued})
		}
	}
	refused := map[*telemetry.Batch]bool{}
	err := s.Manager.Accept(ctx, time.Now(), deliveries, func(b *telemetry.Batch, reason error) {
		refused[b] = true
		s.Refusals.AddFrom(intake.Sender{Machine: b.Run.Machine}, b.Run.Subject(), reason)
	})
	if err != nil {
		return
	}
	now := time.Now()
	// If this fails, tick tries again.
	_ = s.Refusals.Save(ctx, now)

	done := make([]bus.Message, 0, len(group))
	for _, a := range group {
		// The partition's next owner gets the rest again.
		if a.leaseCtx.Err() == nil {
			done = append(done, a.msg)
			if a.batch != nil && !refused[a.batch] {
				s.count(a, now)
			}
		}
	}
	if err := s.Bus.Ack(ctx, done); err != nil {
		s.Log.Warn("cannot acknowledge stored batches; they will come again, and count once", "error", err)
	}
}

func (s *service) count(a arrival, stored time.Time) {
	s.progress[a.partition].storedUpTo.Store(a.msg.Queued.UnixNano())
	s.Stored.Batches.Add(1)
	s.Stored.Frames.Add(uint64(len(a.batch.FrameMS)))
	s.Stored.Bytes.Add(uint64(len(a.msg.Body)))
	if lag := int64(stored.Sub(a.msg.Queued)); lag > s.worstLag.Load() {
		s.worstLag.Store(lag)
	}
}
