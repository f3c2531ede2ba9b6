package store

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// fill gives a run a row in every table that holds runs' data.
func (f fixture) fill(record RunRecord) {
	f.t.Helper()
	id, ctx := record.Run.ID, f.t.Context()
	f.put(record)
	f.write(scoped(batch(id, 0, 2), 1), batch(id, 1, 2))
	check(f.t, f.PutOverlaps(ctx, []Overlap{{Run: id, FirstFrame: 1, Repeated: 1}}))
	check(f.t, f.PutReadings(ctx, []Reading{{Run: id, Stat: "hw/power_w", Value: 12}}))
	check(f.t, f.PutSummaries(ctx, map[string]analysis.Summary{id: summaryOf(batch(id, 0, 3))}))
	check(f.t, f.PutAttachment(ctx, model.Attachment{Run: id, ID: "a", Added: day(1)}, []byte("\x00\xff")))
}

// tablesWith asks the database itself, so that a new table cannot be forgotten.
func (f fixture) tablesWith(run string) []string {
	tables := f.column(`SELECT table FROM system.columns WHERE database = currentDatabase() AND name = 'run_id'
		AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View') AND table != 'finding_rows' ORDER BY table`)
	return slices.DeleteFunc(tables, func(table string) bool {
		return len(f.column("SELECT run_id FROM "+table+" WHERE run_id = "+quote(run))) == 0
	})
}

func TestDeletingARunLeavesNothingOfItAndAllOfTheOthers(t *testing.T) {
	f := newFixture(t)
	f.fill(nightly("gone", "n1", 1))
	f.fill(nightly("kept", "n1", 1))
	check(t, f.DeleteRun(t.Context(), "gone"))
	same(t, "tables with the deleted run", f.tablesWith("gone"), nil)
	same(t, "tables with the other", f.tablesWith("kept"), slices.Sorted(slices.Values(runTables)))

	f.fill(nightly("gone", "n2", 2))
	same(t, "the build when sent again", must(f.RunRecord(t.Context(), "gone")).Run.Build, "n2")
}

func TestExpiryDropsOnlyFrames(t *testing.T) {
	f := newFixture(t)
	old, pinned, live, revived := nightly("old", "n1", 1), nightly("pinned", "n1", 1), nightly("live", "n1", 1), nightly("revived", "n1", 1)
	pinned.Run.Pinned, live.Run.State, revived.LastArrived = true, model.RunLive, day(9)
	f.fill(old)
	f.fill(pinned)
	f.put(live, revived)
	same(t, "due", must(f.RunsToExpire(t.Context(), day(5))), []string{"old"})

	old.Run.Expired, old.Version = true, 2
	f.put(old)
	check(t, f.DropExpiredFrames(t.Context()))
	same(t, "still due", must(f.RunsToExpire(t.Context(), day(5))), nil)
	same(t, "tables with the expired run", f.tablesWith("old"), []string{"attachment_rows", "run_records", "summary_rows"})
	same(t, "tables with the pinned run", len(f.tablesWith("pinned")), len(runTables))
}
