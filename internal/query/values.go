package query

import (
	"context"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// Values lists the distinct values of a field, for filters and variables.
func (s *Service) Values(ctx context.Context, req api.ValuesRequest) ([]string, error) {
	const usual, most = 5_000, 100_000
	req.Limit = limitOr(req.Limit, usual, most)
	return s.Store.Distinct(ctx, req.Field, req.RunFilter)
}

// Schema describes the views that SQL can read.
func (s *Service) Schema(ctx context.Context) ([]model.SQLView, error) { return s.Store.Schema(ctx) }
