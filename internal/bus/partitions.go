package bus

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/lib/wait"
)

// memberKeys is the prefix of the keys by which live daemons announce
// themselves, and memberSubjects that of the subjects which hold those keys.
const (
	memberKeys     = "member."
	memberSubjects = "$KV." + leaseBucket + "." + memberKeys
)

// OwnPartitions shares the partitions, and Strays, evenly among the live daemons, and
// runs work for each that falls to this one. Work's context ends when the
// partition is to move, or before its lease can be lost; the next owner starts
// once work has returned. Work that returns unasked is started again.
//
// OwnPartitions returns when ctx has ended and all work has returned.
func (b *Bus) OwnPartitions(ctx context.Context, work func(ctx context.Context, partition int)) {
	var workers [Partitions + 1]worker
	defer func() {
		for i := range workers {
			workers[i].wait()
		}
		b.leave(context.WithoutCancel(ctx))
	}()
	for {
		// Without a list nothing moves; the leases decide how long work may go on.
		if rank, members, ok := b.rank(ctx); ok {
			for partition := range workers {
				if partition%members != rank {
					workers[partition].stop()
					b.setConsumerFault(partition, nil)
					continue
				}
				workers[partition].start(ctx, func(ctx context.Context) {
					b.hold(ctx, "partition."+strconv.Itoa(partition), func(ctx context.Context) { work(ctx, partition) })
				})
			}
		}
		if wait.For(ctx, b.heartbeat()) != nil {
			return
		}
	}
}

// rank announces this daemon, and returns its place among the live ones.
func (b *Bus) rank(ctx context.Context) (rank, members int, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, 3*b.heartbeat())
	defer cancel()
	if _, err := b.leases.Put(ctx, memberKeys+b.id, nil); err != nil {
		return 0, 0, false
	}
	stream, err := b.js.Stream(ctx, leaseStream)
	if err != nil {
		return 0, 0, false
	}
	// One request, where listing the bucket's keys would set up a consumer.
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(memberSubjects+">"))
	if err != nil {
		return 0, 0, false
	}
	live := slices.Sorted(maps.Keys(info.State.Subjects))
	rank, ok = slices.BinarySearch(live, memberSubjects+b.id)
	return rank, len(live), ok
}

// leave spares the others the wait for this daemon's key to expire.
func (b *Bus) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if stream, err := b.js.Stream(ctx, leaseStream); err == nil {
		_ = stream.Purge(ctx, jetstream.WithPurgeSubject(memberSubjects+b.id))
	}
}

// worker is the goroutine, if there is one, that seeks or holds one partition.
type worker struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// start does nothing while the last goroutine is still there, even if it is stopping.
func (w *worker) start(ctx context.Context, run func(context.Context)) {
	if w.done != nil {
		select {
		case <-w.done:
		default:
			return
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	*w = worker{cancel: cancel, done: done}
	go func() {
		defer close(done)
		run(ctx)
	}()
}

func (w *worker) stop() {
	if w.cancel != nil {
		w.cancel()
	}
}

func (w *worker) wait() {
	if w.done != nil {
		<-w.done
	}
}
