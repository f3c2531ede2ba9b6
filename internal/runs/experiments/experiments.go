// Package experiments keeps the records that ab, bisect and tune send as they
// go. A record is only ever shown: a daemon runs none of the commands in it.
package experiments

import (
	"context"
	"time"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

// Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	Now   func() time.Time
}

// Put stores a record under an id, in place of the one that is there.
func (s *Service) Put(ctx context.Context, id string, e model.Experiment) (model.ExperimentSummary, error) {
	if e.ID != "" && e.ID != id {
		return model.ExperimentSummary{}, model.Invalid("the address names the experiment %.80q and the body %.80q; make them the same", id, e.ID)
	}
	e.ID, e.Updated = id, s.Now().UTC()
	if err := e.Validate(); err != nil {
		return model.ExperimentSummary{}, err
	}
	if e.Started.IsZero() {
		e.Started = e.Updated
	}
	e.Played = max(e.Played, len(e.Runs))
	return e.ExperimentSummary, s.Store.PutExperiment(ctx, e)
}

// Delete removes a record and returns what it was. Its runs stay.
func (s *Service) Delete(ctx context.Context, id string) (model.ExperimentSummary, error) {
	e, err := s.Store.Experiment(ctx, id)
	if err != nil {
		return model.ExperimentSummary{}, err
	}
	return e.ExperimentSummary, s.Store.DeleteExperiment(ctx, id)
}
