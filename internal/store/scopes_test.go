package store

import (
	"fmt"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// scoped gives some of a batch's frames a scope within another, and one on a worker.
func scoped(b *telemetry.Batch, frames ...uint64) *telemetry.Batch {
	for _, frame := range frames {
		b.Scopes = append(b.Scopes,
			telemetry.Scope{Frame: frame, Thread: "game", Name: "Tick", StartMS: 1, MS: 8},
			telemetry.Scope{Frame: frame, Thread: "game", Name: "Path", Subject: "it's {?}", StartMS: 2, MS: 5},
			telemetry.Scope{Frame: frame, Thread: "audio", Name: "Mix", StartMS: -1, MS: 4},
		)
	}
	return b
}

// wantScoped checks that the list, the view and a replay all give scopes for just these frames, once each.
func (f fixture) wantScoped(record RunRecord, frames ...uint64) {
	f.t.Helper()
	id, want := record.Run.ID, scoped(new(telemetry.Batch), frames...).Scopes
	var read, replayed []telemetry.Scope
	check(f.t, f.EachScopedFrame(f.t.Context(), id, must(f.ScopedFrames(f.t.Context(), id)), func(_ uint64, scopes []telemetry.Scope) {
		read = append(read, scopes...)
	}))
	same(f.t, "read", read, want)
	for _, b := range f.replay(record) {
		replayed = append(replayed, b.Scopes...)
	}
	same(f.t, "replayed", replayed, want)
	var rows []string
	for _, frame := range frames {
		rows = append(rows, fmt.Sprint(frame, "|audio|Mix||0|-1|4|4"), fmt.Sprint(frame, "|game|Tick||0|1|8|3"), fmt.Sprint(frame, "|game|Path|it's {?}|1|2|5|5"))
	}
	same(f.t, "the view", f.column("SELECT concatWithSeparator('|', frame, thread, name, subject, depth, start_ms, ms, self_ms) FROM scopes WHERE run_id = "+
		quote(id)+" ORDER BY frame, start_ms"), rows)
}

func TestScopes(t *testing.T) {
	db := newFixture(t).Store
	run := func(name string, test func(t *testing.T, f fixture)) {
		t.Run(name, func(t *testing.T) { test(t, fixture{db, t}) })
	}
	run("count once however often they arrive", func(_ *testing.T, f fixture) {
		f.write(scoped(batch("again", 0, 3), 0, 2), scoped(batch("again", 0, 3), 0, 2), scoped(batch("other", 0, 3), 1))
		f.write(scoped(batch("again", 0, 3), 0, 2), batch("again", 3, 3))
		f.wantScoped(f.write(scoped(batch("again", 6, 3), 8)), 0, 2, 8)
	})
	run("count once however they are cut", func(t *testing.T, f fixture) {
		f.write(scoped(batch("recut", 0, 4), 1, 3), scoped(batch("recut", 4, 4), 5))
		record := f.write(scoped(batch("recut", 1, 1), 1), scoped(batch("recut", 3, 7), 3, 5, 9))
		check(t, f.PutOverlaps(t.Context(), []Overlap{{"recut", 1, 1}, {"recut", 3, 1}, {"recut", 4, 4}}))
		f.wantScoped(record, 1, 3, 5, 9)
	})
	run("go with the batch that another replaces", func(_ *testing.T, f fixture) {
		f.write(scoped(batch("longer", 0, 2), 0, 1))
		f.wantScoped(f.write(scoped(batch("longer", 0, 4), 1, 3)), 1, 3)
		f.wantScoped(f.write(batch("longer", 0, 5)))
	})
	run("are unseen until their batch's row is written", func(t *testing.T, f fixture) {
		record := f.write(scoped(batch("torn", 0, 2), 1))
		check(t, f.NewBatchWriter().writeScopes(t.Context(), []Arrival{{Batch: scoped(batch("torn", 2, 2), 2), RunArrived: day(1)}}))
		f.wantScoped(record, 1)
	})
	run("are all kept beyond one insert and one window of a replay", func(t *testing.T, f fixture) {
		var batches []*telemetry.Batch
		for frame := range 10 {
			b := batch("many", frame, 1)
			for i := range telemetry.MaxBatchScopes {
				b.Scopes = append(b.Scopes, telemetry.Scope{Frame: b.FirstFrame, Thread: "game", Name: "Tick", Subject: fmt.Sprint(i % 300), StartMS: float32(i), MS: 1})
			}
			batches = append(batches, b)
		}
		for i, b := range f.replay(f.write(batches...)) {
			if !slices.Equal(b.Scopes, batches[i].Scopes) {
				t.Errorf("batch %d comes back with other scopes, %d of them", i, len(b.Scopes))
			}
		}
	})
}

func TestDataFromBeforeScopesOpensAndTakesThem(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	record := f.write(batch("r", 0, 2))
	finding := model.Finding{Finding: analysis.Finding{ID: "f-1", Run: "r", Rule: "hitch", Count: 3, Causes: []analysis.Cause{}}, Time: day(1), EndTime: day(1), Updated: day(1)}
	check(t, f.PutFindings(ctx, []model.Finding{finding}))
	for _, undo := range []string{
		"DROP VIEW scopes", "DROP VIEW culprits", "DROP TABLE scope_rows", "ALTER TABLE finding_rows DROP COLUMN culprits",
		"DELETE FROM schema_migrations WHERE name LIKE '%scopes%'",
	} {
		check(t, f.conn.Exec(ctx, undo))
	}
	check(t, f.Migrate(ctx))
	same(t, "findings", must(f.Findings(ctx, model.FindingFilter{})), []model.Finding{finding})
	same(t, "culprits", f.column("SELECT name FROM culprits"), nil)
	f.wantScoped(record)
	f.wantScoped(f.write(scoped(batch("r", 2, 2), 3)), 3)
	same(t, "batches", len(f.replay(record)), 2)
}
