package pages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
	"github.com/telemd/telemd/web/internal/view"
)

// mostTrends is how many series one page draws.
const mostTrends = 24

// trendChart is what trends.js draws: a trend, and where each point leads.
type trendChart struct {
	Trend   api.Trend     `json:"trend"`
	Links   []string      `json:"links"`
	Changes []trendChange `json:"-"`
}

// trendChange is a line under a trend: a change in it, or a regression that it does not show.
type trendChange struct {
	api.TrendChange
	Link string
	// Only a regression has these.
	Metric, Zone, FixedIn string
}

// newTrendChart leads from a build, or a step at it, to its verdict on this
// series, and from a drift to a comparison of its two ends.
func newTrendChart(trend api.Trend) *trendChart {
	series := trend.Series
	verdictAt := func(build string) string {
		return view.Link("/build", "game", series.Game, "build", build, "branch", series.Branch, "series", series.ID, "zone", trend.Zone)
	}
	chart := &trendChart{Trend: trend}
	for _, point := range trend.Points {
		chart.Links = append(chart.Links, verdictAt(point.Build))
	}
	for _, change := range trend.Changes {
		link := verdictAt(change.Build)
		if change.Kind == api.ShiftDrift {
			link = view.Link("/compare", "game", series.Game, "a", change.Build, "b", change.Until, "series", series.ID, "zone", trend.Zone)
		}
		chart.Changes = append(chart.Changes, trendChange{TrendChange: change, Link: link})
	}
	for _, r := range trend.Regressions {
		change := api.TrendChange{BuildRef: r.BuildRef, Before: r.Before, After: r.After, Worse: true}
		chart.Changes = append(chart.Changes, trendChange{change, "/findings/" + r.Finding, r.Metric, r.Zone, r.FixedIn})
	}
	slices.SortStableFunc(chart.Changes, func(a, b trendChange) int { return model.CompareBuilds(a.BuildRef, b.BuildRef) })
	return chart
}

type buildsData struct {
	Game       string
	Filters    []view.Filter
	Trends     []*trendChart
	MoreTrends int
	// Idle means that idle branches are shown, IdleBranches counts those that are not, and ToggleIdle leads from one to the other.
	Idle         bool
	IdleBranches int
	ToggleIdle   string
	Builds       []model.Build
	Pager        view.Pager
	Matrix       *matrix
}

// Shape changes with any build's runs or verdict, and so whenever the trends do.
func (d *buildsData) Shape() string { return digest.Of(fmt.Sprint(d.Builds)) }

type buildsRequest struct {
	api.TrendRequest
	Offset int `json:"offset"`
}

func (s Site) builds(ctx context.Context, r Request, asked buildsRequest) (view.Page, error) {
	request := asked.TrendRequest
	data := &buildsData{}
	page := view.Page{Template: "builds", Title: "Builds", Section: "/builds", Script: "trends", HasCharts: true, Data: data}
	games, err := s.Query.Values(ctx, api.ValuesRequest{Field: "game", RunFilter: model.RunFilter{Kind: lists.Optional(telemetry.KindNightly)}})
	if err != nil || len(games) == 0 {
		return page, err
	}
	data.Game = cmp.Or(lists.First(request.Game), games[0])
	request.Game = lists.Optional(data.Game)

	builds, err := s.History.Builds(ctx, model.BuildFilter{
		Game: request.Game, Branch: request.Branch, Limit: pageSize + 1, Offset: asked.Offset, Idle: request.Idle, Traits: request.Traits,
	})
	if err != nil {
		return page, err
	}
	data.Builds, data.Pager = paginate(r, builds, asked.Offset)
	if asked.Offset > 0 && len(builds) > 0 {
		// The trends go back with the table.
		request.To = builds[0].Time
	}

	var trends []api.Trend
	var series []api.SeriesStatus
	all := newReads(ctx)
	all.group.Go(func() (err error) {
		trends, data.MoreTrends, err = s.History.NewestTrends(all.ctx, request, mostTrends)
		return err
	})
	all.group.Go(func() (err error) {
		series, data.IdleBranches, err = s.History.Choices(all.ctx, request)
		return err
	})
	if len(builds) > 0 {
		all.group.Go(func() (err error) {
			data.Matrix, err = s.matrix(all.ctx, r, model.RunFilter{
				Game: request.Game, Build: []string{builds[0].Build}, Branch: []string{builds[0].Branch},
				Kind: []string{telemetry.KindNightly}, Device: request.Device, Scenario: request.Scenario, Traits: request.Traits,
			})
			return err
		})
	}
	if err := all.wait(); err != nil {
		return page, err
	}
	data.Trends = lists.Map(trends, newTrendChart)
	data.Idle, data.ToggleIdle = request.Idle, r.with("idle", fmt.Sprint(!request.Idle), "offset", "0")
	data.Filters = append([]view.Filter{{Label: "Game", Name: "game", Values: games, Chosen: data.Game}}, r.addTraits(trendFilters(r, series))...)
	page.JSONURL = apiURL("/trends", request)
	return page, nil
}

func trendFilters(r Request, series []api.SeriesStatus) []view.Filter {
	filter := func(name, unset string, values func(api.SeriesStatus) []string) view.Filter {
		f := view.Filter{Label: strings.ToUpper(name[:1]) + name[1:], Name: name, Any: unset, Chosen: r.Query.Get(name)}
		for _, one := range series {
			f.Values = append(f.Values, values(one)...)
		}
		slices.Sort(f.Values)
		f.Values = slices.DeleteFunc(slices.Compact(f.Values), func(value string) bool { return value == "" || value == unset })
		return f
	}
	return []view.Filter{
		filter("branch", "any", func(s api.SeriesStatus) []string { return lists.Optional(s.Branch) }),
		filter("device", "any", func(s api.SeriesStatus) []string { return lists.Optional(s.Device) }),
		filter("scenario", "any", func(s api.SeriesStatus) []string { return lists.Optional(s.Scenario) }),
		filter("config", "any", func(s api.SeriesStatus) []string { return lists.Optional(s.Config) }),
		filter("zone", "whole run", func(s api.SeriesStatus) []string { return s.Zones }),
		filter("metric", telemetry.FrameStat, func(s api.SeriesStatus) []string { return s.Metrics }),
	}
}
