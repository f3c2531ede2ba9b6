// Package intake is the way in for batches that come over HTTP: it checks them
// and puts them on the queue, where they join those sent over NATS.
package intake

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/bus"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Intake is safe for concurrent use.
type Intake struct {
	Bus      *bus.Bus
	Store    *store.Store
	Quota    *runs.Quota
	Refusals *Refusals
	// Hurry asks this daemon's ingest not to wait for a fuller group.
	Hurry chan<- struct{}
}

// Submit queues a body in either encoding, which came from an address. api.AsError gives a refusal its status.
func (in *Intake) Submit(ctx context.Context, address string, body []byte) (api.Accepted, error) {
	b, err := telemetry.Decode(body)
	if err != nil {
		in.Refuse(address, err)
		return api.Accepted{}, model.Invalid("%v", err)
	}
	return api.Accepted{Run: b.Run.ID, FirstFrame: b.FirstFrame, Frames: len(b.FrameMS)}, in.publish(ctx, address, b, body)
}

// Send queues a batch that was made in this process.
func (in *Intake) Send(ctx context.Context, b *telemetry.Batch) error {
	if err := b.Validate(); err != nil {
		return model.Invalid("%v", err)
	}
	body, err := b.Marshal()
	if err != nil {
		return model.Invalid("%v", err)
	}
	return in.publish(ctx, "", b, body)
}

// Refuse counts a body that was turned away before it could be read.
func (in *Intake) Refuse(address string, reason error) {
	in.Refusals.AddFrom(Sender{Address: address}, OverHTTP, reason)
}

func (in *Intake) publish(ctx context.Context, address string, b *telemetry.Batch, body []byte) error {
	if err := in.Quota.Promise(ctx, b, time.Now()); err != nil {
		in.Refusals.AddFrom(Sender{Address: address, Machine: b.Run.Machine}, b.Run.Subject(), err)
		return err
	}
	const timeout = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch err := in.Bus.Publish(ctx, b.Run.Subject(), body); {
	case errors.Is(err, bus.ErrQueueFull):
		return api.Errorf(http.StatusServiceUnavailable, "the queue is full, so the batch was not taken; send it again later, and see `telemd status`")
	case err != nil:
		return api.Errorf(http.StatusServiceUnavailable, "NATS did not take the batch (%v); send it again in a moment", err)
	}
	return nil
}

// Flush waits until every batch queued so far has been stored or refused.
func (in *Intake) Flush(ctx context.Context) error {
	const timeout = 10 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	queue, err := in.Bus.Queue(ctx)
	for newest, pause := queue.NewestSequence, 5*time.Millisecond; err == nil; pause = min(pause*3/2, 250*time.Millisecond) {
		if queue.Batches == 0 || queue.OldestSequence > newest {
			return nil
		}
		select {
		case in.Hurry <- struct{}{}:
		default:
		}
		time.Sleep(pause)
		queue, err = in.Bus.Queue(ctx)
	}
	return api.Errorf(http.StatusServiceUnavailable, "the queue is not draining (%v); see `telemd status`", err)
}
