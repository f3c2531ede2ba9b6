package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store/engine"
	"github.com/telemd/telemd/telemetry"
)

// throughTelemd plays the games against a daemon, each over a connection of
// its own and waiting for each acknowledgement. The count ends once every run
// is final and merges have settled. A soak, if given, watches on.
func (b bench) throughTelemd(ctx context.Context, watcher *soak) (spent cost, err error) {
	httpAddr, err := freeAddr(ctx)
	if err != nil {
		return spent, err
	}
	natsAddr, err := freeAddr(ctx)
	if err != nil {
		return spent, err
	}
	pid, stop, err := startServer(ctx, "http://"+httpAddr+"/readyz", b.telemd,
		"serve", "--data", b.dir, "--listen", httpAddr, "--nats-listen", natsAddr, "--log-level", "warn")
	if err != nil {
		return spent, err
	}
	defer stop()
	daemon, err := client.New(client.Options{URL: httpAddr})
	if err != nil {
		return spent, err
	}
	dsn, _, err := engine.Logins(filepath.Join(b.dir, "clickhouse"))
	if err != nil {
		return spent, err
	}
	pids := append(children(pid), pid)
	before, daemonBefore := cpuSeconds(pids...), cpuSeconds(pid)

	stopWatching := watcher.watch(ctx, daemon)
	spent.frames, err = b.playAll(ctx, natsAddr, watcher)
	stopWatching()
	if err != nil {
		return spent, err
	}
	playing := cpuSeconds(pids...) - before
	if err := daemon.Flush(ctx); err != nil {
		return spent, err
	}
	err = waitFor(ctx, func() (bool, error) {
		ended, err := queryNumber(ctx, dsn, "SELECT count() FROM runs WHERE state = '"+model.RunEnded+"'")
		return int(ended) == b.games, err
	})
	if err != nil {
		return spent, err
	}
	if err := waitForMerges(ctx, dsn); err != nil {
		return spent, err
	}
	spent.cpuSeconds = cpuSeconds(pids...) - before
	log.Printf("telemd: %.1f CPU seconds while playing and %.1f after; the daemon took %.1f; peak memory %.0f MB, of which the daemon %.0f",
		playing, spent.cpuSeconds-playing, cpuSeconds(pid)-daemonBefore, peakMB(pids...), peakMB(pid))
	if watcher != nil {
		watcher.peakMB = peakMB(pids...)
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
				return publish(ctx, stream, batch)
			})
			if seconds.Add(int64(played)); err != nil {
				return err
			}
			return publish(ctx, stream, &telemetry.Batch{Run: g.batch.Run, FirstFrame: uint64(played * fps), Last: true})
		})
	}
	err = all.Wait()
	return int(seconds.Load()) * fps, err
}

func publish(ctx context.Context, stream jetstream.JetStream, batch *telemetry.Batch) error {
	body, err := batch.Marshal()
	if err != nil {
		return err
	}
	if _, err := stream.Publish(ctx, batch.Run.Subject(), body); err != nil {
		return fmt.Errorf("run %s: %w", batch.Run.ID, err)
	}
	return nil
}
