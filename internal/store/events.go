package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// eventsOf is the FROM and WHERE of a run's events, each counted once. Unlike
// the events view, it keeps their order within a frame and reads no frame times.
func eventsOf(run string, f model.EventFilter) string {
	batches := where{"run_id = " + quote(run)}
	events := where{"frame >= first_frame + repeated", fmt.Sprintf("frame >= %d", f.FromFrame)}
	if f.FromFrame > 0 {
		// Finding the batch by its key spares unpacking the events of those before it.
		batches = append(batches, fmt.Sprintf("first_frame >= (SELECT min(first_frame) FROM batch_rows WHERE run_id = %s AND first_frame + frames > %d)",
			quote(run), f.FromFrame))
	}
	if f.ToFrame > 0 {
		batches = append(batches, fmt.Sprintf("first_frame <= %d", f.ToFrame))
		events = append(events, fmt.Sprintf("frame <= %d", f.ToFrame))
	}
	if f.Entity > 0 {
		batches = append(batches, fmt.Sprintf("has(event_entity, %d)", f.Entity))
		events = append(events, fmt.Sprintf("entity = %d", f.Entity))
	}
	events.in("kind", f.Kind)
	events.in("name", f.Name)
	return fmt.Sprintf(` FROM (
			SELECT first_frame, frame, kind, name, entity, attrs, position
			FROM (SELECT first_frame, event_frame, event_kind, event_name, event_entity, event_attrs FROM batch_rows FINAL WHERE %s)
			ARRAY JOIN event_frame AS frame, event_kind AS kind, event_name AS name, event_entity AS entity,
				event_attrs AS attrs, arrayEnumerate(event_frame) AS position
		) AS e
		LEFT JOIN (SELECT first_frame, repeated FROM overlap_rows FINAL WHERE run_id = %s) AS o USING (first_frame)
		WHERE %s`, batches, quote(run), events)
}

// Events lists a run's events, oldest first.
func (s *Store) Events(ctx context.Context, run string, f model.EventFilter) ([]telemetry.Event, error) {
	return collect(ctx, s, scanFields(func(e *telemetry.Event) []any { return []any{&e.Frame, &e.Kind, &e.Name, &e.Entity, &e.Attrs} }),
		"SELECT frame, kind, name, entity, attrs"+eventsOf(run, f)+" ORDER BY frame, position "+page(f.Limit, f.Offset))
}

// Agents lists the entities of a run that changed tier, those that changed most often first.
func (s *Store) Agents(ctx context.Context, run string, limit int) ([]model.Agent, error) {
	from := eventsOf(run, model.EventFilter{Kind: []string{telemetry.EventTier}})
	return collect(ctx, s, func(rows driver.Rows) (model.Agent, error) {
		var entity, changes uint64
		var system string
		err := rows.Scan(&entity, &system, &changes)
		return model.Agent{Entity: strconv.FormatUint(entity, 10), System: system, Changes: int(changes)}, err
	}, "SELECT entity, name, count() AS changes"+from+" AND entity > 0 GROUP BY entity, name ORDER BY changes DESC, entity, name "+page(limit, 0))
}
