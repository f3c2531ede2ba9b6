package pages

import (
	"context"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
	"github.com/telemd/telemd/web/internal/view"
)

// verdictData is a gate's or a comparison's answer, laid out for reading.
type verdictData struct {
	api.Verdict
	// Narrowed means that one series is shown, of several.
	Narrowed bool
	Shifts   []shiftData
	Parts    []seriesData
}

// Waiting counts the gaps that runs now arriving will fill.
func (v verdictData) Waiting() (gaps int) {
	for _, gap := range v.Gaps {
		if gap.Kind == api.GapWaiting {
			gaps++
		}
	}
	return gaps
}

type shiftData struct {
	model.Shift
	Standing, Tone, MapLink string
	Chart                   *trendChart
	// TwoSides means that the builds between its ends were not looked at.
	TwoSides bool
}

// IsLimit says that the figure's Before is a limit, and no earlier value.
func (s shiftData) IsLimit() bool { return s.Kind == api.ShiftBudget || s.Kind == api.ShiftDeck }

// Improved says that no build of the shift is bad.
func (s shiftData) Improved() bool { return s.Tone == "tone-good" }

type seriesData struct {
	api.SeriesVerdict
	Open   bool
	Rows   []zoneRow
	Chosen *api.ZoneComparison
}

type zoneRow struct {
	Zone, Link, Cause string
	Chosen            bool
	Figure            model.Figure
}

// arrangeVerdict keeps one series alone, if it is named and there.
func arrangeVerdict(r Request, verdict api.Verdict, series string) verdictData {
	const openUpTo = 2
	data := verdictData{Verdict: verdict}
	data.Narrowed = len(verdict.Series) > 1 && slices.ContainsFunc(verdict.Series, func(s api.SeriesVerdict) bool { return s.Series.ID == series })
	if data.Narrowed {
		data.Gaps = slices.DeleteFunc(slices.Clone(data.Gaps), func(gap api.Gap) bool { return gap.Series != "" && gap.Series != series })
		data.NewCulprits = slices.DeleteFunc(slices.Clone(data.NewCulprits), func(c api.NewCulprit) bool { return c.Series != series })
	}
	shown := map[string]model.Series{}
	for _, part := range verdict.Series {
		if !data.Narrowed || part.Series.ID == series {
			shown[part.Series.ID] = part.Series
			data.Parts = append(data.Parts, arrangeSeries(r, part))
		}
	}
	for i, part := range data.Parts {
		data.Parts[i].Open = len(data.Parts) <= openUpTo || i == 0 || part.Verdict == api.VerdictRegressed || part.Series.ID == r.Query.Get("open")
	}
	add := func(shifts []model.Shift, standing, tone string) {
		for _, shift := range shifts {
			if of, isShown := shown[shift.Series]; isShown || !data.Narrowed {
				arranged := arrangeShift(shift, of, standing, tone)
				arranged.TwoSides = verdict.HasTwoSides()
				data.Shifts = append(data.Shifts, arranged)
			}
		}
	}
	add(verdict.Regressions, "regressed", "tone-bad")
	add(verdict.Unconfirmed, "unconfirmed", "tone-warn")
	add(verdict.Improvements, "improved", "tone-good")
	return data
}

func arrangeShift(shift model.Shift, series model.Series, standing, tone string) shiftData {
	if shift.Unconfirmed && tone != "tone-good" {
		standing, tone = "unconfirmed", "tone-warn"
	}
	data := shiftData{Shift: shift, Standing: standing, Tone: tone}
	if len(shift.History) > 1 {
		trend := api.Trend{Series: series, Zone: shift.MeasuredIn, Metric: shift.Metric, Unit: shift.Unit, Points: shift.History, Changes: []api.TrendChange{}}
		if shift.FirstBad != nil {
			trend.Changes = append(trend.Changes, api.TrendChange{BuildRef: *shift.FirstBad, Worse: tone != "tone-good"})
		}
		data.Chart = newTrendChart(trend)
	}
	if shift.Kind == api.ShiftStep && !shift.IsLoad() && shift.LastGood != nil && shift.FirstBad != nil {
		data.MapLink = view.Link("/map", "game", series.Game, "scenario", shift.Scenario, "device", shift.Device, "config", shift.Config,
			"kind", series.Kind, "role", series.Role, "build", shift.FirstBad.Build, "baseline", shift.LastGood.Build)
	}
	return data
}

func arrangeSeries(r Request, part api.SeriesVerdict) seriesData {
	data := seriesData{SeriesVerdict: part}
	chosen := max(0, slices.IndexFunc(part.Zones, func(z api.ZoneComparison) bool { return z.Zone == r.Query.Get("zone") }))
	for i, zone := range part.Zones {
		link := r.with("zone", zone.Zone, "open", part.Series.ID) + "#series-" + part.Series.ID
		row := zoneRow{Zone: zone.Zone, Link: link, Cause: zone.LargestCause(), Chosen: i == chosen}
		if at := slices.IndexFunc(zone.Figures, func(f model.Figure) bool { return f.Metric == telemetry.FrameStat }); at >= 0 {
			row.Figure = zone.Figures[at]
		}
		if row.Chosen {
			data.Chosen = &part.Zones[i]
		}
		data.Rows = append(data.Rows, row)
	}
	return data
}

func (s Site) compare(ctx context.Context, r Request) (view.Page, error) {
	data := &struct {
		api.CompareRequest
		Filters []view.Filter
		Builds  []string
		Problem string
		Verdict *verdictData
	}{}
	page := view.Page{Template: "compare", Title: "Compare", Section: "/compare", Script: "trends", HasCharts: true, Data: data}
	if err := r.decode(&data.CompareRequest); err != nil {
		return page, err
	}
	// Runs ticked in a list come newest first.
	switch ticked := r.Query["run"]; len(ticked) {
	case 0:
	case 1:
		data.B = ticked[0]
	case 2:
		data.A, data.B = ticked[1], ticked[0]
	default:
		data.Problem = "A comparison has two sides. Tick two runs, or name a selection such as build=cl-4182,device=deck."
	}

	all := newReads(ctx)
	data.Filters = s.fieldFilters(all, r, model.RunFilter{}, "game")
	read(all, &data.Builds, s.Query.Values, api.ValuesRequest{Field: "build", RunFilter: model.RunFilter{Game: lists.Optional(data.Game), Limit: 200}})
	if data.A != "" && data.B != "" {
		page.Title, page.JSONURL = data.A+" against "+data.B, apiURL("/compare", data.CompareRequest)
		all.group.Go(func() error {
			verdict, err := s.History.Compare(all.ctx, data.CompareRequest)
			if err == nil {
				data.Verdict = new(arrangeVerdict(r, verdict, r.Query.Get("series")))
			}
			data.Problem, err = userError(err)
			return err
		})
	}
	return page, all.wait()
}
