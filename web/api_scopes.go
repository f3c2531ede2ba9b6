package web

import (
	"context"
	"strconv"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func (s *server) scopeRoutes() []route {
	return []route{
		get("/runs/:id/frames/:frame/scopes", "One frame's call tree, with self times against a normal frame", func(ctx context.Context, _ none) (api.FrameScopes, error) {
			number, err := frameParam(ctx)
			if err != nil {
				return api.FrameScopes{}, err
			}
			return s.Query.FrameScopes(ctx, param(ctx, "id"), number)
		}),
		get("/runs/:id/scoped-frames", "A run's frames that have scopes", byID(s.Query.ScopedFrames)),
		get("/runs/:id/scopes", "A run's scopes, a page of whole frames at a time", func(ctx context.Context, request api.ScopesRequest) (api.RunScopes, error) {
			return s.Query.Scopes(ctx, param(ctx, "id"), request)
		}),
		get("/culprits", "The scopes that caused hitches, counted over runs and builds", s.Query.Culprits),
	}
}

func frameParam(ctx context.Context) (uint64, error) {
	number, err := strconv.ParseUint(param(ctx, "frame"), 10, 64)
	if err != nil {
		return 0, model.Invalid("the frame is %.40q; give its number", param(ctx, "frame"))
	}
	return number, nil
}
