package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// PutRefusals records why batches were not stored.
func (s *Store) PutRefusals(ctx context.Context, refusals []model.Refusal) error {
	rows := make([][]any, len(refusals))
	for i, r := range refusals {
		rows[i] = []any{r.Subject, r.Time, r.Reason, r.Count}
	}
	return s.insert(ctx, "refusal_rows", "subject, time, reason, count", rows)
}

// Refusals returns the count of refused batches, and the newest refusals with like ones added together.
func (s *Store) Refusals(ctx context.Context, limit int) (total uint64, newest []model.Refusal, err error) {
	newest, err = collect(ctx, s, func(rows driver.Rows) (r model.Refusal, err error) {
		err = rows.Scan(&r.Time, &r.Subject, &r.Reason, &r.Count, &total)
		return r, err
	}, `SELECT max(time) AS newest, subject, reason, sum(count) AS batches, sum(batches) OVER ()
		FROM refusal_rows GROUP BY subject, reason ORDER BY newest DESC `+page(limit, 0))
	return total, newest, err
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
	parts, disks := "system.parts", "system.disks"
	if s.cluster != "" {
		parts, disks = "cluster("+quote(s.cluster)+", "+parts+")", "cluster("+quote(s.cluster)+", "+disks+")"
	}
	err = s.conn.QueryRow(ctx, "SELECT sum(bytes_on_disk) FROM "+parts+" WHERE active AND database = "+quote(s.login.Auth.Database)).Scan(&disk.UsedBytes)
	if err != nil {
		return disk, err
	}
	err = s.conn.QueryRow(ctx, "SELECT sum(free_space) FROM "+disks+" WHERE name = 'default'").Scan(&disk.FreeBytes)
	return disk, err
}
