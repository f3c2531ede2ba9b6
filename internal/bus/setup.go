package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/lib/wait"
)

// DefaultMaxBytes holds about eight minutes of 1,000 games, or a day of five.
const DefaultMaxBytes = 8 << 30

// JetStream's error codes that its client has no names for.
const (
	codeNoPeers         jetstream.ErrorCode = 10005
	codeClusterNotReady jetstream.ErrorCode = 10008
	codeNoStorage       jetstream.ErrorCode = 10047
	codeStoreFailed     jetstream.ErrorCode = 10077
)

// electionTimeout is how long a cluster that starts along with telemd gets to choose its leader.
const electionTimeout = 30 * time.Second

// prepare creates the queue and the leases, and explains a failure.
func (b *Bus) prepare(ctx context.Context) (jetstream.KeyValue, error) {
	deadline := time.Now().Add(electionTimeout)
	for {
		leases, err := b.create(ctx)
		if err == nil {
			return leases, nil
		}
		electing := hasCode(err, codeClusterNotReady) || hasCode(err, codeNoPeers) || errors.Is(err, context.DeadlineExceeded)
		if !electing || time.Now().After(deadline) || wait.For(ctx, time.Second) != nil {
			return nil, b.explain(err)
		}
	}
}

func (b *Bus) explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("NATS at %s has no JetStream for this account; start it with -js", b.URL())
	case hasCode(err, codeNoStorage), hasCode(err, codeNoPeers):
		return fmt.Errorf("NATS at %s has no room for the queue: %w; raise its max_file_store, or lower limits.queue_mb or --nats-replicas", b.URL(), err)
	default:
		return fmt.Errorf("cannot keep a queue on NATS at %s: %w", b.URL(), err)
	}
}

func (b *Bus) create(ctx context.Context) (jetstream.KeyValue, error) {
	replicas, err := b.createQueue(ctx)
	if err != nil {
		return nil, err
	}
	leases, err := b.js.KeyValue(ctx, leaseBucket)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return leases, err
	}
	config := jetstream.KeyValueConfig{Bucket: leaseBucket, TTL: b.opts.LeaseTTL, Replicas: replicas, MaxBytes: 1 << 20}
	if b.embedded != nil {
		// Leases die with the process that held them, so a restart waits for none.
		config.Storage = jetstream.MemoryStorage
	}
	return b.js.CreateKeyValue(ctx, config)
}

func (b *Bus) createQueue(ctx context.Context) (replicas int, err error) {
	stream, err := b.js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = b.js.CreateStream(ctx, b.queueConfig())
	}
	if err != nil {
		return 0, err
	}
	old := stream.CachedInfo().Config
	config := withPartitioning(old)
	if err := checkQueue(config); err != nil {
		return 0, err
	}
	if b.embedded != nil {
		config.MaxBytes = DefaultMaxBytes
	}
	// A limit below what is queued would discard acknowledged batches.
	config.MaxBytes = cmp.Or(b.opts.MaxBytes, config.MaxBytes)
	if queued := int64(stream.CachedInfo().State.Bytes); config.MaxBytes > 0 && queued > config.MaxBytes {
		b.opts.Log.Warn("the queue holds more than its new limit, which waits for the next start", "bytes", queued)
		config.MaxBytes = old.MaxBytes
	}
	config.Replicas = cmp.Or(b.opts.Replicas, config.Replicas)
	if config.MaxBytes != old.MaxBytes || config.Replicas != old.Replicas || old.SubjectTransform == nil {
		_, err = b.js.UpdateStream(ctx, config)
	}
	return config.Replicas, err
}

func (b *Bus) queueConfig() jetstream.StreamConfig {
	replicas := 1
	if b.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	return jetstream.StreamConfig{
		Name:             streamName,
		Description:      "Batches that telemd has acknowledged and not yet stored",
		Subjects:         []string{wirePrefix + ">"},
		SubjectTransform: partitioning(),
		// A work queue keeps a batch until it is acknowledged, even while its
		// partition has no consumer. Interest retention would drop it then.
		Retention: jetstream.WorkQueuePolicy,
		Discard:   jetstream.DiscardNew,
		Storage:   jetstream.FileStorage,
		MaxBytes:  cmp.Or(b.opts.MaxBytes, DefaultMaxBytes),
		Replicas:  cmp.Or(b.opts.Replicas, replicas),
	}
}

func (b *Bus) repair(ctx context.Context) error {
	if b.embedded != nil {
		if err := b.embedded.restartIfFailed(); err != nil {
			return err
		}
	}
	if !b.conn.IsConnected() {
		return nil
	}
	for _, name := range []string{streamName, leaseStream} {
		stream, err := b.js.Stream(ctx, name)
		if err == nil && name == streamName {
			b.setQueueFault(checkQueue(stream.CachedInfo().Config))
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			b.opts.Log.Warn("NATS has lost a stream; creating it again", "stream", name)
			b.newEpoch()
			_, err = b.create(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	apiErr, ok := errors.AsType[*jetstream.APIError](err)
	return ok && apiErr.ErrorCode == code
}
