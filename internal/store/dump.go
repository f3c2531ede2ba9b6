package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	chproto "github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/ClickHouse/clickhouse-go/v2/lib/proto"

	"github.com/telemd/telemd/internal/model"
)

const (
	// dumpBlockBytes is about how much of a table is held at a time, and restored by one insert.
	dumpBlockBytes = 32 << 20
	// nativeFormat is the revision at which a block is encoded as in ClickHouse's Native files.
	nativeFormat = 0
	// dumpSettings also keep the login's profile from leaving out a shard that is down, in silence.
	dumpSettings = " SETTINGS max_block_size = 2048, max_threads = 2, max_execution_time = 0, skip_unavailable_shards = 0"
)

// Table is one of the tables that hold telemd's data.
type Table struct {
	Name      string
	replacing bool
	// lastArrival is that of the newest run when the tables were listed.
	lastArrival time.Time
}

// dumped is the condition on the rows to dump. A run that began meanwhile has no record in the dump,
// so its frames would never expire, and its findings would lead nowhere.
func (t Table) dumped() string {
	if t.Name == "branch_rows" {
		// The tables are dumped at different moments, so the restored history must be looked over anew.
		return "false"
	}
	if t.Name != "finding_rows" && !slices.Contains(runTables, t.Name) {
		return "true"
	}
	var later where
	later.compare("arrived", ">", t.lastArrival)
	earlier := "run_id NOT IN (SELECT run_id FROM run_records WHERE " + later.String() + ")"
	if t.Name == "finding_rows" {
		// A regression is a build's, whichever run it points at.
		return earlier + " OR rule = " + quote(model.RuleRegression)
	}
	return earlier
}

// Tables returns the database's format, which is zero if it is empty, and its tables in the order to dump them.
// A run's record comes before its batches, and those before their stats, so that what a table promises is in the later ones.
func (s *Store) Tables(ctx context.Context) (format uint32, tables []Table, err error) {
	format, tables, err = s.tablesOn(ctx, s.login.Addr)
	if err != nil || format == 0 {
		return format, tables, err
	}
	var lastArrival time.Time
	err = s.conn.QueryRow(ctx, "SELECT max(arrived) FROM run_records").Scan(&lastArrival)
	for i := range tables {
		tables[i].lastArrival = lastArrival
	}
	return format, tables, err
}

func (s *Store) tablesOn(ctx context.Context, addrs []string) (format uint32, tables []Table, err error) {
	err = s.onNode(addrs, func(conn driver.Conn) error {
		_, applied, err := s.appliedVersions(ctx, conn)
		if err != nil {
			return err
		}
		format = slices.Max(append(applied, 0))
		tables, err = collectFrom(ctx, conn, scanFields(func(t *Table) []any { return []any{&t.Name, &t.replacing} }),
			`SELECT name, toBool(engine LIKE '%Replacing%') FROM system.tables
			WHERE database = ? AND engine LIKE '%MergeTree'
			ORDER BY NOT startsWith(name, 'run_records'), NOT startsWith(name, 'batch_rows'), name`, s.login.Auth.Database)
		return err
	})
	for i := range tables {
		if s.cluster != "" {
			tables[i].Name = strings.TrimSuffix(tables[i].Name, localSuffix)
		}
	}
	ours, knownErr := migratedTables()
	return format, slices.DeleteFunc(tables, func(t Table) bool { return !slices.Contains(ours, t.Name) }), errors.Join(err, knownErr)
}

// migratedTables names the tables that migrations make, since a team may keep its own beside them.
func migratedTables() (names []string, err error) {
	migrations, err := loadMigrations()
	for _, m := range migrations {
		for _, statement := range m.statements {
			if match := createTable.FindStringSubmatch(statement); match != nil {
				names = append(names, match[1])
			}
		}
	}
	return names, err
}

