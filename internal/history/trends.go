package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/telemd/telemd/analysis"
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
		Traits: req.Traits,
	}})
	if err != nil {
		return nil, err
	}
	histories = slices.DeleteFunc(histories, func(l *judge.SeriesHistory) bool {
		return len(req.Series) > 0 && !slices.Contains(req.Series, l.Series.ID) || l.Last().Ref.Time.Before(req.From)
	})
	trends, shifts := []api.Trend{}, map[string][]model.ShiftRecord{}
	for _, l := range newest(histories, mostTrends) {
		if err := s.summarize(ctx, judge.RunsOf(l.Nights), slices.Concat(model.Threads(), machineStats(), []string{metric})...); err != nil {
			return nil, err
		}
		trend := judge.TrendOf(l.Series, judge.Played(l.Nights...), req.Zone, metric, s.opts.Config.Options(gate.History, 1))
		// Builds that are not asked for have still taught the noise and the level.
		trend.Points = slices.DeleteFunc(trend.Points[max(len(trend.Points)-limit, 0):], func(p model.TrendPoint) bool { return p.Time.Before(req.From) })
		if len(trend.Points) == 0 {
			continue
		}
		trend.Changes = slices.DeleteFunc(trend.Changes, func(c api.TrendChange) bool { return c.Time.Before(trend.Points[0].Time) })
		if _, isRead := shifts[l.Series.Game]; !isRead && metric == telemetry.FrameStat {
			if shifts[l.Series.Game], err = s.opts.Store.Shifts(ctx, l.Series.Game); err != nil {
				return nil, err
			}
		}
		trend.Regressions = unmarked(trend, shifts[l.Series.Game])
		trends = append(trends, trend)
	}
	return trends, nil
}

// unmarked returns the regressions within a trend that its own changes leave out or do not place, oldest first.
func unmarked(trend api.Trend, shifts []model.ShiftRecord) (regressions []api.TrendRegression) {
	for _, p := range trend.Points {
		for _, r := range shifts {
			s := r.Shift
			if s.FirstBad.Build != p.Build || s.Series != trend.Series.ID || !r.Worse || r.State == analysis.StateWithdrawn {
				continue
			}
			isMarked := slices.ContainsFunc(trend.Changes, func(c api.TrendChange) bool { return c.Worse && c.Build == p.Build })
			// The whole run's change does not say that it lies in one zone.
			if (!isMarked || s.Zone != "" && trend.Zone == "") && (trend.Zone == "" || trend.Zone == s.MeasuredIn || slices.Contains(s.Zones, trend.Zone)) {
				regressions = append(regressions, api.TrendRegression{
					BuildRef: p.BuildRef, Figure: s.Figure, Zone: s.MeasuredIn, Finding: s.Finding, FixedIn: r.FixedIn.Build,
				})
			}
		}
	}
	return regressions
}

// Shift returns the shift of a regression finding as it now stands, with its figure's history.
func (s *Service) Shift(ctx context.Context, f model.Finding) (model.ShiftRecord, error) {
	records, err := s.opts.Store.Shifts(ctx, f.Game)
	i := slices.IndexFunc(records, func(r model.ShiftRecord) bool { return r.Shift.Finding == f.ID })
	if i < 0 {
		return model.ShiftRecord{}, cmp.Or(err, model.NotFound("finding %.80q has no stored shift", f.ID))
	}
	record := records[i]
	of := record.Series
	req := api.TrendRequest{
		Game: []string{of.Game}, Branch: []string{of.Branch}, Device: []string{of.Device}, Series: []string{of.ID},
		Metric: record.Shift.Metric, Zone: record.Shift.MeasuredIn,
	}
	trends, err := s.Trends(ctx, req)
	if len(trends) > 0 && trends[0].Points[0].Time.After(record.Shift.LastGood.Time) {
		// The newest builds no longer reach back to it.
		req.To = record.Reached.Time
		trends, err = s.Trends(ctx, req)
	}
	if len(trends) > 0 {
		record.Shift.History = trends[0].Points
	}
	return record, err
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
