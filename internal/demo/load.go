package demo

import (
	"context"
	"time"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// bulkFrames is about how many frames of a nightly travel together. With the
// dungeon's stats that is a third of a batch's limit.
const bulkFrames = 1400

// Load plays the open playtest and all of Games into sink, without waiting for the clock.
func (s Schedule) Load(ctx context.Context, now time.Time, sink sdk.Sink) error {
	for _, run := range s.Fleet() {
		if err := sink.Send(run); err != nil {
			return err
		}
	}
	return Send(ctx, s.Games(now), sink)
}

// Send plays games of the schedule into sink, one after another. If ctx ends, the
// one being played is finished, as a run cut short would pass for a whole one.
func Send(ctx context.Context, games []sim.Options, sink sdk.Sink) error {
	for _, game := range games {
		if err := ctx.Err(); err != nil {
			return err
		}
		into := sink
		if game.Run.Kind == telemetry.KindNightly {
			into = &bulkSink{next: sink}
		}
		if err := sim.Run(context.WithoutCancel(ctx), game, into); err != nil {
			return err
		}
	}
	return nil
}

// bulkSink joins one simulated run's batches. A daemon pays for each stat of
// each batch, far more than for each frame.
type bulkSink struct {
	next sdk.Sink
	held telemetry.Batch
}

func (s *bulkSink) Send(b *telemetry.Batch) error {
	s.held.Append(b)
	if !b.Last && len(s.held.FrameMS) < bulkFrames {
		return nil
	}
	joined := s.held
	s.held = telemetry.Batch{}
	return s.next.Send(&joined)
}
