package store_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/storetest"
)

func dumpedRows(t *testing.T, s *store.Store, tables []store.Table) map[string]uint64 {
	t.Helper()
	rows := map[string]uint64{}
	for _, table := range tables {
		count, err := s.Dump(t.Context(), table, io.Discard)
		testenv.Check(t, err)
		rows[table.Name] = count
	}
	return rows
}

func TestADumpLeavesOutAllOfARunThatBeganAfterIt(t *testing.T) {
	dsn := testenv.ClickHouse(t)
	s, conn := storetest.OpenAt(t, dsn), testenv.Connect(t, dsn)
	play := func(run, arrived string) {
		for _, insert := range []string{
			"run_records (run_id, arrived) VALUES ('%s', '" + arrived + "')", "batch_rows (run_id) VALUES ('%s')",
			"summary_rows (run_id) VALUES ('%s')", "finding_rows (finding_id, run_id) VALUES ('f-%s', '%[1]s')",
		} {
			testenv.Check(t, conn.Exec(t.Context(), "INSERT INTO "+fmt.Sprintf(insert, run)))
		}
	}
	play("before", "2026-03-02 12:00:00.123")
	testenv.Check(t, conn.Exec(t.Context(), "INSERT INTO finding_rows (finding_id, run_id) VALUES ('withdrawn', 'deleted')"))
	testenv.Check(t, s.PutBranchMarks(t.Context(), []store.BranchMark{{Inputs: "done"}}))
	_, tables, err := s.Tables(t.Context())
	testenv.Check(t, err)
	records := dumpedRows(t, s, tables[:1])["run_records"]
	play("meanwhile", "2026-03-02 12:00:00.124")
	rows := dumpedRows(t, s, tables[1:])
	if records != 1 || rows["batch_rows"] != 1 || rows["summary_rows"] != 1 || rows["finding_rows"] != 2 || rows["branch_rows"] != 0 {
		t.Errorf("%d records were dumped, and %v", records, rows)
	}
}

func TestADumpOfAnOlderFormatIsRestoredAndThenUpgraded(t *testing.T) {
	const format = 5
	open := func() (*store.Store, clickhouse.Conn) {
		dsn := testenv.ClickHouse(t)
		s, err := store.Open(t.Context(), store.Options{DSN: dsn})
		testenv.Check(t, err)
		t.Cleanup(func() { _ = s.Close() })
		return s, testenv.Connect(t, dsn)
	}
	old, conn := open()
	testenv.Check(t, old.Fill(t.Context(), format, func() error {
		return conn.Exec(t.Context(), `INSERT INTO finding_rows (finding_id, body) VALUES ('f-2', '{"caused_by": "f-1"}')`)
	}))
	found, tables, err := old.Tables(t.Context())
	testenv.Check(t, err)

	restored, conn := open()
	testenv.Check(t, restored.Fill(t.Context(), found, func() error {
		for _, table := range tables {
			var dump bytes.Buffer
			_, err := old.Dump(t.Context(), table, &dump)
			testenv.Check(t, err)
			_, err = restored.Load(t.Context(), table.Name, &dump)
			testenv.Check(t, err)
		}
		return nil
	}))
	testenv.Check(t, restored.Migrate(t.Context()))
	var cause string
	if err := conn.QueryRow(t.Context(), "SELECT caused_by FROM findings").Scan(&cause); err != nil || found != format || cause != "f-1" {
		t.Errorf("from format %d, the later column holds %q (%v)", found, cause, err)
	}
}
