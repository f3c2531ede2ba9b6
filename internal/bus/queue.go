package bus

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"time"

	"github.com/telemd/telemd/telemetry"
)

const (
	// Partitions is how many parts runs are hashed into. It can never change.
	Partitions = 16
	// Strays is the extra partition for subjects that are not telemd.v1.<game>.<run id>.
	Strays = Partitions
)

const (
	streamName      = "TELEMD"
	wirePrefix      = "telemd.v1."
	partitionPrefix = "telemd.partition."
)

// ErrQueueFull is why a publish is refused while the queue, or its disk, has no room.
var ErrQueueFull = errors.New("the queue is full; send the batch again once ingest has caught up")

var errDiskFull = fmt.Errorf("the disk takes no more writes, so %w", ErrQueueFull)

func (b *Bus) diskFailed() bool { return b.embedded != nil && b.embedded.diskFailed.Load() }

// PartitionOf is the partition that NATS puts a run's batches in.
func PartitionOf(runID string) int {
	hash := fnv.New32a()
	hash.Write([]byte(runID))
	return int(hash.Sum32() % Partitions)
}

// Publish returns once the queue has the batch.
func (b *Bus) Publish(ctx context.Context, subject string, body []byte) error {
	if b.diskFailed() {
		return errDiskFull
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := b.js.Publish(ctx, subject, body)
	switch {
	case err == nil:
		return nil
	case hasCode(err, codeStoreFailed) && strings.Contains(err.Error(), "maximum bytes"):
		return ErrQueueFull
	case b.diskFailed():
		return errDiskFull
	case !b.conn.IsConnected():
		return fmt.Errorf("NATS at %s is not reachable; send the batch again later", b.URL())
	default:
		return fmt.Errorf("NATS did not acknowledge the batch: %w", err)
	}
}

// QueueState describes the batches that wait to be stored.
type QueueState struct {
	Batches, Bytes uint64
	MaxBytes       int64
	// Oldest is when the first of them arrived, or zero.
	Oldest time.Time
	// OldestSequence and NewestSequence number the first that waits, and the last that ever arrived.
	OldestSequence, NewestSequence uint64
	// Full means that a batch of the largest size would be refused, or, in a
	// very small queue, that less than a quarter is free.
	Full bool
}

// Queue reports the queue's state.
func (b *Bus) Queue(ctx context.Context) (QueueState, error) {
	if !b.conn.IsConnected() {
		return QueueState{}, fmt.Errorf("NATS at %s is not reachable", b.URL())
	}
	stream, err := b.js.Stream(ctx, streamName)
	if err != nil {
		return QueueState{}, fmt.Errorf("read the queue's state: %w", err)
	}
	info := stream.CachedInfo()
	state := QueueState{Batches: info.State.Msgs, Bytes: info.State.Bytes, MaxBytes: info.Config.MaxBytes}
	state.OldestSequence, state.NewestSequence = info.State.FirstSeq, info.State.LastSeq
	if state.Batches > 0 {
		state.Oldest = info.State.FirstTime
	}
	atLimit := state.MaxBytes > 0 && state.MaxBytes-int64(state.Bytes) < min(telemetry.MaxBatchBytes, state.MaxBytes/4)
	state.Full = atLimit || b.diskFailed()
	return state, nil
}
