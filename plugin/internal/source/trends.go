package source

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/internal/model"
)

// maxTrendReads bounds metrics times zones, as each pair takes a call.
const maxTrendReads = 100

func (s *Source) trends(ctx context.Context, r request) ([]api.Trend, error) {
	metrics, err := s.matchMetrics(ctx, r)
	if err != nil {
		return nil, err
	}
	f, zones := r.Filter, r.Filter["zone"]
	if zones == nil {
		zones = []string{""}
	}
	if len(metrics)*len(zones) > maxTrendReads {
		return nil, model.Invalid("%d metrics in %d zones are too many for one trend; ask for at most %d", len(metrics), len(zones), maxTrendReads)
	}
	var all []api.Trend
	for _, metric := range metrics {
		for _, zone := range zones {
			trends, err := get[[]api.Trend](ctx, s, "/trends", api.TrendRequest{
				Game: f["game"], Branch: f["branch"], Device: f["device"], Scenario: f["scenario"], Config: f["config"],
				Traits: r.traits(), Metric: metric, Zone: zone, From: r.from, To: r.to, Limit: r.Limit,
			})
			if err != nil {
				return nil, err
			}
			all = append(all, trends...)
		}
	}
	return slices.DeleteFunc(all, func(t api.Trend) bool { return len(t.Points) == 0 }), nil
}

func (s *Source) matchMetrics(ctx context.Context, r request) ([]string, error) {
	if !hasPattern(r.Stats) {
		return r.Stats, nil
	}
	known, err := s.metrics(ctx, r)
	return slices.DeleteFunc(known, func(metric string) bool { return !pattern.AnyGlob(r.Stats, metric) }), err
}

// metrics lists what the selected nightly series measure.
func (s *Source) metrics(ctx context.Context, r request) (metrics []string, err error) {
	all, err := get[[]api.SeriesStatus](ctx, s, "/series", nil)
	for _, series := range all {
		selected := true
		for field, value := range map[string]string{
			"game": series.Game, "branch": series.Branch, "device": series.Device, "scenario": series.Scenario, "config": series.Config,
		} {
			selected = selected && (r.Filter[field] == nil || slices.Contains(r.Filter[field], value))
		}
		if selected {
			metrics = append(metrics, series.Metrics...)
		}
	}
	slices.Sort(metrics)
	return slices.Compact(metrics), err
}

func (s *Source) trend(ctx context.Context, r request) (data.Frames, error) {
	trends, err := s.trends(ctx, r)
	if err != nil {
		return nil, err
	}
	severalMetrics := slices.ContainsFunc(trends, func(t api.Trend) bool { return t.Metric != trends[0].Metric })
	// Grafana colours by position, so with the bands last a series has the same colour in every chart.
	var lines, bands data.Frames
	for _, t := range trends {
		name := join(" ", t.Series.Name, t.Zone)
		if severalMetrics {
			name += " " + t.Metric
		}
		frames := s.trendLines(t, name, r.Band)
		lines, bands = append(lines, frames[0]), append(bands, frames[1:]...)
	}
	return orEmpty(append(lines, bands...), data.FrameTypeTimeSeriesMulti), nil
}

func (s *Source) trendLines(t api.Trend, name string, band bool) (frames data.Frames) {
	times := column("time", t.Points, func(p model.TrendPoint) time.Time { return p.Time })
	line := func(part string, value func(model.TrendPoint) float64) *data.Field {
		field := number(part, grafanaUnit(t.Unit), t.Points, value)
		field.Labels = data.Labels{
			"game": t.Series.Game, "branch": t.Series.Branch, "device": t.Series.Device, "scenario": t.Series.Scenario,
			"config": t.Series.Config, "series": t.Series.ID, "zone": t.Zone, "metric": t.Metric, "part": part,
		}
		field.Config.DisplayNameFromDS = name + " (" + part + ")"
		frames = append(frames, typed(data.FrameTypeTimeSeriesMulti, times, field))
		return field
	}
	value := line("value", func(p model.TrendPoint) float64 { return p.Value })
	value.Config.DisplayNameFromDS = name
	s.linked(value, "Open the builds in telemd", "/builds?"+url.Values{"game": {t.Series.Game}, "metric": {t.Metric}}.Encode())
	if t.BudgetMS > 0 {
		limited(value, t.BudgetMS)
	}
	if band {
		line("level", func(p model.TrendPoint) float64 { return p.Level })
		low := line("low", func(p model.TrendPoint) float64 { return p.Low })
		high := line("high", func(p model.TrendPoint) float64 { return p.High })
		high.Config.Custom = map[string]any{"fillBelowTo": low.Config.DisplayNameFromDS}
	}
	return frames
}

type changeRow struct {
	trend api.Trend
	api.TrendChange
}

func (s *Source) changes(ctx context.Context, r request) (data.Frames, error) {
	trends, err := s.trends(ctx, r)
	if err != nil {
		return nil, err
	}
	var rows []changeRow
	for _, trend := range trends {
		for _, change := range trend.Changes {
			rows = append(rows, changeRow{trend, change})
		}
	}
	slices.SortStableFunc(rows, func(a, b changeRow) int { return b.Time.Compare(a.Time) })
	if r.Format == panelquery.FormatAnnotations {
		return annotations(s, rows, func(c changeRow) annotation {
			return annotation{
				from: c.Time, title: fmt.Sprintf("%s got %s at %s", c.trend.Series.Name, c.direction(), c.Build),
				text: join(" ", c.trend.Metric, fmt.Sprintf("went from %.2f to %.2f", c.Before, c.After), c.trend.Unit) + ".",
				path: buildPath(c.trend.Series.Game, c.Build), tags: []string{c.Kind, c.direction()},
			}
		}), nil
	}
	return r.table([]*data.Field{
		column("time", rows, func(c changeRow) time.Time { return c.Time }),
		column("game", rows, func(c changeRow) string { return c.trend.Series.Game }),
		s.buildLinked(column("build", rows, func(c changeRow) string { return c.Build })),
		column("series", rows, func(c changeRow) string { return join(" ", c.trend.Series.Name, c.trend.Zone) }),
		column("metric", rows, func(c changeRow) string { return c.trend.Metric }),
		column("kind", rows, func(c changeRow) string { return c.Kind }),
		column("direction", rows, changeRow.direction),
		number("before", "", rows, func(c changeRow) float64 { return c.Before }),
		number("after", "", rows, func(c changeRow) float64 { return c.After }),
		column("unit", rows, func(c changeRow) string { return c.trend.Unit }),
		number("change", unitPercent, rows, func(c changeRow) float64 { return 100 * (c.After - c.Before) / c.Before }),
	}), nil
}

func (c changeRow) direction() string {
	if c.Worse {
		return "worse"
	}
	return "better"
}
