package judge

import (
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// TrendOf follows one metric over some builds of a series.
func TrendOf(series model.Series, nights []Night, zone, metric string, opts gate.Options) api.Trend {
	followed := gate.Follow(summariesOf(nights), zone, metric, opts)
	trend := api.Trend{Series: series, Zone: zone, Metric: followed.Metric, Unit: followed.Unit, Points: []model.TrendPoint{}, Changes: []api.TrendChange{}}
	for _, p := range followed.Points {
		point := model.TrendPoint{BuildRef: nights[p.Build].Ref, Value: p.Value, Level: p.Level, Low: p.Low, High: p.High}
		for _, run := range nights[p.Build].Runs {
			summary, _ := run.Summary.Zone(zone)
			if value, ok := gate.ReadRun(run.Summary, zone, metric); ok {
				point.Runs, point.Values = append(point.Runs, run.Record.ID), append(point.Values, value)
				if summary.TargetFPS > 0 && isHeadline(strings.ToLower(metric)) && followed.Unit == "ms" {
					trend.BudgetMS = 1000 / summary.TargetFPS
				}
			}
		}
		if opts.AtUsualSpeed {
			// The runs' own figures are as they were timed, and so on another scale.
			point.Values = slices.Repeat([]float64{p.Value}, len(point.Runs))
		}
		trend.Points = append(trend.Points, point)
	}
	for _, s := range followed.Shifts {
		change := api.TrendChange{BuildRef: nights[s.First].Ref, Kind: api.ShiftStep, Before: s.Before, After: s.After, Worse: s.Worse}
		if s.Reached > s.First {
			change.Kind, change.Until = api.ShiftDrift, nights[s.Reached].Ref.Build
		}
		trend.Changes = append(trend.Changes, change)
	}
	return trend
}

// Metrics names what a trend can follow.
func (n Night) Metrics() []string {
	var stats []string
	for _, run := range n.Runs {
		whole, _ := run.Summary.Zone("")
		for _, stat := range whole.Stats {
			stats = append(stats, stat.Name)
		}
	}
	if slices.ContainsFunc(n.Runs, hasLoads) {
		stats = append(stats, model.LoadMetric)
	}
	slices.Sort(stats)
	const frame = telemetry.FrameStat
	return append([]string{frame, frame + ".p50", frame + ".p95", frame + ".p99", hitchesMetric}, slices.Compact(stats)...)
}
