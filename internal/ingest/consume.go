package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/telemetry"
)

// heartbeat is how often an idle consumer shows that it is there. After two are missed, the partition is taken anew.
const heartbeat = 5 * time.Second

// consume feeds one partition's batches to gather, for as long as it is ours.
func (s *Service) consume(ctx context.Context, partition int) {
	tenure, end := context.WithCancel(ctx)
	defer end()
	if err := s.pull(tenure, partition); err != nil && ctx.Err() == nil {
		s.Log.Warn("lost a partition of the queue; will take it again", "partition", partition, "error", err)
	}
}

func (s *Service) pull(tenure context.Context, partition int) error {
	if partition != bus.Strays {
		if err := s.Keeper.Adopt(tenure, partition); err != nil {
			return err
		}
		if err := s.Keeper.Obey(tenure, s.Bus.Conn(), partition); err != nil {
			return err
		}
	}
	consumer, err := s.Bus.Consumer(tenure, partition)
	if err != nil {
		return err
	}
	s.progress[partition].consumer.Store(&consumer)
	defer s.progress[partition].consumer.Store(nil)

	failed := make(chan error, 1)
	// Consume rather than Messages, whose buffer either takes megabytes or drops batches when it is full.
	consuming, err := consumer.Consume(func(msg jetstream.Msg) { s.pass(tenure, partition, msg) },
		// What is read ahead must hold the largest message that NATS lets through.
		jetstream.PullMaxBytes(3*int(s.Bus.Conn().MaxPayload())),
		jetstream.PullExpiry(2*heartbeat), jetstream.PullHeartbeat(heartbeat),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) {
			select {
			case failed <- err:
			default:
			}
		}))
	if err != nil {
		return err
	}
	defer consuming.Stop()
	select {
	case err := <-failed:
		return err
	case <-tenure.Done():
		return nil
	}
}

// pass decodes a message, and hands it to gather. One that is refused goes too, to be acknowledged.
func (s *Service) pass(tenure context.Context, partition int, msg jetstream.Msg) {
	a := arrival{msg: msg, tenure: tenure}
	var err error
	if a.Delivery, err = read(msg, partition); err != nil {
		s.Refusals.Add(bus.SenderSubject(msg), err)
	}
	select {
	case s.arrivals <- a:
	case <-tenure.Done():
	}
}

func read(msg jetstream.Msg, partition int) (runs.Delivery, error) {
	if partition == bus.Strays {
		return runs.Delivery{}, errors.New("the subject is not telemd.v1.<game>.<run id>; neither may hold a dot")
	}
	b, err := telemetry.Decode(msg.Data())
	if err != nil {
		return runs.Delivery{}, err
	}
	// The subject chose the partition, and so the run's one owner.
	if bus.SenderSubject(msg) != b.Run.Subject() {
		return runs.Delivery{}, fmt.Errorf("the subject does not match the batch's game and run id; publish it to %s", b.Run.Subject())
	}
	meta, err := msg.Metadata()
	if err != nil {
		return runs.Delivery{}, err
	}
	return runs.Delivery{Batch: b, Partition: partition, Queued: meta.Timestamp}, nil
}
