package main

import (
	"context"
	"log"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// throughTelemd plays the games against a daemon, each over a connection of
// its own and waiting for each acknowledgement. The count ends once every run
// is final and its frames are fully merged. A soak, if given, watches on.
func (b bench) throughTelemd(ctx context.Context, watcher *soak) (spent cost, err error) {
	daemon, err := benchrig.StartDaemon(ctx, b.telemd, b.dir)
	if err != nil {
		return spent, err
	}
	defer daemon.Stop()
	pid, pids, dsn := daemon.PID, daemon.PIDs, daemon.DSN
	before, daemonBefore := benchrig.CPUSeconds(pids...), benchrig.CPUSeconds(pid)

	stopWatching := watcher.watch(ctx, daemon.Client)
	spent.frames, err = b.playAll(ctx, daemon.NATSAddr, watcher)
	stopWatching()
	if err != nil {
		return spent, err
	}
	playing := benchrig.CPUSeconds(pids...) - before
	if err := daemon.Flush(ctx); err != nil {
		return spent, err
	}
	err = benchrig.WaitFor(ctx, func() (bool, error) {
		ended, err := benchrig.QueryNumber(ctx, dsn, "SELECT count() FROM runs WHERE state = '"+model.RunEnded+"'")
		return int(ended) == b.games, err
	})
	if err != nil {
		return spent, err
	}
	if _, err := b.finishMerging(ctx, dsn, spent.frames, pids[0]); err != nil {
		return spent, err
	}
	spent.cpuSeconds = benchrig.CPUSeconds(pids...) - before
	log.Printf("telemd: %.1f CPU seconds while playing and %.1f after; the daemon took %.1f; peak memory %.0f MB, of which the daemon %.0f",
		playing, spent.cpuSeconds-playing, benchrig.CPUSeconds(pid)-daemonBefore, benchrig.PeakMB(pids...), benchrig.PeakMB(pid))
	if watcher != nil {
		watcher.peakMB = benchrig.PeakMB(pids...)
	}
	return spent, b.checkStored(ctx, dsn, spent.frames)
}

func (b bench) playAll(ctx context.Context, natsAddr string, watcher *soak) (frames int, err error) {
	// Leave time for every game to connect.
	start := time.Now().Add(3 * time.Second)
	all, ctx := errgroup.WithContext(ctx)
	var seconds atomic.Int64
	for i, g := range b.newGames(start) {
		all.Go(func() error {
			conn, err := nats.Connect(natsAddr, nats.Timeout(time.Minute))
			if err != nil {
				return err
			}
			defer conn.Close()
			stream, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
			if err != nil {
				return err
			}
			stagger := time.Second * time.Duration(i) / time.Duration(b.games)
			played, err := b.everySecond(ctx, start.Add(stagger), func(second int) error {
				batch := g.next(second)
				watcher.plant(batch, i, second)
				return benchrig.Publish(ctx, stream, batch)
			})
			if seconds.Add(int64(played)); err != nil {
				return err
			}
			return benchrig.Publish(ctx, stream, &telemetry.Batch{Run: g.batch.Run, FirstFrame: uint64(played * fps), Last: true})
		})
	}
	err = all.Wait()
	return int(seconds.Load()) * fps, err
}
