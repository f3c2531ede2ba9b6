package web

import (
	"context"
	"encoding/json"
	"io/fs"

	"github.com/telemd/telemd/dashboards"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/provision"
	"github.com/telemd/telemd/internal/model"
)

func (*server) grafanaRoutes() []route {
	return []route{
		get("/grafana/dashboards", "List the Grafana dashboards", func(context.Context, none) ([]api.Dashboard, error) {
			return provision.Dashboards()
		}),
		get("/grafana/dashboards/:file", "A dashboard, to import into Grafana", func(ctx context.Context, _ none) (json.RawMessage, error) {
			content, err := fs.ReadFile(dashboards.JSON(), param(ctx, "file"))
			if err != nil {
				return nil, model.NotFound("there is no dashboard %.100q; %s/grafana/dashboards lists them", param(ctx, "file"), apiPrefix)
			}
			return content, nil
		}),
	}
}
