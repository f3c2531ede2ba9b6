package store

import (
	"context"
	"time"

	"github.com/telemd/telemd/internal/model"
)

const (
	triageColumns  = "problem_id, time, shifts, status, owner, note, fixed_in, last_build, author"
	silenceColumns = "silence_id, problem_id, game, rule, device, zone, created, until, note, author, all_zones"
)

func triageFields(e *model.TriageEntry) []any {
	return []any{&e.Problem, &e.Time, &e.Shifts, &e.Status, &e.Owner, &e.Note, &e.FixedIn, &e.LastBuild, &e.By}
}

func silenceFields(x *model.Silence) []any {
	return []any{&x.ID, &x.Problem, &x.Game, &x.Rule, &x.Device, &x.Zone, &x.Created, &x.Until, &x.Note, &x.By, &x.AllZones}
}

// AppendTriage adds entries to the log.
func (s *Store) AppendTriage(ctx context.Context, entries []model.TriageEntry) error {
	return s.insert(ctx, "triage_rows", triageColumns, rowsOf(triageFields, entries...))
}

// TriageLog returns every entry, oldest first.
func (s *Store) TriageLog(ctx context.Context) ([]model.TriageEntry, error) {
	return collect(ctx, s, scanFields(triageFields), "SELECT "+triageColumns+" FROM triage_rows ORDER BY time")
}

// Expected returns the problems and shifts whose latest status is expected.
func (s *Store) Expected(ctx context.Context) (model.Expectations, error) {
	var ids []string
	expected := model.Expectations{IDs: map[string]bool{}}
	err := s.conn.QueryRow(ctx, `SELECT groupArrayIf(id, latest = 'expected'), max(changed) FROM (
		SELECT id, argMax(status, time) AS latest, max(time) AS changed
		FROM triage_rows ARRAY JOIN if(empty(shifts), [problem_id], shifts) AS id
		WHERE status != '' GROUP BY id)`).Scan(&ids, &expected.Changed)
	for _, id := range ids {
		expected.IDs[id] = true
	}
	return expected, err
}

// PutSilence stores a silence, replacing the one with its id.
func (s *Store) PutSilence(ctx context.Context, x model.Silence) error {
	return s.insert(ctx, "silence_rows", silenceColumns, rowsOf(silenceFields, x))
}

// Silences lists the silences that last beyond a time, or all if it is zero, newest first.
func (s *Store) Silences(ctx context.Context, beyond time.Time) ([]model.Silence, error) {
	var w where
	w.compare("until", ">", beyond)
	return collect(ctx, s, scanFields(silenceFields), "SELECT "+silenceColumns+" FROM silence_rows FINAL WHERE "+w.String()+" ORDER BY created DESC, silence_id")
}
