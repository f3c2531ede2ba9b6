package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/engine"
)

// direct inserts every game's batch at once each second, through ch-go. Only
// the engine's time counts, as the client is the sender here.
func (b bench) direct(ctx context.Context) (spent cost, err error) {
	err = benchrig.WithStore(ctx, b.dir, func(e *engine.Engine, s *store.Store) error {
		writer := s.NewBatchWriter()
		start, before := time.Now(), benchrig.CPUSeconds(e.PID())
		games := b.newGames(start)
		seconds, err := b.everySecond(ctx, start, func(second int) error {
			arrivals := make([]store.Arrival, len(games))
			for i, g := range games {
				arrivals[i] = store.Arrival{Batch: g.next(second), RunArrived: start, Digest: g.random.Uint64()}
			}
			return writer.Write(ctx, arrivals)
		})
		if err != nil {
			return err
		}
		spent.frames = seconds * b.games * fps
		if _, err := b.finishMerging(ctx, e.DSN(), spent.frames, e.PID()); err != nil {
			return err
		}
		spent.cpuSeconds = benchrig.CPUSeconds(e.PID()) - before
		return b.checkStored(ctx, e.DSN(), spent.frames)
	})
	return spent, err
}

// finishMerging waits for the merges under way, and then rewrites all frames once more, into the form that they keep.
// That counts what the engine would otherwise do later. It returns the bytes that a value then takes.
func (b bench) finishMerging(ctx context.Context, dsn string, frames, enginePID int) (bytes float64, err error) {
	if err := benchrig.WaitForMerges(ctx, dsn); err != nil {
		return 0, err
	}
	before := benchrig.CPUSeconds(enginePID)
	onDisk, err := benchrig.QueryNumber(ctx, dsn, "OPTIMIZE TABLE stat_rows FINAL", "OPTIMIZE TABLE batch_rows FINAL",
		"SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table IN ('stat_rows', 'batch_rows')")
	bytes = math.Round(1000*float64(onDisk)/float64(frames*(b.stats+1))) / 1000
	log.Printf("the last rewrite took %.1f CPU seconds, and left %v bytes a value", benchrig.CPUSeconds(enginePID)-before, bytes)
	return bytes, err
}

// bytesPerValue stores a few runs of an hour, and merges them fully.
func (b bench) bytesPerValue(ctx context.Context) (bytes float64, err error) {
	const runs, seconds = 2, 3600
	err = benchrig.WithStore(ctx, b.dir, func(e *engine.Engine, s *store.Store) error {
		for number := range runs {
			if err := b.storeRun(ctx, s.NewBatchWriter(), number, seconds, time.Now()); err != nil {
				return err
			}
		}
		bytes, err = b.finishMerging(ctx, e.DSN(), runs*seconds*fps, e.PID())
		return err
	})
	return bytes, err
}

func (b bench) storeRun(ctx context.Context, writer *store.BatchWriter, number, seconds int, arrived time.Time) error {
	const secondsAtOnce = 600
	g := b.newGame(number, arrived)
	var arrivals []store.Arrival
	for second := range seconds {
		batch := *g.next(second)
		batch.FrameMS, batch.Stats = slices.Clone(batch.FrameMS), slices.Clone(batch.Stats)
		for i := range batch.Stats {
			batch.Stats[i].Values = slices.Clone(batch.Stats[i].Values)
		}
		arrivals = append(arrivals, store.Arrival{Batch: &batch, RunArrived: arrived, Digest: g.random.Uint64()})
		if len(arrivals) == secondsAtOnce || second == seconds-1 {
			if err := writer.Write(ctx, arrivals); err != nil {
				return err
			}
			arrivals = nil
		}
	}
	return nil
}

// checkStored makes sure that the frames being paid for are all there.
func (b bench) checkStored(ctx context.Context, dsn string, frames int) error {
	values, err := benchrig.QueryNumber(ctx, dsn, "SELECT sum(frames) FROM (SELECT frames * length(stat_names) AS frames FROM stat_rows FINAL UNION ALL SELECT frames FROM batch_rows FINAL)")
	if want := uint64(frames * (b.stats + 1)); err == nil && values != want {
		return fmt.Errorf("%d values are stored, and %d were sent", values, want)
	}
	return err
}
