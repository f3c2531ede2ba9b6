package bus

import (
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
	// maxPull bounds the overshoot when large messages follow small ones, or the taker has had enough.
	maxPull = 32
	// pullLife is how long NATS holds a request that it has no messages for.
	pullLife = 5 * time.Second
)

var errPullExpired = errors.New("NATS had no message to give")

// Message is what a sender published.
type Message struct {
	// Subject is the one that the sender used.
	Subject string
	Body    []byte
	Queued  time.Time

	sequence   uint64
	ackSubject string
}

// Reader takes one partition's messages from the queue, in order. Wait and
// Take must not run at the same time.
//
// It makes its own pull requests, because the client's Fetch takes an empty
// message with a Status header for the server's word. Any sender could stop a
// partition for good with one.
type Reader struct {
	bus        *Bus
	consumer   jetstream.Consumer
	pulls      string
	inbox      string
	deliveries chan *nats.Msg
	received   uint64
	// largest is the size of the largest message since Wait began.
	largest int
}

// Reader gives a partition's new owner everything in it that is not yet
// acknowledged, until ctx is done. It does so by replacing the previous owner's
// consumer, so call it once each time OwnPartitions hands a partition over.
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
		config.FilterSubjects = []string{wirePrefix + "*", wirePrefix + "*.>"}
	}
	consumer, err := b.replaceConsumer(ctx, config)
	b.setConsumerFault(partition, err)
	if err != nil {
		return nil, err
	}
	r := &Reader{
		bus: b, consumer: consumer, pulls: jetstream.DefaultAPIPrefix + "CONSUMER.MSG.NEXT." + streamName + "." + config.Durable,
		inbox: b.conn.NewInbox(), deliveries: make(chan *nats.Msg, 2*maxPull),
	}
	subscription, err := b.conn.ChanSubscribe(r.inbox, r.deliveries)
	if err != nil {
		return nil, fmt.Errorf("listen to consumer %s: %w", config.Durable, err)
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	return r, nil
}

func (b *Bus) replaceConsumer(ctx context.Context, config jetstream.ConsumerConfig) (jetstream.Consumer, error) {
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

// Wait returns the next message, however long it takes to come.
func (r *Reader) Wait(ctx context.Context) (next Message, err error) {
	r.largest = 0
	for {
		if err := r.pull(ctx, 1, func(msg Message) { next = msg }); !errors.Is(err, errPullExpired) {
			return next, err
		}
	}
}

// Take calls each with the messages that are there now, up to a count and about
// a size or until soon after each returns false, and reports whether it left any. Taken together
// they cost a fraction of what they do as they come, when each wakes half a dozen goroutines.
func (r *Reader) Take(ctx context.Context, count, bytes int, each func(Message) bool) (more bool, err error) {
	info, err := r.consumer.Info(ctx)
	if err != nil {
		return false, err
	}
	if info.Delivered.Consumer > r.received {
		// Going on would put later batches ahead of these, for as long as ackWait.
		return false, errors.New("a delivery did not arrive")
	}
	// A pull's own limit on bytes will not do: a cluster sends the status that
	// ends such a pull ahead of its messages.
	left := int(info.NumPending)
	for err == nil && left > 0 && count > 0 && bytes > 0 {
		err = r.pull(ctx, min(left, count, maxPull, 1+bytes/(r.largest+1)), func(msg Message) {
			left, count, bytes = left-1, count-1, bytes-len(msg.Body)
			if !each(msg) {
				count = 0
			}
		})
	}
	return left > 0, err
}

// pull asks for count messages, and returns once they have all come.
func (r *Reader) pull(ctx context.Context, count int, each func(Message)) error {
	if err := r.bus.conn.PublishRequest(r.pulls, r.inbox, fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, count, pullLife)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pullLife+requestTimeout)
	defer cancel()
	for range count {
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for the queue: %w", ctx.Err())
		case delivery := <-r.deliveries:
			msg, err := r.open(delivery)
			if err != nil {
				return err
			}
			each(msg)
		}
	}
	return nil
}

func (r *Reader) open(delivery *nats.Msg) (Message, error) {
	// Only what comes from the queue can be acknowledged; the rest is the server's own.
	if delivery.Reply == "" {
		if status := delivery.Header.Get("Status"); status != "408" {
			return Message{}, fmt.Errorf("NATS answered %s %s", status, delivery.Header.Get("Description"))
		}
		return Message{}, errPullExpired
	}
	meta, err := delivery.Metadata()
	if err != nil {
		return Message{}, err
	}
	r.received++
	r.largest = max(r.largest, len(delivery.Data))
	subject := delivery.Subject
	if rest, partitioned := strings.CutPrefix(subject, partitionPrefix); partitioned {
		_, gameAndRun, _ := strings.Cut(rest, ".")
		subject = wirePrefix + gameAndRun
	}
	return Message{Subject: subject, Body: delivery.Data, Queued: meta.Timestamp, sequence: meta.Sequence.Stream, ackSubject: delivery.Reply}, nil
}

// Drained reports whether every message of the partition is acknowledged.
func (r *Reader) Drained(ctx context.Context) bool {
	info, err := r.consumer.Info(ctx)
	return err == nil && info.NumPending == 0 && info.NumAckPending == 0
}
