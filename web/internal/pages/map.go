package pages

import (
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
	"github.com/telemd/telemd/web/internal/view"
)

type mapData struct {
	Run, Baseline string
	Filters       []view.Filter
	Map           api.HeatMap
	Heat          *view.Heat
}

func (s Site) heatMap(ctx context.Context, r Request, request api.HeatMapRequest) (view.Page, error) {
	data := &mapData{}
	page := view.Page{Template: "map", Title: "Map", Section: "/map", Data: data}
	if err := s.settleMap(ctx, &request); err != nil {
		return page, err
	}
	data.Run, data.Baseline = lists.First(request.ID), request.Baseline

	var stats, builds []string
	all := newReads(ctx)
	read(all, &data.Map, s.Query.HeatMap, request)
	among := model.RunFilter{Game: request.Game, Scenario: request.Scenario, Device: request.Device}
	read(all, &stats, s.Query.Values, api.ValuesRequest{Field: "stat", RunFilter: among})
	read(all, &builds, s.Query.Values, api.ValuesRequest{Field: "build", RunFilter: among})
	if data.Run == "" {
		data.Filters = s.fieldFilters(all, r, model.RunFilter{Game: request.Game}, "game", "scenario", "device", "config")
	}
	if err := all.wait(); err != nil {
		return page, err
	}
	if data.Run == "" {
		for i, chosen := range [][]string{request.Game, request.Scenario, request.Device} {
			data.Filters[i].Any, data.Filters[i].Chosen = "", lists.First(chosen)
		}
		data.Filters = append(data.Filters, view.Filter{Label: "Build", Name: "build", Values: builds, Chosen: lists.First(request.Build)})
	}
	stats = slices.DeleteFunc(stats, func(name string) bool { return name == telemetry.FrameStat || strings.HasPrefix(name, "pos/") })
	data.Filters = append(data.Filters,
		view.Filter{Label: "Less build", Name: "baseline", Any: "none", Values: builds, Chosen: request.Baseline},
		view.Filter{Label: "Stat", Name: "stat", Any: telemetry.FrameStat, Values: append([]string{api.HitchesStat}, stats...), Chosen: request.Stat},
		view.Filter{Label: "Figure", Name: "reduce", Any: "mean", Values: []string{"p95", "max"}, Chosen: request.Reduce},
	)
	if len(data.Map.Cells) > 0 {
		data.Heat = new(view.NewHeat(data.Map))
	}
	page.JSONURL = apiURL("/heatmap", request)
	return page, nil
}

// settleMap narrows a request to one game, scenario, device and build, since a
// map of several would mean nothing. They are those of the newest run that
// matches; while none does, the narrowest choice is let go.
func (s Site) settleMap(ctx context.Context, request *api.HeatMapRequest) error {
	if len(request.Role) == 0 && len(request.ID) == 0 {
		request.Role = lists.Optional(telemetry.RoleClient)
	}
	for _, narrowest := range []*[]string{&request.Build, &request.Config, &request.Device, &request.Scenario, nil} {
		run, found, err := s.Query.NewestPlacedRun(ctx, request.RunFilter)
		if err != nil {
			return err
		}
		if found {
			request.Game, request.Scenario, request.Device = lists.Optional(run.Game), []string{run.Scenario}, []string{run.Device}
			if len(request.ID) == 0 {
				request.Build = []string{run.Build}
			}
			return nil
		}
		if narrowest != nil {
			*narrowest = nil
		}
	}
	return nil
}
