package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/engine"
)

// withStore lends an engine with telemd's tables, and no daemon.
func (b bench) withStore(ctx context.Context, use func(*engine.Engine, *store.BatchWriter) error) error {
	e, err := engine.Start(ctx, engine.Options{Dir: b.dir, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { _ = e.Stop() }()
	s, err := store.Open(ctx, store.Options{DSN: e.DSN()})
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	if err := s.Migrate(ctx); err != nil {
		return err
	}
	return use(e, s.NewBatchWriter())
}

// direct inserts every game's batch at once each second, through ch-go. Only
// the engine's time counts, as the client is the sender here.
func (b bench) direct(ctx context.Context) (spent cost, err error) {
	err = b.withStore(ctx, func(e *engine.Engine, writer *store.BatchWriter) error {
		start, before := time.Now(), cpuSeconds(e.PID())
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
		if err := waitForMerges(ctx, e.DSN()); err != nil {
			return err
		}
		spent.cpuSeconds = cpuSeconds(e.PID()) - before
		return b.checkStored(ctx, e.DSN(), spent.frames)
	})
	return spent, err
}

// bytesPerValue stores a few runs of an hour, and merges them fully: once as
// today's, and once as old enough for the merge that packs them for good.
func (b bench) bytesPerValue(ctx context.Context) (bytes float64, err error) {
	const runs, seconds = 2, 3600
	for _, daysOld := range []int{0, 3} {
		b.dir = filepath.Join(b.dir, strconv.Itoa(daysOld))
		err = b.withStore(ctx, func(e *engine.Engine, writer *store.BatchWriter) error {
			if _, err := queryNumber(ctx, e.DSN(), "SYSTEM STOP MERGES", "SELECT toUInt64(0)"); err != nil {
				return err
			}
			for number := range runs {
				if err := b.storeRun(ctx, writer, number, seconds, time.Now().AddDate(0, 0, -daysOld)); err != nil {
					return err
				}
			}
			before := cpuSeconds(e.PID())
			onDisk, err := queryNumber(ctx, e.DSN(), "SYSTEM START MERGES", "OPTIMIZE TABLE stat_rows FINAL", "OPTIMIZE TABLE batch_rows FINAL",
				"SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table IN ('stat_rows', 'batch_rows')")
			bytes = math.Round(1000*float64(onDisk)/float64(runs*seconds*fps*(b.stats+1))) / 1000
			log.Printf("bytes_per_value: %v at %d days old, merged at %.0f frames a CPU second",
				bytes, daysOld, cost{runs * seconds * fps, cpuSeconds(e.PID()) - before}.perCPUSecond())
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return bytes, nil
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
	values, err := queryNumber(ctx, dsn, "SELECT sum(frames) FROM (SELECT frames * length(stat_names) AS frames FROM stat_rows FINAL UNION ALL SELECT frames FROM batch_rows FINAL)")
	if want := uint64(frames * (b.stats + 1)); err == nil && values != want {
		return fmt.Errorf("%d values are stored, and %d were sent", values, want)
	}
	return err
}

// waitForMerges returns when two looks in a row find none under way.
func waitForMerges(ctx context.Context, dsn string) error {
	quiet := 0
	return waitFor(ctx, func() (bool, error) {
		merges, err := queryNumber(ctx, dsn, "SELECT count() FROM system.merges")
		quiet++
		if merges > 0 {
			quiet = 0
		}
		return quiet >= 2, err
	})
}

// queryNumber runs statements, of which the last gives one number.
func queryNumber(ctx context.Context, dsn string, statements ...string) (number uint64, err error) {
	login, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return 0, err
	}
	conn, err := clickhouse.Open(login)
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.Close() }()
	last := len(statements) - 1
	for _, statement := range statements[:last] {
		if err := conn.Exec(ctx, statement); err != nil {
			return 0, err
		}
	}
	err = conn.QueryRow(ctx, statements[last]).Scan(&number)
	return number, err
}
