package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// measureBurst publishes finished runs of one second as fast as NATS acknowledges them, and waits until all have ended.
func measureBurst(ctx context.Context, b bench, runs int) ([]figure, error) {
	d, err := b.serve(ctx)
	if err != nil {
		return nil, err
	}
	defer d.Stop()
	idleMB, start := benchrig.PeakMB(d.PID), d.CPUSeconds()
	if err := publishShortRuns(ctx, d.NATSAddr, runs); err != nil {
		return nil, err
	}
	if err := d.Flush(ctx); err != nil {
		return nil, err
	}
	refused, err := benchrig.QueryNumber(ctx, d.DSN, "SELECT sum(count) FROM refusals")
	if err != nil {
		return nil, err
	}
	err = benchrig.WaitFor(ctx, func() (bool, error) {
		ended, err := benchrig.QueryNumber(ctx, d.DSN, "SELECT count() FROM runs WHERE state = '"+model.RunEnded+"'")
		return int(ended+refused) == runs, err
	})
	return []figure{
		{"the daemon's memory before", idleMB, "MB"}, {"the daemon's peak", benchrig.PeakMB(d.PID), "MB"},
		{"refused", float64(refused), "runs"}, cpu("until all have ended", d.CPUSeconds()-start),
	}, err
}

func publishShortRuns(ctx context.Context, addr string, runs int) error {
	conn, err := nats.Connect(addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	stream, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	if err != nil {
		return err
	}
	const senders = 64
	all, ctx := errgroup.WithContext(ctx)
	for sender := range senders {
		all.Go(func() error {
			for number := sender; number < runs; number += senders {
				if err := benchrig.Publish(ctx, stream, shortRun(number)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return all.Wait()
}

func shortRun(number int) *telemetry.Batch {
	random := rand.New(rand.NewPCG(1, uint64(number)))
	timings := func(ms float64) (values []float32) {
		for range 60 {
			values = append(values, float32(ms*(1+0.01*random.NormFloat64())))
		}
		return values
	}
	return &telemetry.Batch{
		Run:     telemetry.Run{ID: fmt.Sprint("short-", number), Game: "keep", Build: "cl-1", Device: "pc", TargetFPS: 60},
		FrameMS: timings(16), Last: true,
		Stats: []telemetry.Stat{{Name: "game_ms", Values: timings(9)}, {Name: "render_ms", Values: timings(6)}, {Name: "gpu_ms", Values: timings(12)}},
	}
}
