package pages

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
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

type trendChange struct {
	api.TrendChange
	Link string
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
		chart.Changes = append(chart.Changes, trendChange{change, link})
	}
	return chart
}

type buildsData struct {
	Game       string
	Filters    []view.Filter
	Trends     []*trendChart
	MoreTrends int
	Builds     []model.Build
	Matrix     *matrix
}

func (s Site) builds(ctx context.Context, r Request, request api.TrendRequest) (view.Page, error) {
	data := &buildsData{}
	page := view.Page{Template: "builds", Title: "Builds", Section: "/builds", Script: "trends", HasCharts: true, Data: data}
	games, err := s.Query.Values(ctx, api.ValuesRequest{Field: "game", RunFilter: model.RunFilter{Kind: lists.Optional(telemetry.KindNightly)}})
	if err != nil || len(games) == 0 {
		return page, err
	}
	data.Game = cmp.Or(lists.First(request.Game), games[0])
	request.Game = lists.Optional(data.Game)

	var trends []api.Trend
	var series []api.SeriesStatus
	all := newReads(ctx)
	read(all, &trends, s.History.Trends, request)
	read(all, &series, s.History.Series, api.SeriesFilter{Game: request.Game})
	all.group.Go(func() (err error) {
		data.Builds, err = s.History.Builds(all.ctx, model.BuildFilter{Game: request.Game, Branch: request.Branch})
		if err != nil || len(data.Builds) == 0 {
			return err
		}
		data.Matrix, err = s.matrix(all.ctx, r, model.RunFilter{
			Game: request.Game, Build: lists.Optional(data.Builds[0].Build), Kind: lists.Optional(telemetry.KindNightly), Device: request.Device, Scenario: request.Scenario,
		})
		return err
	})
	if err := all.wait(); err != nil {
		return page, err
	}
	for _, trend := range trends {
		if len(data.Trends) == mostTrends {
			data.MoreTrends++
		} else if len(trend.Points) > 0 {
			data.Trends = append(data.Trends, newTrendChart(trend))
		}
	}
	data.Filters = append([]view.Filter{{Label: "Game", Name: "game", Values: games, Chosen: data.Game}}, trendFilters(r, series)...)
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

type buildData struct {
	Game, Build string
	Evidence    *evidence
	Verdict     verdictData
	// NoVerdict says why the gate has none.
	NoVerdict string
	Matrix    *matrix
	// Bisects set out from the Evidence's finding, and BisectCommand starts one.
	Bisects       []experimentRow
	BisectCommand string
}

func (s Site) build(ctx context.Context, r Request, request api.GateRequest) (view.Page, error) {
	if request.Game == "" || request.Build == "" {
		return view.Page{}, model.Invalid("this page needs a game and a build; choose one under Builds")
	}
	data := &buildData{Game: request.Game, Build: request.Build}
	all := newReads(ctx)
	all.group.Go(func() (err error) {
		data.Matrix, err = s.matrix(all.ctx, r, model.RunFilter{Game: lists.Optional(request.Game), Build: lists.Optional(request.Build), Branch: lists.Optional(request.Branch)})
		return err
	})
	all.group.Go(func() error {
		verdict, err := s.History.Gate(all.ctx, request)
		data.Verdict = arrangeVerdict(r, verdict, r.Query.Get("series"))
		data.NoVerdict, err = userError(err)
		return err
	})
	return buildPage(request, data), all.wait()
}

func buildPage(request api.GateRequest, data *buildData) view.Page {
	return view.Page{
		Template: "build", Title: request.Game + " " + request.Build, Section: "/builds", Script: "trends", HasCharts: true,
		JSONURL: apiURL("/gate", request), Data: data,
	}
}

// regression shows the verdict on the first bad build, for the series of the finding's run.
func (s Site) regression(ctx context.Context, r Request, about *evidence) (view.Page, error) {
	f := about.Finding
	request := api.GateRequest{Game: f.Game, Build: f.Build}
	runs, err := s.Query.Runs(ctx, model.RunFilter{ID: lists.Optional(f.Run)})
	if err != nil {
		return view.Page{}, err
	}
	if len(runs) > 0 {
		request.Branch = runs[0].Branch
	}
	verdict, err := s.History.Gate(ctx, request)
	series := ""
	for _, part := range verdict.Series {
		if slices.Contains(part.After.Runs, f.Run) {
			series = part.Series.ID
		}
	}
	if !r.Query.Has("zone") {
		r.Query.Set("zone", f.Zone)
	}
	data := &buildData{Game: f.Game, Build: f.Build, Evidence: about, Verdict: arrangeVerdict(r, verdict, series)}
	for i, shift := range data.Verdict.Shifts {
		if shift.Finding == f.ID {
			if shift.Tone == "tone-bad" {
				data.BisectCommand = shift.BisectCommand()
			}
			// This page is that finding's own, so it needs no link to it.
			data.Verdict.Shifts[i].Finding = ""
		}
	}
	if data.NoVerdict, err = userError(err); err != nil {
		return view.Page{}, err
	}
	data.Bisects, err = s.bisects(ctx, f.ID)
	return buildPage(request, data), err
}
