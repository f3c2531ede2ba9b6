package bus

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// minPurge is how many acknowledgements cost as much as purging the queue's head.
	minPurge = 64
	// maxPurgeSubjects is how many subjects the queue may hold for each acknowledgement that a purge saves.
	maxPurgeSubjects = 32
)

// Ack takes messages off the queue, once they are stored or refused for good.
// It sorts them.
func (b *Bus) Ack(ctx context.Context, msgs []Message) error {
	// In any other order, NATS rewrites each file of the queue as it empties.
	slices.SortFunc(msgs, func(a, b Message) int { return cmp.Compare(a.sequence, b.sequence) })
	for _, msg := range msgs[b.purgeHead(ctx, msgs):] {
		if err := b.conn.Publish(msg.ackSubject, nil); err != nil {
			return fmt.Errorf("acknowledge a batch: %w", err)
		}
	}
	return nil
}

// purgeHead removes in one request those of the sorted messages that are the
// queue's oldest, and returns how many.
func (b *Bus) purgeHead(ctx context.Context, msgs []Message) (purged int) {
	// An outside server could lose the queue in between, and number a new one alike.
	if b.embedded == nil || len(msgs) < minPurge {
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
	// A purge also writes out the queue's index of subjects, which a backlog of many runs makes large.
	if info.State.NumSubjects > maxPurgeSubjects*uint64(len(msgs)) {
		return 0
	}
	if info.State.NumDeleted > 0 {
		if info, err = stream.Info(ctx, jetstream.WithDeletedDetails(true)); err != nil {
			return 0
		}
	}
	next := msgs[0].sequence
	for ; purged < len(msgs); purged++ {
		for slices.Contains(info.State.Deleted, next) {
			next++
		}
		if msgs[purged].sequence > next {
			break
		}
		next = max(next, msgs[purged].sequence+1)
	}
	if purged < minPurge || stream.Purge(ctx, jetstream.WithPurgeSequence(next)) != nil {
		return 0
	}
	return purged
}
