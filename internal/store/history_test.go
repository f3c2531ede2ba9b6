package store

import (
	"slices"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func (f fixture) history(filter HistoryFilter) []model.Run {
	return must(must(f.Catalog(f.t.Context())).History(f.t.Context(), filter))
}

func TestHistoryGivesTheNewestBuildsOfEachSeries(t *testing.T) {
	f := newFixture(t)
	deck1, deck3, playtest := nightly("deck1", "n1", 1), nightly("deck3", "n3", 5), nightly("playtest", "n4", 4)
	deck1.Run.Device, deck3.Run.Device, playtest.Run.Kind = "deck", "deck", telemetry.KindPlaytest
	f.put(nightly("pc1", "n1", 1), nightly("pc2", "n2", 2), nightly("pc3", "n3", 3), nightly("pc3b", "n3", 3), nightly("pc1again", "n1", 8),
		nightly("unnamed", "", 9), deck1, deck3, playtest)
	history := func(filter HistoryFilter) []model.Run {
		filter.Runs.Kind = []string{telemetry.KindNightly}
		return f.history(filter)
	}
	want := func(filter HistoryFilter, ids ...string) {
		t.Helper()
		same(t, "runs", slices.Sorted(slices.Values(idsOf(history(filter)))), ids)
	}
	want(HistoryFilter{Builds: 2}, "deck1", "deck3", "pc2", "pc3", "pc3b")
	want(HistoryFilter{Builds: 1, Until: day(1)}, "deck1", "pc1", "pc1again")
	want(HistoryFilter{Builds: 9, Runs: model.RunFilter{Game: []string{"other"}}})
	same(t, "n3 on the deck alone", history(HistoryFilter{Builds: 1, Runs: model.RunFilter{Device: []string{"deck"}}})[0].BuildTime, day(3))
}

func TestACatalogFollowsWhatOtherDaemonsWrite(t *testing.T) {
	dsn, ctx := testenv.ClickHouse(t), t.Context()
	writer, reader := fixtureAt(t, dsn), fixtureAt(t, dsn)
	onMain := func(ids ...string) {
		t.Helper()
		same(t, "runs", slices.Sorted(slices.Values(idsOf(reader.history(HistoryFilter{Builds: 1, Runs: model.RunFilter{Branch: []string{"main"}}})))), ids)
	}
	a, b, playtest := nightly("a", "n1", 2), nightly("b", "n2", 3), nightly("p", "n2", 1)
	onMain()
	writer.put(a, b)
	onMain("b")
	playtest.Run.Kind = telemetry.KindPlaytest
	writer.put(playtest)
	onMain("a")
	a.Run.Branch, a.Version = "other", 2
	writer.put(a)
	onMain("b")
	check(t, writer.DeleteRun(ctx, "b"))
	onMain()

	retirement := []model.Retirement{{Game: "keep", Series: "s", Through: day(1)}}
	for _, undo := range []bool{false, true, false} {
		check(t, writer.PutRetirements(ctx, retirement, undo))
		same(t, "retired", len(must(reader.Catalog(ctx)).Retired) == 0, undo)
	}
	check(t, writer.AppendTriage(ctx, []model.TriageEntry{{Problem: "p", Time: day(1), Status: "expected"}}))
	same(t, "expected", must(reader.Catalog(ctx)).Expected.IDs, map[string]bool{"p": true})
}

func TestABranchsHashFollowsItsFinalRuns(t *testing.T) {
	f := newFixture(t)
	record := nightly("r", "n1", 1)
	hashAs := func(state string) uint64 {
		record.Run.State, record.Run.Updated, record.Version = state, record.Run.Updated.Add(time.Second), record.Version+1
		f.put(record)
		return must(f.Catalog(t.Context())).Branches[0].NightlyHash
	}
	live, later, ended, edited := hashAs(model.RunLive), hashAs(model.RunLive), hashAs(model.RunEnded), hashAs(model.RunEnded)
	if live != later || ended == live || edited == ended {
		t.Errorf("the hash was %d and %d while live, %d once ended, and %d after an edit", live, later, ended, edited)
	}
}

func TestVerdictsShiftsAndRetirementsAreReplacedByKey(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	verdict := func(build string, n, runs int) BuildRecord {
		return BuildRecord{Evidence: "e", Build: model.Build{BuildRef: model.BuildRef{Build: build, Time: day(n)}, Game: "keep", Runs: runs, Verdict: "pass"}}
	}
	check(t, f.PutBuilds(ctx, []BuildRecord{verdict("n9", 1, 1), verdict("n10", 1, 1), verdict("n11", 2, 1)}))
	check(t, f.PutBuilds(ctx, []BuildRecord{verdict("n9", 1, 3), verdict("n11", 2, 0)}))
	same(t, "verdicts", must(f.Builds(ctx, model.BuildFilter{})), []BuildRecord{verdict("n10", 1, 1), verdict("n9", 1, 3)})
	same(t, "later verdicts", must(f.Builds(ctx, model.BuildFilter{From: day(2)})), nil)

	shift := model.ShiftRecord{Series: model.SeriesKey{Game: "keep"}.Series(), Shift: model.Shift{Finding: "f", FirstBad: &model.BuildRef{Build: "n9"}}}
	for _, shift.State = range []string{"open", "closed"} {
		check(t, f.PutShifts(ctx, []model.ShiftRecord{shift}))
		same(t, "shifts", must(f.Shifts(ctx, "keep")), []model.ShiftRecord{shift})
	}

	retired := []model.Retirement{{Game: "keep", Series: "s", Through: day(1)}, {Game: "keep", Series: "s", Zone: "crypt", Through: day(1)}}
	check(t, f.PutRetirements(ctx, retired, false))
	check(t, f.PutRetirements(ctx, retired[:1], true))
	same(t, "retirements", must(f.Retirements(ctx)), retired[1:])
}
