package store

import (
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/model"
)

func TestMigrationsCanBeRepeated(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	const tables = "SELECT create_table_query FROM system.tables WHERE database = currentDatabase() ORDER BY name"
	f.fill(nightly("r", "n1", 1))
	schema, filled, record := f.column(tables), f.tablesWith("r"), must(f.RunRecord(ctx, "r"))
	same(t, "needs migration", must(f.NeedsMigration(ctx)), false)

	// It is as if each had crashed just before it was recorded.
	check(t, f.conn.Exec(ctx, "TRUNCATE TABLE schema_migrations"))
	same(t, "needs migration", must(f.NeedsMigration(ctx)), true)
	check(t, f.Migrate(ctx))
	same(t, "the schema", f.column(tables), schema)
	same(t, "tables with the run", f.tablesWith("r"), filled)
	same(t, "the record", must(f.RunRecord(ctx, "r")), record)
}

func TestARecordFromBeforeRenamesOpens(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	record := nightly("r", "n1", 1)
	record.Stats = f.write(batch("r", 0, 1)).Stats
	f.put(record)
	check(t, f.conn.Exec(ctx, "ALTER TABLE run_records DROP COLUMN renames"))
	check(t, f.conn.Exec(ctx, "DELETE FROM schema_migrations WHERE name LIKE '%renames%'"))
	check(t, f.Migrate(ctx))
	same(t, "the record", must(f.RunRecord(ctx, "r")), record)
	same(t, "stat names", must(f.Distinct(ctx, "stat", model.RunFilter{})), []string{"frame_ms", "gpu/Fog"})
}

func TestDataFromANewerVersionIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	check(t, f.conn.Exec(t.Context(), "INSERT INTO schema_migrations (version, name) SELECT 999, 'future'"))
	if err := f.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "upgrade telemd") {
		t.Errorf("got %v, want advice to upgrade", err)
	}
}
