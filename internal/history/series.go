package history

import (
	"context"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// mostSeries bounds a list to the series that ran most recently.
const mostSeries = 500

// Series lists the nightly series of some games, or of all.
func (s *Service) Series(ctx context.Context, f api.SeriesFilter) ([]api.SeriesStatus, error) {
	// The last build may have crashed, and then the one before names the zones.
	lines, err := s.lines(ctx, store.HistoryFilter{Runs: api.RunFilter{Game: f.Game, Kind: []string{telemetry.KindNightly}}, Builds: 2})
	if err != nil {
		return nil, err
	}
	return s.statuses(ctx, newest(lines, mostSeries))
}

func (s *Service) statuses(ctx context.Context, lines []*line) ([]api.SeriesStatus, error) {
	retired, err := s.opts.Store.Retirements(ctx)
	if err != nil {
		return nil, err
	}
	statuses := []api.SeriesStatus{}
	for _, l := range lines {
		if err := s.summarize(ctx, runsOf(l.nights)); err != nil {
			return nil, err
		}
		status := api.SeriesStatus{Series: l.series, LastBuild: l.last().ref, Zones: []string{}, Metrics: []string{}, RetiredZones: []string{}}
		if nights := played(l.nights...); len(nights) > 0 {
			status.Zones, status.Metrics = nights[len(nights)-1].zones(), nights[len(nights)-1].metrics()
		}
		for _, r := range retired {
			switch later := status.LastBuild.Time.After(r.Through); {
			case r.Series != l.series.ID:
			case r.Zone == "":
				status.Retired = !later
			case !later || !slices.Contains(status.Zones, r.Zone):
				status.RetiredZones = append(status.RetiredZones, r.Zone)
			}
		}
		statuses, l.nights = append(statuses, status), nil
	}
	return statuses, nil
}

// metrics names what a trend can follow.
func (n night) metrics() []string {
	var stats []string
	for _, run := range n.runs {
		whole, _ := run.Summary.Zone("")
		for _, stat := range whole.Stats {
			stats = append(stats, stat.Name)
		}
	}
	slices.Sort(stats)
	const frame = telemetry.FrameStat
	return append([]string{frame, frame + ".p50", frame + ".p95", frame + ".p99", hitchesMetric}, slices.Compact(stats)...)
}

// Retire lets builds lack the matching series, or one zone of them, and returns those series.
func (s *Service) Retire(ctx context.Context, req api.Retirement) ([]api.SeriesStatus, error) {
	if req.Game == "" || req.Series+req.Branch+req.Device+req.Scenario+req.Config+req.Zone == "" {
		return nil, api.Invalid("name the game, and a series, branch, device, scenario, config or zone to retire")
	}
	lines, err := s.lines(ctx, store.HistoryFilter{Builds: 1, Runs: api.RunFilter{
		Game: []string{req.Game}, Kind: []string{telemetry.KindNightly, telemetry.KindBench}, Branch: optional(req.Branch),
		Device: optional(req.Device), Scenario: optional(req.Scenario), Config: optional(req.Config),
	}})
	if err != nil {
		return nil, err
	}
	lines = slices.DeleteFunc(lines, func(l *line) bool { return req.Series != "" && l.series.ID != req.Series })
	if len(lines) == 0 {
		return nil, api.NotFound("no series matches; `telemd series --game %.64s` lists them", req.Game)
	}
	retirements := make([]model.Retirement, len(lines))
	for i, l := range lines {
		retirements[i] = model.Retirement{Game: req.Game, Series: l.series.ID, Zone: req.Zone, Through: l.last().ref.Time}
	}
	if err := s.opts.Store.PutRetirements(ctx, retirements, req.Undo); err != nil {
		return nil, err
	}
	return s.statuses(ctx, lines)
}
