package history

import (
	"context"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	// mostSeries bounds a list to the series that ran most recently.
	mostSeries = 500
	// mostOutlines is how many series Choices asks for their zones and metrics.
	mostOutlines = 40
)

// Series lists the nightly series of some games, or of all.
func (s *Service) Series(ctx context.Context, f api.SeriesFilter) ([]api.SeriesStatus, error) {
	catalog, histories, err := s.listSeries(ctx, f)
	if err != nil {
		return nil, err
	}
	histories = newest(histories, mostSeries)
	err = s.outline(ctx, histories)
	return statuses(histories, catalog.Retired), err
}

// Choices lists the series that a request for trends could choose from, and counts the idle branches that it leaves out.
// Zones and metrics are given only for the newest of those that it does match, and on one branch each.
func (s *Service) Choices(ctx context.Context, req api.TrendRequest) (series []api.SeriesStatus, idle int, err error) {
	catalog, histories, err := s.listSeries(ctx, api.SeriesFilter{Game: req.Game, Idle: req.Idle})
	if err != nil {
		return nil, 0, err
	}
	unlisted := s.unlisted(catalog, req.Idle, req.Branch)
	for _, b := range catalog.Branches {
		if unlisted[b.BranchKey] && b.NightlyRuns > 0 && lists.Allows(req.Game, b.Game) {
			idle++
		}
	}
	if len(req.Branch) > 0 {
		// It may be idle.
		chosen, err := historiesIn(ctx, catalog, seriesFilter(api.SeriesFilter{Game: req.Game, Branch: req.Branch}))
		if err != nil {
			return nil, 0, err
		}
		histories = append(chosen, slices.DeleteFunc(histories, func(l *judge.SeriesHistory) bool { return slices.Contains(req.Branch, l.Series.Branch) })...)
	}
	var outlined []*judge.SeriesHistory
	seen := map[model.SeriesKey]bool{}
	for _, l := range newestFirst(histories) {
		key := l.Series.SeriesKey
		matches := lists.Allows(req.Branch, key.Branch) && lists.Allows(req.Device, key.Device) && lists.Allows(req.Scenario, key.Scenario) && lists.Allows(req.Config, key.Config)
		if key.Branch = ""; matches && !seen[key] && len(outlined) < mostOutlines {
			outlined, seen[key] = append(outlined, l), true
		}
	}
	err = s.outline(ctx, outlined)
	return statuses(histories, catalog.Retired), idle, err
}

func (s *Service) listSeries(ctx context.Context, f api.SeriesFilter) (*store.Catalog, []*judge.SeriesHistory, error) {
	catalog, err := s.opts.Store.Catalog(ctx)
	if err != nil {
		return nil, nil, err
	}
	filter := seriesFilter(f)
	filter.Idle = s.unlisted(catalog, f.Idle, f.Branch)
	histories, err := historiesIn(ctx, catalog, filter)
	if err != nil || !f.Narrows() {
		return catalog, histories, err
	}
	// A series is chosen by such runs, but its name and last build come from all.
	filter.Runs.Traits = f.Traits
	runs, err := catalog.History(ctx, filter)
	chosen := map[model.SeriesKey]bool{}
	for _, run := range runs {
		chosen[model.SeriesKeyOf(run.Run)] = true
	}
	return catalog, slices.DeleteFunc(histories, func(l *judge.SeriesHistory) bool { return !chosen[l.Series.SeriesKey] }), err
}

func seriesFilter(f api.SeriesFilter) store.HistoryFilter {
	// The last build may have crashed, and then the one before names the zones.
	return store.HistoryFilter{Runs: model.RunFilter{Game: f.Game, Branch: f.Branch, Kind: []string{telemetry.KindNightly}}, Builds: 2}
}

// outline gives the last played night of each series the names of its zones and stats.
func (s *Service) outline(ctx context.Context, histories []*judge.SeriesHistory) error {
	for back := 1; ; back++ {
		var runs []*judge.Run
		for _, l := range histories {
			if back <= len(l.Nights) && len(judge.Played(l.Nights...)) == 0 {
				runs = append(runs, l.Nights[len(l.Nights)-back].Runs...)
			}
		}
		if len(runs) == 0 {
			return nil
		}
		runs = s.recall(runs, nil)
		outlines, err := s.opts.Store.SummaryOutlines(ctx, idsOf(runs))
		if err != nil {
			return err
		}
		for _, run := range runs {
			run.Summary = outlines[run.Record.ID]
		}
	}
}

func statuses(histories []*judge.SeriesHistory, retired []model.Retirement) []api.SeriesStatus {
	statuses := []api.SeriesStatus{}
	for _, l := range histories {
		status := api.SeriesStatus{Series: l.Series, LastBuild: l.Last().Ref, Zones: []string{}, Metrics: []string{}, RetiredZones: []string{}}
		if nights := judge.Played(l.Nights...); len(nights) > 0 {
			status.Zones, status.Metrics = nights[len(nights)-1].Zones(), nights[len(nights)-1].Metrics()
		}
		for _, r := range retired {
			switch later := status.LastBuild.Time.After(r.Through); {
			case r.Series != l.Series.ID:
			case r.Zone == "":
				status.Retired = !later
			case !later || !slices.Contains(status.Zones, r.Zone):
				status.RetiredZones = append(status.RetiredZones, r.Zone)
			}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// Retire lets builds lack the matching series, or one zone of them, and returns those series.
func (s *Service) Retire(ctx context.Context, req api.Retirement) ([]api.SeriesStatus, error) {
	if req.Game == "" || req.Series+req.Branch+req.Device+req.Scenario+req.Config+req.Zone == "" {
		return nil, model.Invalid("name the game, and a series, branch, device, scenario, config or zone to retire")
	}
	histories, err := s.histories(ctx, store.HistoryFilter{Builds: 1, Runs: model.RunFilter{
		Game: []string{req.Game}, Kind: []string{telemetry.KindNightly, telemetry.KindBench}, Branch: lists.Optional(req.Branch),
		Device: lists.Optional(req.Device), Scenario: lists.Optional(req.Scenario), Config: lists.Optional(req.Config),
	}})
	if err != nil {
		return nil, err
	}
	histories = slices.DeleteFunc(histories, func(l *judge.SeriesHistory) bool { return req.Series != "" && l.Series.ID != req.Series })
	if len(histories) == 0 {
		return nil, model.NotFound("no series matches; `telemd series --game %.64s` lists them", req.Game)
	}
	retirements := make([]model.Retirement, len(histories))
	for i, l := range histories {
		retirements[i] = model.Retirement{Game: req.Game, Series: l.Series.ID, Zone: req.Zone, Through: l.Last().Ref.Time}
	}
	if err := s.opts.Store.PutRetirements(ctx, retirements, req.Undo); err != nil {
		return nil, err
	}
	if err := s.outline(ctx, histories); err != nil {
		return nil, err
	}
	retired, err := s.opts.Store.Retirements(ctx)
	return statuses(histories, retired), err
}

func newestFirst(histories []*judge.SeriesHistory) []*judge.SeriesHistory {
	return slices.SortedStableFunc(slices.Values(histories), func(a, b *judge.SeriesHistory) int { return model.CompareBuilds(b.Last().Ref, a.Last().Ref) })
}

// newest keeps the histories that ran most recently, in their order.
func newest(histories []*judge.SeriesHistory, most int) []*judge.SeriesHistory {
	if len(histories) <= most {
		return histories
	}
	kept := newestFirst(histories)[:most]
	return slices.DeleteFunc(histories, func(l *judge.SeriesHistory) bool { return !slices.Contains(kept, l) })
}
