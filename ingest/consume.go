package ingest

import (
	"context"
	"errors"
	"fmt"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/telemetry"
)

// claim is a partition's place in the next group. Its reader is gather's until taken is answered.
type claim struct {
	partition int
	tenure    context.Context
	reader    *bus.Reader
	first     bus.Message
	taken     chan error
}

// consume claims a place in each group for one partition's batches, for as long as it is ours.
func (s *Service) consume(ctx context.Context, partition int) {
	tenure, end := context.WithCancel(ctx)
	defer end()
	if err := s.keepClaiming(tenure, partition); err != nil && ctx.Err() == nil {
		s.Log.Warn("lost a partition of the queue; will take it again", "partition", partition, "error", err)
	}
}

func (s *Service) keepClaiming(tenure context.Context, partition int) error {
	if partition != bus.Strays {
		if err := s.Manager.Adopt(tenure, partition); err != nil {
			return err
		}
		if err := s.Manager.Obey(tenure, s.Bus.Conn(), partition); err != nil {
			return err
		}
	}
	reader, err := s.Bus.Reader(tenure, partition)
	if err != nil {
		return err
	}
	s.progress[partition].reader.Store(reader)
	defer s.progress[partition].reader.Store(nil)

	c := claim{partition: partition, tenure: tenure, reader: reader, taken: make(chan error, 1)}
	for err == nil {
		if c.first, err = reader.Wait(tenure); err != nil {
			break
		}
		select {
		case s.claims <- c:
		case <-tenure.Done():
			return nil
		}
		select {
		case err = <-c.taken:
		case <-tenure.Done():
			return nil
		}
	}
	return err
}

// take reads a partition's share of a group, and reports whether it left any.
func (s *Service) take(c claim, sharers int) (arrivals []arrival, more bool) {
	add := func(msg bus.Message) {
		batch, err := decode(msg, c.partition)
		if err != nil {
			s.Refusals.Add(msg.Subject, err)
		}
		arrivals = append(arrivals, arrival{msg: msg, batch: batch, partition: c.partition, tenure: c.tenure})
	}
	add(c.first)
	more, err := c.reader.Take(c.tenure, maxGroupBatches/sharers, maxGroupBytes/sharers, add)
	c.taken <- err
	return arrivals, more
}

func decode(msg bus.Message, partition int) (*telemetry.Batch, error) {
	if partition == bus.Strays {
		return nil, errors.New("the subject is not telemd.v1.<game>.<run id>; neither may hold a dot")
	}
	b, err := telemetry.Decode(msg.Body)
	if err != nil {
		return nil, err
	}
	// The subject chose the partition, and so the run's one owner.
	if msg.Subject != b.Run.Subject() {
		return nil, fmt.Errorf("the subject does not match the batch's game and run id; publish it to %s", b.Run.Subject())
	}
	return b, nil
}
