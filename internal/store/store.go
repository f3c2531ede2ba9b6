// Package store holds all of telemd's SQL: the migrations, and every read
// and write of ClickHouse. All inserts are synchronous, and safe to repeat.
package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/ClickHouse/clickhouse-go/v2/lib/proto"

	"github.com/telemd/telemd/internal/lib/lru"
	"github.com/telemd/telemd/internal/model"
)

// Options says which ClickHouse to use.
type Options struct {
	DSN string
	// ReaderDSN is the login that users' SQL runs under. Without one, it runs
	// under DSN's, in read-only mode.
	ReaderDSN string
	// Cluster names an entry of the server's remote_servers to shard over.
	Cluster string
}

// Store is a connection to telemd's database. It is safe for concurrent use.
type Store struct {
	// conn serves everything but the bulk paths, which columns does several
	// times more cheaply.
	conn    driver.Conn
	columns *columnPool
	reader  driver.Conn

	login   *clickhouse.Options
	version proto.Version
	cluster string
	recent  recentFrames
	// listing and branches hold what catalogs last read.
	listing  atomic.Pointer[listing]
	branches *lru.Cache[model.BranchKey, *branchBuilds]
	// loading is held while branches are read.
	loading chan struct{}
	// sharedLogin means that reader has the daemon's rights, so users' SQL must be screened.
	sharedLogin bool
}

const (
	defaultDatabase = "telemd"
	maxConnections  = 16
)

// Open connects, and creates nothing: Migrate does.
func Open(ctx context.Context, opts Options) (*Store, error) {
	login, err := parseDSN(opts.DSN)
	if err != nil {
		return nil, err
	}
	readerLogin := *login
	if opts.ReaderDSN != "" {
		own, err := parseDSN(opts.ReaderDSN)
		if err != nil {
			return nil, fmt.Errorf("the reader's login: %w", err)
		}
		readerLogin = *own
	}

	s := &Store{login: login, cluster: opts.Cluster, sharedLogin: readerLogin.Auth.Username == login.Auth.Username}
	s.branches, s.loading = lru.New[model.BranchKey, *branchBuilds](branchBytes), make(chan struct{}, 1)
	if s.version, err = s.checkVersion(ctx, login.Addr); err != nil {
		return nil, err
	}
	login.Settings = withDaemonSettings(login.Settings, s.version)
	if s.conn, err = clickhouse.Open(login); err != nil {
		return nil, err
	}
	if s.reader, err = clickhouse.Open(&readerLogin); err != nil {
		return nil, errors.Join(err, s.conn.Close())
	}
	s.columns = newColumnPool(login)
	return s, nil
}

// Close closes every connection.
func (s *Store) Close() error {
	s.columns.close()
	return errors.Join(s.conn.Close(), s.reader.Close())
}

// Ping reports whether ClickHouse answers.
func (s *Store) Ping(ctx context.Context) error { return s.conn.Ping(ctx) }

func parseDSN(dsn string) (*clickhouse.Options, error) {
	const form = "write it as clickhouse://USER:PASSWORD@HOST:9000/DATABASE"
	login, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		if quoting := new(url.Error); errors.As(err, &quoting) {
			// Its text repeats the DSN, password included.
			err = errors.New("it is not a URL")
		}
		return nil, fmt.Errorf("bad ClickHouse DSN (%w); %s", err, form)
	}
	if login.Protocol != clickhouse.Native {
		return nil, errors.New("the ClickHouse DSN names the HTTP port, and telemd speaks the native protocol; " + form)
	}
	if login.Auth.Database == "" {
		login.Auth.Database = defaultDatabase
	}
	login.MaxOpenConns, login.MaxIdleConns = maxConnections, maxConnections/2
	login.DialStrategy = dialUntilCallerLeaves
	if login.DialTimeout == 0 {
		// This also bounds the wait for a free connection.
		login.DialTimeout = 20 * time.Second
	}
	return login, nil
}

func withDaemonSettings(own clickhouse.Settings, server proto.Version) clickhouse.Settings {
	settings := clickhouse.Settings{
		// An insert that returned must be on disk, on its shard.
		"async_insert":                  0,
		"distributed_foreground_insert": 1,
		// Sorted rows are replaced by key anyway; an identical retry must not be dropped as a repeat.
		"insert_deduplicate":       0,
		"distributed_product_mode": "global",
		// Reading from the replica that was written to sees that write.
		"load_balancing": "in_order",
		// Lists of run ids are spelled out in queries.
		"max_query_size":   16 << 20,
		"max_ast_elements": 1 << 20,
	}
	// This overrides insert_deduplicate, and is on by default. An older server refuses the name.
	if proto.CheckMinVersion(proto.Version{Major: 26, Minor: 2}, server) {
		settings["deduplicate_insert"] = "disable"
	}
	maps.Copy(settings, own)
	return settings
}

// insert adds rows to a table; each row has a value for every one of columns.
func (s *Store) insert(ctx context.Context, table, columns string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := s.conn.PrepareBatch(ctx, "INSERT INTO "+table+" ("+columns+")")
	if err != nil {
		return fmt.Errorf("writing %s: %w", table, err)
	}
	defer func() { _ = batch.Close() }()
	for _, row := range rows {
		if err := batch.Append(row...); err != nil {
			return fmt.Errorf("writing %s: %w", table, err)
		}
	}
	if err := batch.Send(); err != nil {
		return fmt.Errorf("writing %s: %w", table, err)
	}
	return nil
}

// collect runs a query and returns what scan makes of each row, never nil.
func collect[T any](ctx context.Context, s *Store, scan func(driver.Rows) (T, error), query string, args ...any) ([]T, error) {
	return collectFrom(ctx, s.conn, scan, query, args...)
}

func collectFrom[T any](ctx context.Context, conn driver.Conn, scan func(driver.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := conn.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	items := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// scanOne reads a row of one column, for collect.
func scanOne[T any](rows driver.Rows) (T, error) {
	var value T
	err := rows.Scan(&value)
	return value, err
}

// scanFields reads a row into the fields that are pointed to, for collect.
func scanFields[T any](fields func(*T) []any) func(driver.Rows) (T, error) {
	return func(rows driver.Rows) (item T, err error) {
		err = rows.Scan(fields(&item)...)
		return item, err
	}
}

// rowsOf is the reverse of scanFields, for insert.
func rowsOf[T any](fields func(*T) []any, items ...T) [][]any {
	rows := make([][]any, len(items))
	for i := range items {
		for _, field := range fields(&items[i]) {
			rows[i] = append(rows[i], reflect.ValueOf(field).Elem().Interface())
		}
	}
	return rows
}
