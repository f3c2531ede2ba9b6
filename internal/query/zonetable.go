package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/zonetable"
	"github.com/telemd/telemd/telemetry"
)

// zoneTableLot is how many runs one query asks about. The store names the stats of no more.
const zoneTableLot = 500

// ZoneTable returns the config by zone table of the runs that match.
func (s *Service) ZoneTable(ctx context.Context, filter model.RunFilter) (api.ZoneTable, error) {
	var notes []string
	if len(filter.ID)+len(filter.Build)+len(filter.Match) == 0 && filter.From.IsZero() && filter.To.IsZero() {
		newest := filter
		newest.State, newest.Limit = []string{model.RunEnded, model.RunLost}, 1
		runs, err := s.Store.Runs(ctx, newest)
		if err != nil || len(runs) == 0 {
			return zonetable.Build(nil, nil), err
		}
		filter.Game, filter.Build = []string{runs[0].Game}, []string{runs[0].Build}
	}
	runs, err := s.Store.Runs(ctx, filter)
	if err != nil {
		return api.ZoneTable{}, err
	}
	ids := idsOf(runs)
	for _, id := range filter.ID {
		if !slices.Contains(ids, id) {
			notes = append(notes, fmt.Sprintf("Run %.80q is not stored, or not in the selection.", id))
		}
	}
	var paired []api.RunSummary
	for lot := range slices.Chunk(runs, zoneTableLot) {
		some, err := s.tabled(ctx, lot)
		if err != nil {
			return api.ZoneTable{}, err
		}
		paired = append(paired, some...)
	}
	table := zonetable.Build(s.Rules, paired)
	table.Notes = append(table.Notes, notes...)
	return table, nil
}

// tabled gives runs their counts of findings, and as much of their summaries as the table shows.
func (s *Service) tabled(ctx context.Context, runs []model.Run) ([]api.RunSummary, error) {
	counts, err := s.Store.CountFindings(ctx, idsOf(runs))
	if err != nil {
		return nil, err
	}
	stats, err := s.Store.Distinct(ctx, "stat", model.RunFilter{ID: idsOf(runs)})
	if err != nil {
		return nil, err
	}
	stats = slices.DeleteFunc(stats, func(stat string) bool { return !zonetable.Shows(stat) })
	paired, err := s.withSummaries(ctx, runs, append(stats, telemetry.FrameStat)...)
	for i, run := range paired {
		paired[i].Run.Findings = counts[run.Run.ID]
		for z := range run.Summary.Zones {
			run.Summary.Zones[z].Histogram = nil
		}
	}
	return paired, err
}
