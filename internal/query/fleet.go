package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge/fleet"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const defaultFleetGroups = 200

// Fleet cuts one game's final runs by a trait, and says which trait sets the slow ones apart.
func (s *Service) Fleet(ctx context.Context, req api.FleetRequest) (api.Fleet, error) {
	by := cmp.Or(req.By, model.TraitGPU)
	if family, _ := model.Undot(by, ""); family == by && !slices.Contains(fleet.Keys(), by) {
		return api.Fleet{}, model.Invalid("cannot cut runs by %.80q; use %s, label.NAME or setting.NAME", by, strings.Join(fleet.Keys(), ", "))
	}
	stored, err := s.Store.Fleet(ctx, req.RunFilter)
	if err != nil {
		return api.Fleet{}, err
	}
	for i := range stored.Runs {
		run := &stored.Runs[i]
		if run.Game != stored.Runs[0].Game {
			return api.Fleet{}, model.Invalid("that matches runs of the games %s and %s; choose the game", stored.Runs[0].Game, run.Game)
		}
		run.Slow = s.Rules.IsSlow(telemetry.Run{Game: run.Game, Device: run.Device, Scenario: run.Scenario}, "", run.FrameMS.P95, run.BudgetMS)
	}
	all := fleet.New(stored)
	answer, groups := all.Overview(by), all.Cut(by)
	answer.GroupCount = len(groups)
	groups = groups[min(req.Offset, len(groups)):]
	groups = groups[:min(cmp.Or(req.Limit, defaultFleetGroups), len(groups))]

	samples := all.Samples(groups)
	var sampled []string
	for _, sample := range samples {
		sampled = append(sampled, sample.Runs()...)
	}
	figures, err := s.wholeRunFigures(ctx, sampled)
	if err != nil {
		return answer, err
	}
	for i, group := range groups {
		row := all.Describe(by, group)
		samples[i].Explain(&row, figures)
		answer.Groups = append(answer.Groups, row)
	}
	return answer, nil
}

func (s *Service) wholeRunFigures(ctx context.Context, ids []string) (map[string]analysis.ZoneSummary, error) {
	const atOnce = 500
	slices.Sort(ids)
	figures := map[string]analysis.ZoneSummary{}
	for some := range slices.Chunk(slices.Compact(ids), atOnce) {
		summaries, err := s.Store.Summaries(ctx, some)
		if err != nil {
			return nil, err
		}
		for id, summary := range summaries {
			figures[id], _ = summary.Zone("")
		}
	}
	return figures, nil
}
