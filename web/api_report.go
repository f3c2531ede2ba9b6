package web

import (
	"context"

	"github.com/telemd/telemd/internal/api"
)

func (s *server) reportRoutes() []route {
	return []route{
		get("/report", "The config by zone table of some runs; by default, those of the newest run's build",
			func(ctx context.Context, filter api.RunFilter) (api.ZoneTable, error) {
				return s.Query.ZoneTable(ctx, filter)
			}),
	}
}
