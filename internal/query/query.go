// Package query answers every read, so that the command line, the pages and
// Grafana get each figure from one place.
package query

import (
	"context"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/flight"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

// Service reads from the store. It is safe for concurrent use.
type Service struct {
	Store  *store.Store
	Rules  *rules.Config
	Idling model.Idling
	// SQLLimits bound each of a user's queries.
	SQLLimits store.QueryLimits
	// Now is the wall clock.
	Now func() time.Time

	// Started, Queue, IngestTrouble and AlertRoutes feed the status.
	Started       time.Time
	Queue         func(context.Context) (api.QueueStatus, error)
	IngestTrouble func() error
	AlertRoutes   func(context.Context) ([]api.AlertRoute, error)

	liveReads flight.Group[api.Live]
}

// Findings lists findings, newest first.
func (s *Service) Findings(ctx context.Context, filter model.FindingFilter) ([]model.Finding, error) {
	return s.Store.Findings(ctx, filter)
}

// Finding returns one finding, even if it was withdrawn, since alerts link to it.
func (s *Service) Finding(ctx context.Context, id string) (model.Finding, error) {
	found, err := s.Store.Findings(ctx, model.FindingFilter{
		ID: []string{id}, State: []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn},
	})
	if err != nil {
		return model.Finding{}, err
	}
	if len(found) == 0 {
		return model.Finding{}, model.NotFound("there is no finding %.80q; `telemd findings` lists them", id)
	}
	return found[0], nil
}
