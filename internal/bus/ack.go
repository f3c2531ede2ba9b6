package bus

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// fewestToCut is how many acknowledgements cost as much as cutting the queue's head.
const fewestToCut = 64

// Ack takes messages off the queue, once they are stored or refused for good.
// It sorts them.
func (b *Bus) Ack(ctx context.Context, msgs []Message) error {
	// In any other order, NATS rewrites each file of the queue as it empties.
	slices.SortFunc(msgs, func(a, b Message) int { return cmp.Compare(a.sequence, b.sequence) })
	for _, msg := range msgs[b.cutHead(ctx, msgs):] {
		if err := b.conn.Publish(msg.ackSubject, nil); err != nil {
			return fmt.Errorf("acknowledge a batch: %w", err)
		}
	}
	return nil
}

// cutHead removes in one request those of the sorted messages that are the
// queue's oldest, and returns how many.
func (b *Bus) cutHead(ctx context.Context, msgs []Message) (cut int) {
	// An outside server could lose the queue in between, and number a new one alike.
	if b.embedded == nil || len(msgs) < fewestToCut {
		return 0
	}
	stream, err := b.js.Stream(ctx, streamName)
	if err != nil {
		return 0
	}
	info := stream.CachedInfo()
	if info.State.FirstSeq != msgs[0].sequence || !info.State.FirstTime.Equal(msgs[0].Queued) || info.State.NumDeleted > len(msgs) {
		return 0
	}
	if info.State.NumDeleted > 0 {
		if info, err = stream.Info(ctx, jetstream.WithDeletedDetails(true)); err != nil {
			return 0
		}
	}
	next := msgs[0].sequence
	for ; cut < len(msgs); cut++ {
		for slices.Contains(info.State.Deleted, next) {
			next++
		}
		if msgs[cut].sequence > next {
			break
		}
		next = max(next, msgs[cut].sequence+1)
	}
	if cut < fewestToCut || stream.Purge(ctx, jetstream.WithPurgeSequence(next)) != nil {
		return 0
	}
	return cut
}
