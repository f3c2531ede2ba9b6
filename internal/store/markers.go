package store

import (
	"context"
	"fmt"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// MarkedRuns lists, newest first, the runs that have a marker with a note or, with all, any marker.
func (s *Store) MarkedRuns(ctx context.Context, f model.RunFilter, all bool) ([]string, error) {
	marked := "has(event_kind, 'marker')"
	if !all {
		marked += " AND arrayExists((kind, attrs) -> kind = 'marker' AND mapContains(attrs, 'note'), event_kind, event_attrs)"
	}
	runs := "FROM run_records FINAL WHERE NOT expired AND " + runsWhere(f).String()
	return collect(ctx, s, scanOne[string], fmt.Sprintf(`SELECT run_id %s
		AND run_id IN (SELECT run_id FROM batch_rows WHERE run_id IN (SELECT run_id %[1]s) AND %s)
		ORDER BY started DESC, run_id %s`, runs, marked, page(f.Limit, 0)))
}

// Markers lists a run's markers that have a note, oldest first, and then, with all, the others.
func (s *Store) Markers(ctx context.Context, run string, all bool, limit int) ([]telemetry.Event, error) {
	from := eventsOf(run, model.EventFilter{Kind: []string{telemetry.EventMarker}})
	if !all {
		from += " AND mapContains(attrs, 'note')"
	}
	return collect(ctx, s, scanFields(func(e *telemetry.Event) []any { return []any{&e.Frame, &e.Name, &e.Attrs} }),
		"SELECT frame, name, attrs"+from+" ORDER BY mapContains(attrs, 'note') DESC, frame, position "+page(limit, 0))
}
