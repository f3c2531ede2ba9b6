package failuretest

import (
	"path/filepath"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/backup"
)

func TestARestoreSparesTheShardThatKeptItsData(t *testing.T) {
	shards := startShards(t, 2)
	opts := backup.Options{DSN: shards[0].DSN(), Cluster: "shards", File: filepath.Join(t.TempDir(), "backup.zip")}
	db := must(store.Open(t.Context(), store.Options{DSN: opts.DSN, Cluster: opts.Cluster}))
	defer func() { _ = db.Close() }()
	testenv.Check(t, db.Migrate(t.Context()))
	first, second := testenv.Connect(t, shards[0].DSN()), testenv.Connect(t, shards[1].DSN())
	testenv.Check(t, first.Exec(t.Context(), "INSERT INTO run_records (run_id) SELECT toString(number) FROM numbers(20) SETTINGS distributed_foreground_insert = 1"))
	must(backup.Create(t.Context(), opts))

	testenv.Check(t, first.Exec(t.Context(), "DROP DATABASE telemd SYNC"))
	_, err := backup.Restore(t.Context(), opts)
	testenv.WantError(t, err, "holds telemd's tables already")
	var kept uint64
	if err := second.QueryRow(t.Context(), "SELECT count() FROM run_records_local").Scan(&kept); err != nil || kept == 0 || kept == 20 {
		t.Errorf("the second shard has %d of the 20 runs (%v)", kept, err)
	}

	testenv.Check(t, second.Exec(t.Context(), "DROP DATABASE telemd SYNC"))
	if result, err := backup.Restore(t.Context(), opts); err != nil || result.Runs != 20 {
		t.Errorf("restored %+v (%v)", result, err)
	}
}
