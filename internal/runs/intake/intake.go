// Package intake is the way in for batches that come over HTTP: it checks them
// and puts them on the queue, where they join those sent over NATS.
package intake

import (
	"context"
	"errors"
	"net/http"
	"sync"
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

	mu sync.Mutex
	// seen holds, by id, the runs that were lately let through.
	seen map[string]seenRun
}

type seenRun struct {
	game        string
	description runs.Description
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
	if err := in.check(ctx, b); err != nil {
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

// check refuses early what the run's owner would refuse. While the store is
// down it lets the batch through, since the queue is there to bridge an outage.
func (in *Intake) check(ctx context.Context, b *telemetry.Batch) error {
	if !in.remembers(b.Run) || b.FirstFrame == 0 {
		var stored telemetry.Run
		const timeout = 2 * time.Second
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		records, err := in.Store.RunRecords(ctx, []string{b.Run.ID})
		switch {
		case err != nil || in.Quota.LoadGame(ctx, b.Run.Game) != nil:
		case len(records) > 0:
			if err := runs.Check(records[0].Run, b.Run); err != nil {
				return api.Errorf(http.StatusConflict, "%v", err)
			}
			stored = records[0].Run.Run
		default:
			game, err := in.Quota.PromiseRun(b.Run, time.Now())
			if err != nil {
				return api.Errorf(http.StatusTooManyRequests, "%v", err)
			}
			if err := runs.Check(model.Run{Run: telemetry.Run{ID: b.Run.ID, Game: game}}, b.Run); err != nil {
				return api.Errorf(http.StatusConflict, "%v", err)
			}
		}
		in.remember(b, stored)
	}
	err := in.admitDescription(b.Run)
	if err == nil {
		err = in.Quota.AdmitStats(b)
	}
	if err != nil {
		return api.Errorf(http.StatusUnprocessableEntity, "%v", err)
	}
	return nil
}

func (in *Intake) remembers(run telemetry.Run) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.seen[run.ID].game == run.Game
}

func (in *Intake) remember(b *telemetry.Batch, stored telemetry.Run) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.seen == nil || len(in.seen) > 2*in.Quota.MaxLiveRuns {
		in.seen = map[string]seenRun{}
	}
	description := in.seen[b.Run.ID].description
	// A run that begins again has been deleted, and its labels with it.
	if description == nil || stored.ID == "" && len(b.FrameMS) > 0 {
		description = runs.Description{}
	}
	_ = description.Admit(stored) // What does not fit is for the run's owner to refuse.
	in.seen[b.Run.ID] = seenRun{game: b.Run.Game, description: description}
}

func (in *Intake) admitDescription(said telemetry.Run) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if run, known := in.seen[said.ID]; known {
		return run.description.Admit(said)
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
