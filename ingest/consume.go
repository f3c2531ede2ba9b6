package ingest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/telemetry"
)

// claim is a partition's place in the next group. Its reader is gather's until taken is answered.
type claim struct {
	partition int
	leaseCtx  context.Context
	reader    *bus.Reader
	first     bus.Message
	taken     chan error
}

// consume claims a place in each group for one partition's batches, for as long as it is ours.
func (s *service) consume(ctx context.Context, partition int) {
	leaseCtx, end := context.WithCancel(ctx)
	defer end()
	if err := s.keepClaiming(leaseCtx, partition); err != nil && ctx.Err() == nil {
		s.Log.Warn("lost a partition of the queue; will take it again", "partition", partition, "error", err)
	}
}

func (s *service) keepClaiming(leaseCtx context.Context, partition int) error {
	if partition != bus.Strays {
		if err := s.Manager.Adopt(leaseCtx, partition); err != nil {
			return err
		}
		if err := s.Manager.Obey(leaseCtx, s.Bus.Conn(), partition); err != nil {
			return err
		}
	}
	reader, err := s.Bus.Reader(leaseCtx, partition)
	if err != nil {
		return err
	}
	s.progress[partition].reader.Store(reader)
	defer s.progress[partition].reader.Store(nil)

	c := claim{partition: partition, leaseCtx: leaseCtx, reader: reader, taken: make(chan error, 1)}
	for err == nil {
		if c.first, err = reader.Wait(leaseCtx); err != nil {
			break
		}
		select {
		case s.claims <- c:
		case <-leaseCtx.Done():
			return nil
		}
		select {
		case err = <-c.taken:
		case <-leaseCtx.Done():
			return nil
		}
	}
	return err
}

// take reads a partition's share of a group, and reports whether it left any.
func (s *service) take(c claim, partitions int) (arrivals []arrival, more bool) {
	ends := 0
	add := func(msg bus.Message) (wantsMore bool) {
		batch, err := decode(msg, c.partition)
		switch {
		case err != nil:
			s.Refusals.Add(msg.Subject, err)
		case c.partition == bus.Strays:
			// It was queued while the stream had no transform. Left unacknowledged, it comes again.
			if s.Bus.Blocked() != nil || s.Bus.Publish(c.leaseCtx, msg.Subject, msg.Body) != nil {
				return true
			}
			batch = nil
		case batch.Last:
			ends++
		}
		arrivals = append(arrivals, arrival{msg: msg, batch: batch, partition: c.partition, leaseCtx: c.leaseCtx})
		return ends < maxGroupEnds/partitions
	}
	add(c.first)
	more, err := c.reader.Take(c.leaseCtx, maxGroupBatches/partitions, maxGroupBytes/partitions, add)
	c.taken <- err
	return arrivals, more
}

func decode(msg bus.Message, partition int) (*telemetry.Batch, error) {
	if partition == bus.Strays && (strings.Count(msg.Subject, ".") != 3 || strings.ContainsAny(msg.Subject, "*>")) {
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
