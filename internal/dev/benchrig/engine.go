package benchrig

import (
	"context"
	"os"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/engine"
)

// WithStore lends an engine with telemd's tables, and no daemon.
func WithStore(ctx context.Context, dir string, use func(*engine.Engine, *store.Store) error) error {
	e, err := engine.Start(ctx, engine.Options{Dir: dir, Progress: os.Stderr})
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
	return use(e, s)
}

// WaitForMerges returns when two looks in a row find none under way.
func WaitForMerges(ctx context.Context, dsn string) error {
	quiet := 0
	return WaitFor(ctx, func() (bool, error) {
		merges, err := QueryNumber(ctx, dsn, "SELECT count() FROM system.merges")
		quiet++
		if merges > 0 {
			quiet = 0
		}
		return quiet >= 2, err
	})
}

// QueryNumber runs statements, of which the last gives one number.
func QueryNumber(ctx context.Context, dsn string, statements ...string) (number uint64, err error) {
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
