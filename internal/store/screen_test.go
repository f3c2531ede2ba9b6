package store_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type ignoredRows struct{}

func (ignoredRows) Begin([]model.SQLColumn, []reflect.Type) error { return nil }
func (ignoredRows) Row([]any) error                               { return nil }
func (ignoredRows) Totals([]any) error                            { return nil }

func TestSQLWithoutAReadersLoginStaysInside(t *testing.T) {
	dsn := testenv.ClickHouse(t)
	db, err := store.Open(t.Context(), store.Options{DSN: dsn})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn := testenv.Connect(t, dsn)
	err = errors.Join(db.Migrate(t.Context()),
		conn.Exec(t.Context(), "CREATE DATABASE IF NOT EXISTS `Pay-Roll`"),
		conn.Exec(t.Context(), "CREATE TABLE IF NOT EXISTS `Pay-Roll`.t (n UInt8) ENGINE = Memory"))
	if err != nil {
		t.Fatal(err)
	}
	query := func(sql string) error {
		return db.Query(t.Context(), sql, store.QueryLimits{Time: time.Minute, MemoryBytes: 1 << 30, Rows: 1000}, ignoredRows{})
	}
	for _, sql := range []string{
		"select r.game, count() from runs r where labels['capture.file'] = 'default.csv' group by 1 -- file('x')",
		"WITH 2 AS n SELECT format('{} ms', n), 'it''s $1 or ?' FROM numbers(3)",
		"(SELECT 1) UNION ALL (SELECT * FROM values('n UInt8', 2))",
		"SHOW TABLES", "DESC frames", "EXPLAIN SELECT * FROM runs", "SELECT name FROM system.columns LIMIT 1",
	} {
		if err := query(sql); err != nil {
			t.Errorf("%s: %v", sql, err)
		}
	}
	nowhere := testenv.FreeAddr(t)
	for _, sql := range []string{
		"DROP TABLE run_records",
		"KILL QUERY WHERE query_id = 'none'",
		"SHOW PROCESSLIST",
		"SELECT 1 SETTINGS readonly = 0",
		"SELECT file('users.xml')",
		"SELECT `\\x66ile` /* */ ('users.xml')",
		"SELECT * APPLY file FROM (SELECT 'users.xml')",
		"SELECT 1 AS `'`, * APPLY file, 'users.xml' FROM (SELECT 'users.xml')",
		"SHOW TABLES WHERE file('users.xml') != ''",
		"SELECT * FROM format(Values, 's String', concat('(fi', 'le(''users.xml''))'))",
		"SELECT * FROM runs, file('users.xml', LineAsString)",
		"DESCRIBE url('http://" + nowhere + "/')",
		"SELECT 1 IN \"remote\"('" + nowhere + "', system.one)",
		"SELECT * FROM merge(REGEXP('.*'), 't')",
		"SELECT * FROM \"Pay-Roll\" . t",
		"SELECT 1 IN `Pay-Roll`.t",
		"SELECT * FROM default.`users.xml`",
		"SELECT * FROM system.processes",
	} {
		if refusal, ok := errors.AsType[*model.Error](query(sql)); !ok || refusal.Kind != model.KindForbidden {
			t.Errorf("%s: %v, want a refusal", sql, query(sql))
		}
	}
}
