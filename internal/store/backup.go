package store

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// BackUp has the server write the whole database to a new folder on its own disk.
// It may run beside ingest.
func (s *Store) BackUp(ctx context.Context, path string) error {
	return s.execLong(ctx, fmt.Sprintf("BACKUP DATABASE %s TO File(%s)", s.quotedDatabase(), quote(path)))
}

// Restore fills an empty database from what BackUp wrote.
func (s *Store) Restore(ctx context.Context, path string) error {
	return s.execLong(ctx, fmt.Sprintf("RESTORE DATABASE %s FROM File(%s) SETTINGS allow_different_database_def = 1", s.quotedDatabase(), quote(path)))
}

func (s *Store) execLong(ctx context.Context, statement string) error {
	return s.withPatientConn(func(conn driver.Conn) error { return conn.Exec(ctx, statement) })
}

// withPatientConn lends a connection for statements that may outlast the driver's usual timeout.
func (s *Store) withPatientConn(use func(driver.Conn) error) error {
	login := *s.login
	login.ReadTimeout = 7 * 24 * time.Hour
	return withConn(&login, use)
}
