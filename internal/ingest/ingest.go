// Package ingest moves batches from the queue to their runs. It gathers those
// of all the partitions that this daemon owns into one insert about a second,
// and acknowledges them once they are stored.
package ingest

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/intake"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Options gives ingest its parts.
type Options struct {
	Bus      *bus.Bus
	Store    *store.Store
	Keeper   *runs.Keeper
	Quota    *runs.Quota
	Refusals *intake.Refusals
	Log      *slog.Logger
	// Name tells this daemon's samples from the others'.
	Name string
}

const (
	// groupEvery is the time between inserts. Each costs milliseconds of CPU
	// however small it is, and leaves a part to merge.
	groupEvery = time.Second
	// hurriedEvery replaces it while somebody waits for the queue to drain.
	hurriedEvery = 50 * time.Millisecond
	// A group goes at once when it reaches either of these.
	maxGroupBytes   = 32 << 20
	maxGroupBatches = 4096
)

// Service is one daemon's ingest.
type Service struct {
	Options
	arrivals chan arrival
	hurry    chan struct{}
	totals   totals
	progress [bus.Partitions + 1]partitionProgress
}

// arrival is a message from the queue. One that was refused has no batch.
type arrival struct {
	runs.Delivery
	msg    jetstream.Msg
	tenure context.Context
}

// New returns a service that does nothing until Run.
func New(opts Options) *Service {
	return &Service{Options: opts, arrivals: make(chan arrival, 64), hurry: make(chan struct{}, 1)}
}

// Run works until ctx is done. What it has not stored by then stays in the queue.
func (s *Service) Run(ctx context.Context) {
	var all sync.WaitGroup
	all.Go(func() { s.Bus.Divide(ctx, s.consume) })
	all.Go(func() { s.Keeper.Analyse(ctx) })
	all.Go(func() { s.Keeper.Analyse(ctx) })
	all.Go(func() { s.keepTime(ctx) })
	s.gather(ctx)
	all.Wait()
}

// Hurry has the next group stored without the usual wait.
func (s *Service) Hurry() {
	select {
	case s.hurry <- struct{}{}:
	default:
	}
}

func (s *Service) gather(ctx context.Context) {
	var (
		group     []arrival
		bytes     int
		lastStore time.Time
		wait      = groupEvery
		due       = time.NewTimer(0)
	)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-due.C:
		case <-s.hurry:
			wait = hurriedEvery
		case a := <-s.arrivals:
			group, bytes = append(group, a), bytes+len(a.msg.Data())
		}
		if len(group) == 0 {
			continue
		}
		if left := wait - time.Since(lastStore); left > 0 && bytes < maxGroupBytes && len(group) < maxGroupBatches {
			due.Reset(left)
			continue
		}
		lastStore = time.Now()
		s.store(ctx, group)
		clear(group)
		group, bytes, wait = group[:0], 0, groupEvery
	}
}

func (s *Service) store(ctx context.Context, group []arrival) {
	deliveries := make([]runs.Delivery, 0, len(group))
	for _, a := range group {
		if a.Batch != nil && a.tenure.Err() == nil {
			deliveries = append(deliveries, a.Delivery)
		}
	}
	refused := map[*telemetry.Batch]bool{}
	err := s.Keeper.Accept(ctx, time.Now(), deliveries, func(b *telemetry.Batch, reason error) {
		refused[b] = true
		s.Refusals.Add(b.Run.Subject(), reason)
	})
	if err != nil {
		return
	}
	now := time.Now()
	// If this fails, keepTime tries again.
	_ = s.Refusals.Save(ctx, now)

	done := make([]jetstream.Msg, 0, len(group))
	for _, a := range group {
		// The partition's next owner gets the rest again.
		if a.tenure.Err() == nil {
			done = append(done, a.msg)
			if a.Batch != nil && !refused[a.Batch] {
				s.progress[a.Partition].storedUpTo.Store(a.Queued.UnixNano())
				s.totals.add(len(a.Batch.FrameMS), len(a.msg.Data()), now.Sub(a.Queued))
			}
		}
	}
	if err := s.Bus.Ack(done); err != nil {
		s.Log.Warn("cannot acknowledge stored batches; they will come again, and count once", "error", err)
	}
}
