package failuretest

import (
	"fmt"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

func TestDecisionsFindTheirBranchesAcrossShards(t *testing.T) {
	shards, ctx, now := startShards(t, 2), t.Context(), time.Now()
	db := must(store.Open(ctx, store.Options{DSN: shards[0].DSN(), Cluster: "shards"}))
	defer func() { _ = db.Close() }()
	testenv.Check(t, db.Migrate(ctx))
	var (
		records     []store.RunRecord
		findings    []model.Finding
		shifts      []model.ShiftRecord
		entries     []model.TriageEntry
		retirements []model.Retirement
	)
	// Each of the kinds of decision falls to a quarter of the branches, and none to the rest.
	for i := range 24 {
		id := fmt.Sprint("b", i)
		run := telemetry.Run{ID: id, Game: fmt.Sprint("game", i%3), Branch: id, Build: "n1", Kind: telemetry.KindNightly, Role: telemetry.RoleClient}
		series := model.SeriesKeyOf(run).Series()
		records = append(records, store.RunRecord{Run: model.Run{Run: run, State: model.RunEnded, Updated: now}})
		findings = append(findings, model.Finding{Finding: analysis.Finding{ID: "f-" + id, Problem: "p-" + id, Run: id}})
		shifts = append(shifts, model.ShiftRecord{Series: series, Shift: model.Shift{Finding: "s-" + id}})
		switch i % 4 {
		case 0:
			entries = append(entries, model.TriageEntry{Problem: "p-" + id, Status: api.TriageExpected, Time: now})
		case 1:
			entries = append(entries, model.TriageEntry{Problem: "p", Shifts: []string{"s-" + id}, Status: api.TriageExpected, Time: now})
		case 2:
			retirements = append(retirements, model.Retirement{Game: run.Game, Series: series.ID, Through: now})
		}
	}
	before := must(db.Catalog(ctx)).Decided()
	testenv.Check(t, db.PutRuns(ctx, records))
	testenv.Check(t, db.PutFindings(ctx, findings))
	testenv.Check(t, db.PutShifts(ctx, shifts))
	testenv.Check(t, db.AppendTriage(ctx, entries))
	testenv.Check(t, db.PutRetirements(ctx, retirements, false))

	catalog, decisions := must(db.Catalog(ctx)), must(db.BranchDecisions(ctx))
	if len(catalog.Branches) != len(records) || catalog.Decided() == before {
		t.Errorf("the catalog has %d branches, and its decisions' stamp went from %v to %v", len(catalog.Branches), before, catalog.Decided())
	}
	for i, shift := range shifts {
		if key := shift.Series.BranchKey(); (decisions[key] != "") != (i%4 < 3) {
			t.Errorf("the decisions of %v are %q", key, decisions[key])
		}
	}
}
