package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/telemetry"
)

// measureNights posts 30 nights of many games, a run of 30 frames each, and
// gates each of the last 10 before it sends the next.
func measureNights(ctx context.Context, b bench, games int) ([]figure, error) {
	const history, nights = 20, 30
	d, err := b.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer d.Stop()
	random, start := rand.New(rand.NewPCG(1, 2)), d.CPUSeconds()
	name := func(game int) string { return fmt.Sprint("game-", game) }
	send := func(game, night int) error {
		played := time.Now().AddDate(0, 0, night-nights)
		return d.Sink(ctx).Send(&telemetry.Batch{
			Run: telemetry.Run{
				ID: fmt.Sprint(name(game), "-", night), Game: name(game), Build: nightName(night), BuildTime: played, Started: played,
				Kind: telemetry.KindNightly, Device: "pc", TargetFPS: 10,
			},
			FrameMS: slices.Repeat([]float32{float32(14 + 0.14*random.NormFloat64())}, 30), Last: true,
		})
	}
	for i := range games * history {
		if err := send(i/history, i%history); err != nil {
			return nil, err
		}
	}
	sent := d.CPUSeconds()
	for night := history; night < nights; night++ {
		for game := range games {
			if err := send(game, night); err != nil {
				return nil, err
			}
		}
		for game := range games {
			if err := awaitGate(ctx, d, api.GateRequest{Game: name(game), Build: nightName(night), ExpectRuns: 1}); err != nil {
				return nil, err
			}
		}
	}
	if err := awaitVerdict(ctx, d, name(games-1), nightName(nights-1), 1); err != nil {
		return nil, err
	}
	err = d.Settle(ctx)
	return []figure{cpu("30 runs and 10 gates a game, until at rest", d.CPUSeconds()-start), cpu("of which while the first 20 nights were sent", sent-start)}, err
}

func awaitGate(ctx context.Context, d *benchrig.Daemon, request api.GateRequest) error {
	return benchrig.WaitFor(ctx, func() (bool, error) {
		verdict, err := client.Get[api.Verdict](ctx, d.Client, "/gate", request)
		return !slices.ContainsFunc(verdict.Gaps, func(gap api.Gap) bool { return gap.Kind == api.GapWaiting }), err
	})
}
