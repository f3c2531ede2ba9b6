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
	Run, Build, Role, Baseline string
	Filters                    []view.Filter
	Map                        api.HeatMap
	// Level is what a picture for this map would be kept under.
	Level model.LevelKey
	Heat  *view.Heat
	// Unknown says that no run at all has the id or the build that was asked for.
	Unknown bool
	// Nearest stands for the map that there is, when there is none of what was asked for.
	Nearest *model.Run
}

func (s Site) heatMap(ctx context.Context, r Request, request api.HeatMapRequest) (view.Page, error) {
	data := &mapData{Run: lists.First(request.ID), Build: lists.First(request.Build), Role: lists.First(request.Role), Baseline: request.Baseline}
	page := view.Page{Template: "map", Title: "Map", Section: "/map", Script: "level", Data: data}
	if data.Role == "" && data.Run == "" {
		request.Role = lists.Optional(telemetry.RoleClient)
	}
	newest, found, err := s.Query.NewestPlacedRun(ctx, request.RunFilter)
	if err != nil {
		return page, err
	}
	all := newReads(ctx)
	if found {
		settle(&request.RunFilter, newest)
		data.Level = model.LevelKey{Game: newest.Game, Scenario: newest.Scenario}
		read(all, &data.Map, s.Query.HeatMap, request)
	} else {
		all.group.Go(func() error { return s.explainNoMap(all.ctx, request.RunFilter, data) })
	}

	var stats, builds, zones []string
	among := model.RunFilter{Game: request.Game, Scenario: request.Scenario, Device: request.Device}
	if data.Run == "" {
		data.Filters = s.fieldFilters(all, r, model.RunFilter{Game: request.Game}, "game", "scenario", "device", "config", "kind")
	} else if found {
		among = model.SeriesKeyOf(newest.Run).Narrow(model.RunFilter{Game: []string{newest.Game}})
	}
	read(all, &stats, s.Query.Values, api.ValuesRequest{Field: "stat", RunFilter: among})
	read(all, &builds, s.Query.Values, api.ValuesRequest{Field: "build", RunFilter: among})
	read(all, &zones, s.Query.Values, api.ValuesRequest{Field: "zone", RunFilter: among})
	if err := all.wait(); err != nil {
		return page, err
	}
	if data.Run == "" {
		data.Filters = append(data.Filters, view.Filter{Label: "Build", Name: "build", Any: "newest", Values: builds, Chosen: lists.First(request.Build)})
		for i, chosen := range [][]string{request.Game, request.Scenario, request.Device} {
			if len(chosen) > 0 {
				data.Filters[i].Any, data.Filters[i].Chosen = "newest", chosen[0]
			}
		}
		data.Filters = r.addTraits(r.addUnlisted(data.Filters, "match", "branch", "from", "to"))
	}
	stats = slices.DeleteFunc(stats, func(name string) bool { return name == telemetry.FrameStat || strings.HasPrefix(name, "pos/") })
	data.Filters = append(data.Filters,
		view.Filter{Label: "Zone", Name: "zone", Any: "all", Values: zones, Chosen: request.Zone},
		view.Filter{Label: "Less build", Name: "baseline", Any: "none", Values: builds, Chosen: request.Baseline},
		view.Filter{Label: "Stat", Name: "stat", Any: telemetry.FrameStat, Values: append([]string{api.HitchesStat}, stats...), Chosen: request.Stat},
		view.Filter{Label: "Figure", Name: "reduce", Any: "mean", Values: []string{"p95", "max", "min"}, Chosen: request.Reduce},
	)
	if len(data.Map.Cells) > 0 {
		data.Heat = new(view.NewHeat(data.Map))
	}
	page.JSONURL = apiURL("/heatmap", request)
	return page, nil
}

// settle fills in what a selection leaves open from its newest run, since a map of several games, scenarios or builds would
// mean nothing. A playtest is of all its devices, and runs that are named are shown whatever they are.
func settle(filter *model.RunFilter, newest model.Run) {
	if len(filter.ID) > 0 {
		return
	}
	fields := map[*[]string]string{&filter.Game: newest.Game, &filter.Scenario: newest.Scenario, &filter.Build: newest.Build}
	if newest.Kind != telemetry.KindPlaytest {
		fields[&filter.Device] = newest.Device
	}
	for field, value := range fields {
		if len(*field) == 0 {
			*field = []string{value}
		}
	}
}

// explainNoMap looks for the nearest run that has a map, by letting go of one choice after another.
func (s Site) explainNoMap(ctx context.Context, filter model.RunFilter, data *mapData) error {
	if data.Run != "" || data.Build != "" {
		runs, err := s.Query.Runs(ctx, model.RunFilter{ID: filter.ID, Game: filter.Game, Build: filter.Build, Limit: 1})
		if data.Unknown = len(runs) == 0; err != nil || data.Run != "" {
			return err
		}
	}
	for _, narrowest := range []*[]string{&filter.Build, &filter.Kind, &filter.Config, &filter.Device, &filter.Scenario} {
		if len(*narrowest) == 0 {
			continue
		}
		*narrowest = nil
		run, found, err := s.Query.NewestPlacedRun(ctx, filter)
		if found {
			data.Nearest = &run
		}
		if found || err != nil {
			return err
		}
	}
	return nil
}
