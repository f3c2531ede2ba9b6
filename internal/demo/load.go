package demo

import (
	"context"
	"time"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/sim"
)

// Load plays all of Games into sink, one after another and without waiting for the clock.
func (s Story) Load(ctx context.Context, now time.Time, sink sdk.Sink) error {
	for _, game := range s.Games(now) {
		if err := sim.Run(ctx, game, sink); err != nil {
			return err
		}
	}
	return nil
}
