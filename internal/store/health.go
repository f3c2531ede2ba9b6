package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// Answers is a Ping that ends with its context, and does not take a busy pool for a dead server.
func (s *Store) Answers(ctx context.Context) error {
	const poolPatience = time.Second
	answers := make(chan error, 2)
	go func() { answers <- s.Ping(ctx) }()
	apart := time.AfterFunc(poolPatience, func() {
		answers <- s.onNode(s.login.Addr, func(conn driver.Conn) error { return conn.Ping(ctx) })
	})
	defer apart.Stop()
	select {
	case err := <-answers:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// IngestSample is what one daemon stored in the stretch before Time.
type IngestSample struct {
	Daemon                          string
	Time                            time.Time
	Length                          time.Duration
	Batches, Frames, Bytes, Refused uint64
	LiveRuns                        uint64
	// Lag is the longest that one of the batches took from the queue to the store.
	Lag time.Duration
}

// PutIngestSample adds to the ingest view.
func (s *Store) PutIngestSample(ctx context.Context, in IngestSample) error {
	return s.insert(ctx, "ingest_rows", "daemon, time, seconds, batches, frames, bytes, refused, live_runs, lag_seconds", [][]any{
		{in.Daemon, in.Time, in.Length.Seconds(), in.Batches, in.Frames, in.Bytes, in.Refused, in.LiveRuns, in.Lag.Seconds()},
	})
}

// IngestRates returns what all daemons together have stored a second, after a time.
func (s *Store) IngestRates(ctx context.Context, since time.Time) (batches, frames float64, err error) {
	var w where
	w.compare("time", ">", since)
	err = s.conn.QueryRow(ctx, `SELECT sum(b), sum(f) FROM (
		SELECT sum(batches) / sum(seconds) AS b, sum(frames) / sum(seconds) AS f FROM ingest_rows WHERE `+w.String()+" GROUP BY daemon)").Scan(&batches, &frames)
	return batches, frames, err
}

// Disk returns the database's size and the room left for it, over every node.
func (s *Store) Disk(ctx context.Context) (disk model.DiskStatus, err error) {
	parts, disks := s.onEveryShard("system.parts"), s.onEveryShard("system.disks")
	err = s.conn.QueryRow(ctx, "SELECT sum(bytes_on_disk) FROM "+parts+" WHERE active AND database = "+quote(s.login.Auth.Database)).Scan(&disk.UsedBytes)
	if err != nil {
		return disk, s.explainGrant(err, "SELECT ON system.parts")
	}
	err = s.conn.QueryRow(ctx, "SELECT sum(free_space) FROM "+disks+" WHERE name = 'default'").Scan(&disk.FreeBytes)
	return disk, s.explainGrant(err, "SELECT ON system.disks")
}
