package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// PutExperiment stores an experiment, replacing any with its id that was updated earlier.
func (s *Store) PutExperiment(ctx context.Context, e model.Experiment) error {
	summary, summaryErr := json.Marshal(e.ExperimentSummary)
	body, bodyErr := json.Marshal(e)
	if err := errors.Join(summaryErr, bodyErr); err != nil {
		return fmt.Errorf("experiment %s: %w", e.ID, err)
	}
	return s.insert(ctx, "experiment_rows", "experiment_id, kind, game, state, finding_id, updated, summary, body",
		[][]any{{e.ID, e.Kind, e.Game, e.State, e.Finding, e.Updated, summary, body}})
}

// Experiments lists experiments, the last updated first.
func (s *Store) Experiments(ctx context.Context, f model.ExperimentFilter) ([]model.ExperimentSummary, error) {
	var w where
	w.in("game", f.Game)
	w.in("kind", f.Kind)
	w.in("state", f.State)
	w.in("finding_id", f.Finding)
	return collect(ctx, s, scanJSON[model.ExperimentSummary],
		"SELECT summary FROM experiment_rows FINAL WHERE "+w.String()+" ORDER BY updated DESC, experiment_id "+page(f.Limit, f.Offset))
}

// Experiment returns one experiment, whole.
func (s *Store) Experiment(ctx context.Context, id string) (model.Experiment, error) {
	found, err := collect(ctx, s, scanJSON[model.Experiment], "SELECT body FROM experiment_rows FINAL WHERE experiment_id = "+quote(id))
	switch {
	case err != nil:
		return model.Experiment{}, err
	case len(found) == 0:
		return model.Experiment{}, model.NotFound("there is no experiment %.80q; the Experiments page lists them", id)
	}
	return found[0], nil
}

// DeleteExperiment removes an experiment's record, and leaves its runs.
func (s *Store) DeleteExperiment(ctx context.Context, id string) error {
	return s.alter(ctx, "experiment_rows", "DELETE FROM {table} WHERE experiment_id = "+quote(id))
}

// scanJSON reads a row of one column, which holds JSON.
func scanJSON[T any](rows driver.Rows) (value T, err error) {
	body, err := scanOne[string](rows)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal([]byte(body), &value)
	return value, err
}
