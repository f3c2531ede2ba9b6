package query

import (
	"context"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// Runs lists runs, newest first. The figures of live ones come from their
// frames, so ask the store itself where those are not needed.
func (s *Service) Runs(ctx context.Context, filter model.RunFilter) ([]model.Run, error) {
	found, err := s.countedRuns(ctx, filter)
	if err != nil {
		return nil, err
	}
	return found, s.addLiveFigures(ctx, found)
}

// countedRuns lists runs as stored, with their findings counted.
func (s *Service) countedRuns(ctx context.Context, filter model.RunFilter) ([]model.Run, error) {
	found, err := s.Store.Runs(ctx, filter)
	if err != nil {
		return nil, err
	}
	counts, err := s.Store.CountFindings(ctx, idsOf(found))
	for i := range found {
		found[i].Findings = counts[found[i].ID]
	}
	return found, err
}

func idsOf(found []model.Run) []string {
	return lists.Map(found, func(run model.Run) string { return run.ID })
}

// Run returns a run with its summary, which for a live run is worked out on the spot.
func (s *Service) Run(ctx context.Context, id string) (api.RunDetail, error) {
	record, err := s.Store.RunRecord(ctx, id)
	if err != nil {
		return api.RunDetail{}, err
	}
	detail, err := s.describeRun(ctx, record)
	if err != nil {
		return detail, err
	}
	err = s.addSummary(ctx, record, &detail)
	return detail, err
}

// describeRun gives all of a run but its summary.
func (s *Service) describeRun(ctx context.Context, record store.RunRecord) (api.RunDetail, error) {
	id := record.Run.ID
	detail := api.RunDetail{Run: record.Run, Stats: []telemetry.StatInfo{}}
	for _, declared := range record.AliasedStats() {
		detail.Stats = append(detail.Stats, telemetry.Stat{Name: declared.Name, Unit: declared.Unit, Better: declared.Better, Parent: declared.Parent}.Info())
	}
	counts, err := s.Store.CountFindings(ctx, []string{id})
	if err != nil {
		return detail, err
	}
	detail.Run.Findings = counts[id]
	err = s.warnOfWrongDates(ctx, &detail.Run)
	return detail, err
}

func (s *Service) addSummary(ctx context.Context, record store.RunRecord, detail *api.RunDetail) error {
	id := record.Run.ID
	if record.Run.State != model.RunLive {
		summaries, err := s.Store.Summaries(ctx, []string{id})
		detail.Summary = summaries[id]
		return err
	}
	fresh, err := runs.Summarize(ctx, s.Store, s.Rules, record)
	if err != nil {
		return err
	}
	freshen(&detail.Run, fresh[id].Timeline)
	detail.Summary = fresh[id].Summary
	return nil
}

// warnOfWrongDates adds what only the other builds of a run's game can show.
func (s *Service) warnOfWrongDates(ctx context.Context, run *model.Run) error {
	if !run.Dates().MayBeWrong() {
		return nil
	}
	order, err := s.Store.OrderBuilds(ctx, []string{run.Game})
	for _, wrong := range order.WrongDates {
		if wrong.Run.ID == run.ID && !slices.Contains(run.Warnings, wrong.Warning()) {
			run.Warnings = append(run.Warnings, wrong.Warning())
		}
	}
	return err
}

// Summaries returns the figures of the final runs that match, newest first.
func (s *Service) Summaries(ctx context.Context, request api.SummariesRequest) ([]api.RunSummary, error) {
	filter := request.RunFilter
	if len(filter.State) == 0 {
		filter.State = []string{model.RunEnded, model.RunLost}
	}
	found, err := s.Store.Runs(ctx, filter)
	if err != nil {
		return nil, err
	}
	return s.withSummaries(ctx, slices.DeleteFunc(found, func(run model.Run) bool { return run.State == model.RunLive }), request.Stat...)
}

func (s *Service) withSummaries(ctx context.Context, found []model.Run, stats ...string) ([]api.RunSummary, error) {
	summaries, err := s.Store.Summaries(ctx, idsOf(found), stats...)
	paired := make([]api.RunSummary, len(found))
	for i, run := range found {
		paired[i] = api.RunSummary{Run: run, Summary: summaries[run.ID]}
	}
	return paired, err
}
