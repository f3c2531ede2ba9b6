package query

import (
	"context"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// Values lists the distinct values of a field, for filters and variables.
func (s *Service) Values(ctx context.Context, req api.ValuesRequest) ([]string, error) {
	const usual, most = 5_000, 100_000
	req.Limit = limitOr(req.Limit, usual, most)
	if req.Field == "branch" && !req.Idle && len(req.ID)+len(req.Build)+len(req.Branch)+len(req.Match) == 0 {
		return s.listedBranches(ctx, req.RunFilter)
	}
	return s.Store.Distinct(ctx, req.Field, req.RunFilter)
}

// listedBranches leaves out the names that are idle in every game of the filter.
func (s *Service) listedBranches(ctx context.Context, filter model.RunFilter) ([]string, error) {
	catalog, err := s.Store.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	if idle := s.Idling.Idle(catalog.Branches, s.Now()); len(idle) > 0 {
		// No branch at all is never listed, and keeps the filter from being empty.
		filter.Branch = []string{""}
		for _, b := range catalog.Branches {
			if !idle[b.BranchKey] && lists.Allows(filter.Game, b.Game) {
				filter.Branch = append(filter.Branch, b.Branch)
			}
		}
	}
	return s.Store.Distinct(ctx, "branch", filter)
}

// Schema describes the views that SQL can read.
func (s *Service) Schema(ctx context.Context) ([]model.SQLView, error) { return s.Store.Schema(ctx) }
