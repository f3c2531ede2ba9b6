package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// The queue needs a stream's subject transform, and a consumer's several filters. An older server drops both unasked.
const oldestMajor, oldestMinor = 2, 10

func (b *Bus) checkVersion() error {
	version := b.conn.ConnectedServerVersion()
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && slices.Compare([]int{major, minor}, []int{oldestMajor, oldestMinor}) < 0 {
		return fmt.Errorf("NATS at %s is version %s, and telemd needs %d.%d or later; upgrade it, or leave out --nats to use the built-in server",
			b.URL(), version, oldestMajor, oldestMinor)
	}
	return nil
}

// checkQueue finds a setting by which the stream would lose an acknowledged batch, or keep it from its partition.
func checkQueue(config jetstream.StreamConfig) error {
	const remake = "stop the senders, remove the stream, and restart telemd, which makes it anew"
	var fault, remedy string
	switch {
	case config.Retention != jetstream.WorkQueuePolicy:
		fault, remedy = "is not a work queue", remake
	case config.Storage != jetstream.FileStorage:
		fault, remedy = "is kept in memory, which a restart of NATS empties", remake
	case config.PersistMode == jetstream.AsyncPersistMode:
		fault, remedy = "acknowledges batches before it has written them", remake
	case config.Sealed:
		fault, remedy = "is sealed", remake
	case !slices.Contains(config.Subjects, wirePrefix+">"):
		fault, remedy = "does not take the subjects "+wirePrefix+">", "add them to its subjects"
	case config.SubjectTransform == nil:
		fault, remedy = "has no subject transform", fmt.Sprintf("run NATS %d.%d or later on every server, and restart telemd, which adds it", oldestMajor, oldestMinor)
	case *config.SubjectTransform != *partitioning():
		fault, remedy = "has a subject transform that is not telemd's", "remove the transform, and restart telemd"
	case config.Discard != jetstream.DiscardNew:
		fault, remedy = "discards its oldest batches when it is full", "set its discard to new"
	case config.MaxAge > 0:
		fault, remedy = fmt.Sprintf("discards batches that have waited for %s", config.MaxAge), "set its max_age to 0"
	case config.MaxMsgsPerSubject > 0 && !config.DiscardNewPerSubject:
		fault, remedy = fmt.Sprintf("keeps only %d batches of a run", config.MaxMsgsPerSubject), "set its max_msgs_per_subject to -1"
	case config.MaxConsumers > 0 && config.MaxConsumers <= Partitions:
		fault, remedy = fmt.Sprintf("allows %d consumers, and telemd needs %d", config.MaxConsumers, Partitions+1), remake
	case config.NoAck:
		fault, remedy = "acknowledges nothing", "set its no_ack to false"
	default:
		return nil
	}
	return fmt.Errorf("the stream %s %s; %s", streamName, fault, remedy)
}

// probeQueue checks a queue that exists as the next start would leave it.
func (b *Bus) probeQueue(ctx context.Context) error {
	stream, err := b.js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return checkQueue(withPartitioning(stream.CachedInfo().Config))
}

// withPartitioning mends a queue that was made on a server too old to keep its transform.
func withPartitioning(config jetstream.StreamConfig) jetstream.StreamConfig {
	if config.SubjectTransform == nil {
		config.SubjectTransform = partitioning()
	}
	return config
}

func partitioning() *jetstream.SubjectTransformConfig {
	return &jetstream.SubjectTransformConfig{
		Source:      wirePrefix + "*.*",
		Destination: fmt.Sprintf("%s{{partition(%d,2)}}.{{wildcard(1)}}.{{wildcard(2)}}", partitionPrefix, Partitions),
	}
}

// Blocked says why batches may not reach this daemon although NATS answers, or is nil.
func (b *Bus) Blocked() error {
	if b.diskFailed() {
		return errors.New("the data folder's disk takes no more writes, so new batches are refused; free some room on it")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queueFault != nil {
		return b.queueFault
	}
	for _, err := range b.consumerFaults {
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Bus) setQueueFault(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queueFault = err
}

// setConsumerFault keeps only the server's own refusals, since a time-out says nothing lasting.
func (b *Bus) setConsumerFault(partition int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.consumerFaults[partition] = nil
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused {
		b.consumerFaults[partition] = fmt.Errorf("NATS refuses a consumer on the stream %s (%s); remove any that telemd did not make, and allow the account %d",
			streamName, refusal.Description, Partitions+1)
	}
}
