package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/zonetable"
)

// zoneTableRuns bounds a table whose filter gives no limit.
const zoneTableRuns = 500

// ZoneTable returns the config by zone table of the runs that match.
func (s *Service) ZoneTable(ctx context.Context, filter model.RunFilter) (api.ZoneTable, error) {
	var notes []string
	if len(filter.ID)+len(filter.Build)+len(filter.Match) == 0 && filter.From.IsZero() && filter.To.IsZero() {
		newest := filter
		newest.State, newest.Limit = []string{model.RunEnded, model.RunLost}, 1
		runs, err := s.Store.Runs(ctx, newest)
		if err != nil || len(runs) == 0 {
			return zonetable.Build(nil), err
		}
		filter.Game, filter.Build = []string{runs[0].Game}, []string{runs[0].Build}
	}
	unlimited := filter.Limit == 0
	if unlimited {
		filter.Limit = zoneTableRuns
	}
	runs, err := s.countedRuns(ctx, filter)
	if err != nil {
		return api.ZoneTable{}, err
	}
	if unlimited && len(runs) == zoneTableRuns {
		notes = append(notes, fmt.Sprintf("Only the newest %d runs are covered; select fewer.", zoneTableRuns))
	}
	ids := idsOf(runs)
	for _, id := range filter.ID {
		if !slices.Contains(ids, id) {
			notes = append(notes, fmt.Sprintf("Run %.80q is not stored, or not in the selection.", id))
		}
	}
	paired, err := s.withSummaries(ctx, runs)
	if err != nil {
		return api.ZoneTable{}, err
	}
	table := zonetable.Build(paired)
	table.Notes = append(table.Notes, notes...)
	return table, nil
}
