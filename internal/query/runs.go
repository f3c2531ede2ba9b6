package query

import (
	"context"
	"maps"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/telemetry"
)

// Runs lists runs, newest first. The figures of live ones come from their
// frames, so ask the store itself where those are not needed.
func (s *Service) Runs(ctx context.Context, filter model.RunFilter) ([]model.Run, error) {
	found, err := s.countedRuns(ctx, filter)
	if err != nil {
		return nil, err
	}
	live := map[string]*model.Run{}
	for i, run := range found {
		if run.State == model.RunLive {
			live[run.ID] = &found[i]
		}
	}
	return found, s.Store.EachTimeline(ctx, slices.Collect(maps.Keys(live)), func(id string, t *analysis.Timeline) { freshen(live[id], t) })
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

// freshen brings a live run's figures up to its stored frames.
func freshen(run *model.Run, t *analysis.Timeline) {
	if len(t.Frame) == 0 {
		return
	}
	var played []float32
	for _, span := range t.Spans {
		if span.Phase == telemetry.PhasePlay {
			played = append(played, t.FrameMS[span.From:span.To]...)
		}
	}
	end := max(t.Frame[len(t.Frame)-1]+1, run.Frames+run.MissingFrames)
	run.Frames, run.FrameMS = uint64(len(t.Frame)), analysis.Distribute(played)
	run.MissingFrames = end - run.Frames
	fromMS, toMS := runs.Extent(t, run.Sampled)
	run.DurationS = (toMS - fromMS) / 1000
}

// Run returns a run with its summary, which for a live run is worked out on the spot.
func (s *Service) Run(ctx context.Context, id string) (api.RunDetail, error) {
	record, err := s.Store.RunRecord(ctx, id)
	if err != nil {
		return api.RunDetail{}, err
	}
	detail := api.RunDetail{Run: record.Run, Stats: []telemetry.StatInfo{}}
	for _, declared := range record.AliasedStats() {
		detail.Stats = append(detail.Stats, telemetry.Stat{Name: declared.Name, Unit: declared.Unit, Better: declared.Better, Parent: declared.Parent}.Info())
	}
	counts, err := s.Store.CountFindings(ctx, []string{id})
	if err != nil {
		return detail, err
	}
	detail.Run.Findings = counts[id]
	if err := s.warnOfWrongDates(ctx, &detail.Run); err != nil {
		return detail, err
	}
	if record.Run.State != model.RunLive {
		summaries, err := s.Store.Summaries(ctx, []string{id})
		detail.Summary = summaries[id]
		return detail, err
	}
	fresh, err := runs.Summarize(ctx, s.Store, s.Rules, record)
	if err != nil {
		return detail, err
	}
	freshen(&detail.Run, fresh[id].Timeline)
	detail.Summary = fresh[id].Summary
	return detail, nil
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
