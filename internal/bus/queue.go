package bus

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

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

	ackWait       = time.Minute
	maxAckPending = 8192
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

// SenderSubject is the subject that the message was published to.
func SenderSubject(msg jetstream.Msg) string {
	rest, partitioned := strings.CutPrefix(msg.Subject(), partitionPrefix)
	if !partitioned {
		return msg.Subject()
	}
	_, gameAndRun, _ := strings.Cut(rest, ".")
	return wirePrefix + gameAndRun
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

// Consumer gives a partition's new owner everything in it that is not yet
// acknowledged, at once and in order. It does so by replacing the previous
// owner's consumer, so call it once each time Divide hands a partition over.
func (b *Bus) Consumer(ctx context.Context, partition int) (jetstream.Consumer, error) {
	config := jetstream.ConsumerConfig{
		Durable:       "partition-" + strconv.Itoa(partition),
		FilterSubject: partitionPrefix + strconv.Itoa(partition) + ".>",
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       ackWait,
		MaxAckPending: maxAckPending,
		// The stream itself records what is left to do.
		MemoryStorage: b.embedded != nil,
	}
	if partition == Strays {
		// NATS would take the stream's own subject for no filter at all, and
		// then keep every partition's batches until this consumer had seen them.
		config.Durable, config.FilterSubject = "strays", ""
		config.FilterSubjects = []string{wirePrefix + "*", wirePrefix + "*.*.>"}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := b.js.DeleteConsumer(ctx, streamName, config.Durable); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, fmt.Errorf("replace consumer %s: %w", config.Durable, err)
	}
	consumer, err := b.js.CreateConsumer(ctx, streamName, config)
	if err != nil {
		return nil, fmt.Errorf("create consumer %s: %w", config.Durable, err)
	}
	return consumer, nil
}

// Ack takes messages off the queue, once they are stored or refused for good.
func (b *Bus) Ack(msgs []jetstream.Msg) error {
	for _, msg := range msgs {
		if err := msg.Ack(); err != nil && !errors.Is(err, jetstream.ErrMsgAlreadyAckd) {
			return fmt.Errorf("acknowledge a batch: %w", err)
		}
	}
	return nil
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
