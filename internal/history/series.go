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

// mostSeries bounds a list to the series that ran most recently.
const mostSeries = 500

// Series lists the nightly series of some games, or of all.
func (s *Service) Series(ctx context.Context, f api.SeriesFilter) ([]api.SeriesStatus, error) {
	// The last build may have crashed, and then the one before names the zones.
	histories, err := s.histories(ctx, store.HistoryFilter{Runs: model.RunFilter{Game: f.Game, Kind: []string{telemetry.KindNightly}}, Builds: 2})
	if err != nil {
		return nil, err
	}
	return s.statuses(ctx, newest(histories, mostSeries))
}

func (s *Service) statuses(ctx context.Context, histories []*judge.SeriesHistory) ([]api.SeriesStatus, error) {
	retired, err := s.opts.Store.Retirements(ctx)
	if err != nil {
		return nil, err
	}
	statuses := []api.SeriesStatus{}
	for _, l := range histories {
		if err := s.summarize(ctx, judge.RunsOf(l.Nights)); err != nil {
			return nil, err
		}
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
		statuses, l.Nights = append(statuses, status), nil
	}
	return statuses, nil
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
	return s.statuses(ctx, histories)
}
