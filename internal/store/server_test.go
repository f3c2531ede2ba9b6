package store

import (
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// Replicated tables drop a block that they have seen before. This setting makes plain ones do the same.
func TestARunThatIsDeletedAndSentAgainIsStoredWhereBlocksAreDeduplicated(t *testing.T) {
	f := newFixture(t)
	for _, table := range runTables {
		check(t, f.conn.Exec(t.Context(), "ALTER TABLE "+table+" MODIFY SETTING non_replicated_deduplication_window = 100"))
	}
	f.fill(nightly("again", "n1", 1))
	want := f.tablesWith("again")
	check(t, f.DeleteRun(t.Context(), "again"))
	f.fill(nightly("again", "n1", 1))
	same(t, "tables with the run", f.tablesWith("again"), want)
}

func TestTheServersVersionIsChecked(t *testing.T) {
	dsn := testenv.ClickHouse(t)
	_, err := Open(t.Context(), Options{DSN: testenv.AsVersion(t, dsn, 24, 10)})
	testenv.WantError(t, err, "version 24.10")
	testenv.WantError(t, err, "needs 24.11")

	s := must(Open(t.Context(), Options{DSN: testenv.AsVersion(t, dsn, 24, 11)}))
	defer s.Close()
	if _, sent := s.login.Settings["deduplicate_insert"]; sent {
		t.Error("a server is sent a setting that it would refuse")
	}
}
