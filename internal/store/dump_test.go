package store_test

import (
	"fmt"
	"io"
	"testing"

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
	_, tables, err := s.Tables(t.Context())
	testenv.Check(t, err)
	records := dumpedRows(t, s, tables[:1])["run_records"]
	play("meanwhile", "2026-03-02 12:00:00.124")
	rows := dumpedRows(t, s, tables[1:])
	if records != 1 || rows["batch_rows"] != 1 || rows["summary_rows"] != 1 || rows["finding_rows"] != 2 {
		t.Errorf("%d records were dumped, and %v", records, rows)
	}
}
