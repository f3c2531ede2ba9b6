package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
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
func (s *Service) Builds(ctx context.Context, f model.BuildFilter) ([]model.Build, error) {
	if f.Limit <= 0 {
		f.Limit = judge.Window
	}
	records, err := s.opts.Store.Builds(ctx, f)
	builds := make([]model.Build, len(records))
	for i, record := range records {
		builds[i] = record.Build
	}
	return builds, err
}

// Trends follows one metric in each matching series that has it.
func (s *Service) Trends(ctx context.Context, req api.TrendRequest) ([]api.Trend, error) {
	if req.Limit < 0 || req.Limit > mostTrendBuilds {
		return nil, model.Invalid("a trend holds from 1 to %d builds", mostTrendBuilds)
	}
	metric, limit := cmp.Or(req.Metric, telemetry.FrameStat), cmp.Or(req.Limit, judge.Window)
	histories, err := s.histories(ctx, store.HistoryFilter{Until: req.To, Builds: max(limit, judge.Window), Runs: model.RunFilter{
		Game: req.Game, Branch: req.Branch, Kind: []string{telemetry.KindNightly}, Device: req.Device, Scenario: req.Scenario, Config: req.Config,
	}})
	if err != nil {
		return nil, err
	}
	histories = slices.DeleteFunc(histories, func(l *judge.SeriesHistory) bool {
		return len(req.Series) > 0 && !slices.Contains(req.Series, l.Series.ID) || l.Last().Ref.Time.Before(req.From)
	})
	trends := []api.Trend{}
	for _, l := range newest(histories, mostTrends) {
		if err := s.summarize(ctx, judge.RunsOf(l.Nights), slices.Concat(model.Threads(), machineStats(), []string{metric})...); err != nil {
			return nil, err
		}
		trend := judge.TrendOf(l.Series, judge.Played(l.Nights...), req.Zone, metric, s.opts.Config.Options(gate.History, 1))
		// Builds that are not asked for have still taught the noise and the level.
		trend.Points = slices.DeleteFunc(trend.Points[max(len(trend.Points)-limit, 0):], func(p model.TrendPoint) bool { return p.Time.Before(req.From) })
		if len(trend.Points) > 0 {
			trend.Changes = slices.DeleteFunc(trend.Changes, func(c api.TrendChange) bool { return c.Time.Before(trend.Points[0].Time) })
			trends = append(trends, trend)
		}
	}
	return trends, nil
}

// machineStats keep a night on a busy machine from showing as a change.
func machineStats() []string {
	return []string{"sched/run_queue", "calibration/cpu", "calibration/gpu"}
}

// newest keeps the histories that ran most recently, in their order.
func newest(histories []*judge.SeriesHistory, most int) []*judge.SeriesHistory {
	if len(histories) <= most {
		return histories
	}
	kept := slices.SortedStableFunc(slices.Values(histories), func(a, b *judge.SeriesHistory) int { return model.CompareBuilds(b.Last().Ref, a.Last().Ref) })[:most]
	return slices.DeleteFunc(histories, func(l *judge.SeriesHistory) bool { return !slices.Contains(kept, l) })
}
