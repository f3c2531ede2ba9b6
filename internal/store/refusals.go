package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// PutRefusals records why batches or tokens were turned away.
func (s *Store) PutRefusals(ctx context.Context, refusals []model.Refusal) error {
	rows := make([][]any, len(refusals))
	for i, r := range refusals {
		rows[i] = []any{r.Subject, r.Time, r.Reason, r.Count, r.Sender}
	}
	return s.insert(ctx, "refusal_rows", "subject, time, reason, count, sender", rows)
}

// Refusals returns the count of refusals, and the newest with like ones added together.
func (s *Store) Refusals(ctx context.Context, limit int) (total uint64, newest []model.Refusal, err error) {
	newest, err = collect(ctx, s, func(rows driver.Rows) (r model.Refusal, err error) {
		err = rows.Scan(&r.Time, &r.Subject, &r.Sender, &r.Reason, &r.Count, &total)
		return r, err
	}, `SELECT max(time) AS newest, subject, sender, reason, sum(count) AS batches, sum(batches) OVER ()
		FROM refusal_rows GROUP BY subject, sender, reason ORDER BY newest DESC `+page(limit, 0))
	return total, newest, err
}
