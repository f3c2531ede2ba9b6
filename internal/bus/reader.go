package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	ackWait       = time.Minute
	maxAckPending = 8192
	// maxFetch bounds the overshoot when large messages follow small ones.
	maxFetch = 100
)

// Message is what a sender published.
type Message struct {
	// Subject is the one that the sender used.
	Subject string
	Body    []byte
	Queued  time.Time

	sequence uint64
	delivery jetstream.Msg
}

// Reader takes one partition's messages from the queue, in order. Wait and
// Take must not run at the same time.
type Reader struct {
	bus      *Bus
	consumer jetstream.Consumer
	received uint64
	// largest is the size of the largest message since Wait began.
	largest int
}

// Reader gives a partition's new owner everything in it that is not yet
// acknowledged. It does so by replacing the previous owner's consumer, so call
// it once each time Divide hands a partition over.
func (b *Bus) Reader(ctx context.Context, partition int) (*Reader, error) {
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
	return &Reader{bus: b, consumer: consumer}, nil
}

// Wait returns the next message, however long it takes to come.
func (r *Reader) Wait(ctx context.Context) (Message, error) {
	r.largest = 0
	for {
		delivery, err := r.consumer.Next(jetstream.FetchContext(ctx))
		if err == nil {
			return r.open(delivery)
		}
		if !errors.Is(err, nats.ErrTimeout) {
			return Message{}, err
		}
	}
}

// Take calls each with the messages that are there now, up to a count and about
// a size, and reports whether it left any. Taken together they cost a fraction
// of what they do as they come, when each wakes half a dozen goroutines.
func (r *Reader) Take(ctx context.Context, count, bytes int, each func(Message)) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	info, err := r.consumer.Info(ctx)
	switch {
	case err != nil:
		return false, err
	case info.Delivered.Consumer > r.received:
		// Going on would put later batches ahead of these, for as long as ackWait.
		return false, errors.New("a delivery did not arrive")
	}
	// Fetch's own limit on bytes will not do: a cluster sends the status that
	// ends such a fetch ahead of its messages.
	left := int(info.NumPending)
	for left > 0 && count > 0 && bytes > 0 {
		deliveries, err := r.consumer.Fetch(min(left, count, maxFetch, 1+bytes/(r.largest+1)), jetstream.FetchContext(ctx))
		if err != nil {
			return false, err
		}
		for delivery := range deliveries.Messages() {
			msg, err := r.open(delivery)
			if err != nil {
				return false, err
			}
			each(msg)
			left, count, bytes = left-1, count-1, bytes-len(msg.Body)
		}
		if err := cmp.Or(deliveries.Error(), ctx.Err()); err != nil {
			return false, err
		}
	}
	return left > 0, nil
}

func (r *Reader) open(delivery jetstream.Msg) (Message, error) {
	meta, err := delivery.Metadata()
	if err != nil {
		return Message{}, err
	}
	r.received++
	r.largest = max(r.largest, len(delivery.Data()))
	subject := delivery.Subject()
	if rest, partitioned := strings.CutPrefix(subject, partitionPrefix); partitioned {
		_, gameAndRun, _ := strings.Cut(rest, ".")
		subject = wirePrefix + gameAndRun
	}
	return Message{Subject: subject, Body: delivery.Data(), Queued: meta.Timestamp, sequence: meta.Sequence.Stream, delivery: delivery}, nil
}

// Drained reports whether every message of the partition is acknowledged.
func (r *Reader) Drained(ctx context.Context) bool {
	info, err := r.consumer.Info(ctx)
	return err == nil && info.NumPending == 0 && info.NumAckPending == 0
}
