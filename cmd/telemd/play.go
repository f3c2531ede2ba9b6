package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

const (
	// gamesAtOnce keeps the daemon busy while a game waits for an acknowledgement.
	gamesAtOnce = 4
	// farewell is how long interrupted games get to send their last batches.
	farewell = 5 * time.Second
)

// playGames plays simulated games into a daemon, and returns their runs' ids in
// order. Games in real time are all played at once. If ctx ends, so do their runs.
func playGames(ctx context.Context, daemon *client.Client, games []sim.Options) (ids []string, err error) {
	sending, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, hangUp) })()

	group, playing := errgroup.WithContext(ctx)
	if len(games) > 0 && !games[0].Realtime {
		group.SetLimit(gamesAtOnce)
	}
	sink, runs := daemon.Sink(sending), make([][]string, len(games))
	for i, game := range games {
		group.Go(func() error {
			if err := playing.Err(); err != nil {
				return err
			}
			return sim.Run(playing, game, idSink{sink, &runs[i]})
		})
	}
	err = group.Wait()
	for _, match := range runs {
		slices.Sort(match)
	}
	return slices.Concat(runs...), err
}

// idSink notes the id of each run that passes through it.
type idSink struct {
	sdk.Sink
	ids *[]string
}

func (s idSink) Send(b *telemetry.Batch) error {
	if b.FirstFrame == 0 {
		*s.ids = append(*s.ids, b.Run.ID)
	}
	return s.Sink.Send(b)
}
