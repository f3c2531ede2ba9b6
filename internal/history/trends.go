package history

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	mostTrendBuilds = 500
	// mostTrends bounds an answer to the series that ran most recently.
	mostTrends = 40
)

// Builds lists builds with their stored verdicts, newest first.
func (s *Service) Builds(ctx context.Context, f api.BuildFilter) ([]api.Build, error) {
	if f.Limit <= 0 {
		f.Limit = window
	}
	records, err := s.opts.Store.Builds(ctx, f)
	builds := make([]api.Build, len(records))
	for i, record := range records {
		builds[i] = record.Build
	}
	return builds, err
}

// Trends follows one metric in each matching series that has it.
func (s *Service) Trends(ctx context.Context, req api.TrendRequest) ([]api.Trend, error) {
	if req.Limit < 0 || req.Limit > mostTrendBuilds {
		return nil, api.Invalid("a trend holds from 1 to %d builds", mostTrendBuilds)
	}
	metric, limit := cmp.Or(req.Metric, telemetry.FrameStat), cmp.Or(req.Limit, window)
	lines, err := s.lines(ctx, store.HistoryFilter{Until: req.To, Builds: max(limit, window), Runs: api.RunFilter{
		Game: req.Game, Branch: req.Branch, Kind: []string{telemetry.KindNightly}, Device: req.Device, Scenario: req.Scenario, Config: req.Config,
	}})
	if err != nil {
		return nil, err
	}
	lines = slices.DeleteFunc(lines, func(l *line) bool {
		return len(req.Series) > 0 && !slices.Contains(req.Series, l.series.ID) || l.last().ref.Time.Before(req.From)
	})
	trends := []api.Trend{}
	for _, l := range newest(lines, mostTrends) {
		if err := s.summarize(ctx, runsOf(l.nights), append(threads(), metric)...); err != nil {
			return nil, err
		}
		trend := trendOf(l.series, played(l.nights...), req.Zone, metric, s.opts.Config.options(gate.History, 1))
		// Builds that are not asked for have still taught the noise and the level.
		trend.Points = slices.DeleteFunc(trend.Points[max(len(trend.Points)-limit, 0):], func(p api.TrendPoint) bool { return p.Time.Before(req.From) })
		if len(trend.Points) > 0 {
			trend.Changes = slices.DeleteFunc(trend.Changes, func(c api.TrendChange) bool { return c.Time.Before(trend.Points[0].Time) })
			trends = append(trends, trend)
		}
	}
	return trends, nil
}

// newest keeps the lines that ran most recently, in their order.
func newest(lines []*line, most int) []*line {
	if len(lines) <= most {
		return lines
	}
	kept := slices.SortedStableFunc(slices.Values(lines), func(a, b *line) int { return model.CompareBuilds(b.last().ref, a.last().ref) })[:most]
	return slices.DeleteFunc(lines, func(l *line) bool { return !slices.Contains(kept, l) })
}

func trendOf(series api.Series, nights []night, zone, metric string, opts gate.Options) api.Trend {
	followed := gate.Follow(summariesOf(nights), zone, metric, opts)
	trend := api.Trend{Series: series, Zone: zone, Metric: followed.Metric, Unit: followed.Unit, Points: []api.TrendPoint{}, Changes: []api.TrendChange{}}
	for _, p := range followed.Points {
		point := api.TrendPoint{BuildRef: nights[p.Build].ref, Value: p.Value, Level: p.Level, Low: p.Low, High: p.High}
		for _, run := range nights[p.Build].runs {
			summary, _ := run.Summary.Zone(zone)
			if value, ok := gate.Read(summary, metric); ok {
				point.Runs, point.Values = append(point.Runs, run.Record.ID), append(point.Values, value)
				if summary.TargetFPS > 0 && isHeadline(strings.ToLower(metric)) && followed.Unit == "ms" {
					trend.BudgetMS = 1000 / summary.TargetFPS
				}
			}
		}
		trend.Points = append(trend.Points, point)
	}
	for _, s := range followed.Shifts {
		change := api.TrendChange{BuildRef: nights[s.First].ref, Kind: api.ShiftStep, Before: s.Before, After: s.After, Worse: s.Worse}
		if s.Reached > s.First {
			change.Kind, change.Until = api.ShiftDrift, nights[s.Reached].ref.Build
		}
		trend.Changes = append(trend.Changes, change)
	}
	return trend
}