// Dump writes a table's rows, from every shard, in ClickHouse's Native format. It may run beside ingest.
func (s *Store) Dump(ctx context.Context, table Table, w io.Writer) (count uint64, err error) {
	query := "SELECT * FROM " + table.Name
	if table.replacing {
		// Otherwise a replaced row might be restored after its replacement.
		query += " FINAL"
	}
	err = s.withPatientConn(func(conn driver.Conn) error {
		rows, err := conn.Query(ctx, query+" WHERE "+table.dumped()+dumpSettings)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for more := rows.Next(); more; {
			block, left, err := nextBlock(rows)
			if err != nil {
				return err
			}
			count, more = count+uint64(block.Rows()), left
			var encoded chproto.Buffer
			if err := block.Encode(&encoded, nativeFormat); err != nil {
				return err
			}
			if _, err := w.Write(encoded.Buf); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	return count, err
}

// nextBlock gathers rows from the current one on, and reports whether there is then another.
func nextBlock(rows driver.Rows) (block *proto.Block, more bool, err error) {
	block = emptyBlock()
	columns := rows.ColumnTypes()
	targets, values := make([]any, len(columns)), make([]any, len(columns))
	for _, c := range columns {
		if err := block.AddColumn(c.Name(), column.Type(c.DatabaseTypeName())); err != nil {
			return nil, false, err
		}
	}
	more = true
	for size := 0; more && size < dumpBlockBytes; more = rows.Next() {
		for i, c := range columns {
			targets[i] = reflect.New(c.ScanType()).Interface()
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, false, err
		}
		for i, target := range targets {
			value := reflect.ValueOf(target).Elem()
			values[i], size = value.Interface(), size+roughSize(value)
		}
		if err := block.Append(values...); err != nil {
			return nil, false, err
		}
	}
	return block, more, nil
}

func roughSize(value reflect.Value) int {
	size := int(value.Type().Size())
	switch value.Kind() {
	case reflect.String:
		return size + value.Len()
	case reflect.Slice:
		if value.Type().Elem().Kind() != reflect.Slice {
			return size + value.Len()*int(value.Type().Elem().Size())
		}
		for i := range value.Len() {
			size += roughSize(value.Index(i))
		}
		return size
	default:
		return size
	}
}

func emptyBlock() *proto.Block {
	return &proto.Block{ServerContext: &column.ServerContext{Timezone: time.UTC}}
}

// Fill makes the tables of a format in a database that has none, and has load put rows in them.
// If that fails, it removes them again.
func (s *Store) Fill(ctx context.Context, format uint32, load func() error) error {
	known, err := loadMigrations()
	if err != nil {
		return err
	}
	if err := checkFormat(known, format); err != nil {
		return err
	}
	if err := s.checkEmpty(ctx); err != nil {
		return err
	}
	err = s.migrateTo(ctx, format)
	if err == nil {
		err = load()
	}
	if err != nil {
		return errors.Join(err, s.dropTables(context.WithoutCancel(ctx)))
	}
	return nil
}

// checkEmpty asks every node, since a restore often follows the loss of one, and the others' rows are newer than the backup's.
func (s *Store) checkEmpty(ctx context.Context) error {
	nodes, err := s.nodes(ctx)
	if err != nil {
		return err
	}
	for _, n := range nodes {
		if format, tables, err := s.tablesOn(ctx, n.addrs); err != nil {
			return err
		} else if format > 0 || len(tables) > 0 {
			return fmt.Errorf("the database %q at %s holds telemd's tables already; name a new one in --clickhouse, or stop the daemons and drop it",
				s.login.Auth.Database, strings.Join(n.addrs, ", "))
		}
	}
	return nil
}

// dropTables leaves the views, which the next migration replaces.
func (s *Store) dropTables(ctx context.Context) error {
	tables, err := migratedTables()
	if err != nil {
		return err
	}
	nodes, err := s.nodes(ctx)
	for _, n := range nodes {
		err = errors.Join(err, s.inDatabase(n.addrs, func(conn driver.Conn) error {
			for _, table := range append(tables, "schema_migrations") {
				for _, name := range []string{table, table + localSuffix} {
					if err := conn.Exec(ctx, "DROP TABLE IF EXISTS "+name+" SYNC"); err != nil {
						return err
					}
				}
			}
			return nil
		}))
	}
	if err != nil {
		return fmt.Errorf("a part of the backup is left in the database %q (%w); drop it", s.login.Auth.Database, err)
	}
	return nil
}

// Load adds to a table the rows that Dump wrote.
func (s *Store) Load(ctx context.Context, table string, dump io.Reader) (count uint64, err error) {
	if ours, err := migratedTables(); err != nil || !slices.Contains(ours, table) {
		return 0, errors.Join(fmt.Errorf("telemd has no table %.80q", table), err)
	}
	// A block may hold years of weekly partitions.
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"max_partitions_per_insert_block": 0}))
	// ch-go uses a reader of this size as it is, so a peek sees what it will read next.
	buffered := bufio.NewReaderSize(dump, 1<<20)
	for reader := chproto.NewReader(buffered); ; {
		if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
			return count, nil
		}
		block := emptyBlock()
		if err := block.Decode(reader, nativeFormat); err != nil {
			return count, fmt.Errorf("reading %s: %w", table, err)
		}
		rows := make([][]any, block.Rows())
		for i := range rows {
			for _, c := range block.Columns {
				rows[i] = append(rows[i], c.Row(i, false))
			}
		}
		if err := s.insert(ctx, table, strings.Join(block.ColumnsNames(), ", "), rows); err != nil {
			return count, err
		}
		count += uint64(len(rows))
	}
}
