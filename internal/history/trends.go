package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	mostTrendBuilds = 500
	// mostTrends bounds an answer to the series that ran most recently.
	mostTrends = 40
	// trendRuns is about how many summaries are read at once, and trendBytes bounds the trends that are kept.
	trendRuns, trendBytes = 3000, 4 << 20
)

// Builds lists builds with their stored verdicts, newest first.
func (s *Service) Builds(ctx context.Context, f model.BuildFilter) ([]model.Build, error) {
	if f.Limit <= 0 {
		f.Limit = judge.Window
	}
	catalog, err := s.opts.Store.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	records, err := s.opts.Store.Builds(ctx, f, slices.Collect(maps.Keys(s.unlisted(catalog, f.Idle, f.Branch, f.Build)))...)
	builds := make([]model.Build, len(records))
	for i, record := range records {
		builds[i] = record.Build
	}
	return builds, err
}

// Trends follows one metric in each matching series that has it.
func (s *Service) Trends(ctx context.Context, req api.TrendRequest) ([]api.Trend, error) {
	trends, _, err := s.NewestTrends(ctx, req, mostTrends)
	return trends, err
}

// NewestTrends gives the trends of at most some series, those that ran most recently, and counts the series that it did not come to.
func (s *Service) NewestTrends(ctx context.Context, req api.TrendRequest, most int) (trends []api.Trend, more int, err error) {
	if req.Limit < 0 || req.Limit > mostTrendBuilds {
		return nil, 0, model.Invalid("a trend holds from 1 to %d builds", mostTrendBuilds)
	}
	req.Metric, req.Limit = cmp.Or(req.Metric, telemetry.FrameStat), cmp.Or(req.Limit, judge.Window)
	catalog, err := s.opts.Store.Catalog(ctx)
	if err != nil {
		return nil, 0, err
	}
	filter := trendFilter(req)
	filter.Idle, filter.Builds, filter.Included = s.unlisted(catalog, req.Idle, req.Branch, req.Series), 1, true
	matching, err := historiesIn(ctx, catalog, filter)
	if err != nil {
		return nil, 0, err
	}
	matching = newestFirst(slices.DeleteFunc(matching, func(l *judge.SeriesHistory) bool {
		return !lists.Allows(req.Series, l.Series.ID) || l.Last().Ref.Time.Before(req.From)
	}))
	trends = []api.Trend{}
	// A series that lacks the metric gives its place to the next.
	for next := matching[:min(len(matching), mostTrends)]; len(next) > 0 && len(trends) < most; {
		count := min(len(next), most-len(trends))
		found, err := s.trendsOf(ctx, catalog, req, next[:count])
		if err != nil {
			return nil, 0, err
		}
		trends, next, matching = append(trends, found...), next[count:], matching[count:]
	}
	slices.SortFunc(trends, func(a, b api.Trend) int {
		return cmp.Or(strings.Compare(a.Series.Name, b.Series.Name), strings.Compare(a.Series.ID, b.Series.ID))
	})
	if req.Metric == telemetry.FrameStat {
		err = s.addRegressions(ctx, trends)
	}
	return trends, len(matching), err
}

func trendFilter(req api.TrendRequest) store.HistoryFilter {
	return store.HistoryFilter{Until: req.To, Builds: max(req.Limit, judge.Window), Runs: model.RunFilter{
		Game: req.Game, Branch: req.Branch, Kind: []string{telemetry.KindNightly}, Device: req.Device, Scenario: req.Scenario, Config: req.Config,
		Traits: req.Traits,
	}}
}

// trendsOf returns the trends of those of some series that have the metric.
func (s *Service) trendsOf(ctx context.Context, catalog *store.Catalog, req api.TrendRequest, chosen []*judge.SeriesHistory) (trends []api.Trend, err error) {
	filter, named := trendFilter(req), map[string]model.Series{}
	for _, l := range chosen {
		// A series' name depends on which others there are.
		filter.Series, named[l.Series.ID] = append(filter.Series, l.Series.SeriesKey), l.Series
	}
	histories, err := historiesIn(ctx, catalog, filter)
	if err != nil {
		return nil, err
	}
	whole, err := s.follow(ctx, histories, req.Zone, req.Metric)
	for _, trend := range whole {
		// Builds that are not asked for have still taught the noise and the level.
		points := slices.Clone(trend.Points[max(len(trend.Points)-req.Limit, 0):])
		trend.Points = slices.DeleteFunc(points, func(p model.TrendPoint) bool { return p.Time.Before(req.From) })
		if len(trend.Points) > 0 {
			trend.Changes = slices.DeleteFunc(slices.Clone(trend.Changes), func(c api.TrendChange) bool { return c.Time.Before(trend.Points[0].Time) })
			trend.Series = named[trend.Series.ID]
			trends = append(trends, trend)
		}
	}
	return trends, err
}

// follow returns each series' whole trend, in any order. Their slices are shared.
func (s *Service) follow(ctx context.Context, histories []*judge.SeriesHistory, zone, metric string) (trends []api.Trend, err error) {
	var unknown []*judge.SeriesHistory
	keys := map[*judge.SeriesHistory]string{}
	for _, l := range histories {
		commits := lists.Map(l.Nights, func(n judge.Night) string { return n.Ref.Commit })
		keys[l] = digest.Of(l.Series.ID, zone, metric, evidenceOf(judge.RunsOf(l.Nights)), fmt.Sprint(commits))
		if trend, found := s.trends.Get(keys[l]); found {
			trends = append(trends, trend)
		} else {
			unknown = append(unknown, l)
		}
	}
	for len(unknown) > 0 {
		var runs []*judge.Run
		count := 0
		for ; count < len(unknown) && len(runs) < trendRuns; count++ {
			runs = append(runs, judge.RunsOf(unknown[count].Nights)...)
		}
		if err := s.summarize(ctx, runs, slices.Concat(model.Threads(), machineStats(), []string{metric})...); err != nil {
			return nil, err
		}
		for _, l := range unknown[:count] {
			const perTrend, perPoint, perRun = 512, 160, 64
			trend := judge.TrendOf(l.Series, judge.Played(l.Nights...), zone, metric, s.opts.Config.Options(gate.History, 1))
			s.trends.Put(keys[l], trend, perTrend+len(zone)+len(metric)+perPoint*len(l.Nights)+perRun*len(judge.RunsOf(l.Nights)))
			trends, l.Nights = append(trends, trend), nil
		}
		unknown = unknown[count:]
	}
	return trends, nil
}

func (s *Service) addRegressions(ctx context.Context, trends []api.Trend) error {
	shifts, err := s.opts.Store.BranchShifts(ctx, lists.Map(trends, func(t api.Trend) model.BranchKey { return t.Series.BranchKey() })...)
	for i, trend := range trends {
		trends[i].Regressions = unmarked(trend, shifts[trend.Series.BranchKey()])
	}
	return err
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
