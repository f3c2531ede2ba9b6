package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultHeatRuns  = 50
	mostHeatRuns     = 200
	defaultHeatCells = 48
	mostHeatCells    = 256
	// mostHeatFrames bounds one side's memory: past it, older runs are left out.
	mostHeatFrames = 2_000_000
)

// HeatMap returns a stat by the player's place, or its difference between two builds.
func (s *Service) HeatMap(ctx context.Context, req api.HeatMapRequest) (api.HeatMap, error) {
	req.Limit = limitOr(req.Limit, defaultHeatRuns, mostHeatRuns)
	out := api.HeatMap{Stat: cmp.Or(req.Stat, telemetry.FrameStat), Reduce: cmp.Or(req.Reduce, "mean")}
	figure, known := heatFigures[out.Reduce]
	if !known {
		return out, model.Invalid("there is no way to reduce by %.40q; use mean, p95, max or min", out.Reduce)
	}
	if req.Baseline != "" && len(req.Build) == 0 && len(req.ID) == 0 {
		return out, model.Invalid("a baseline needs a build or a run to be subtracted from; set build too")
	}
	var baseline []store.RunRecord
	records, err := s.placedRecords(ctx, req.RunFilter)
	if err == nil && req.Baseline != "" {
		records, baseline, err = s.likeForLike(ctx, records, req)
	}
	if err != nil {
		return out, err
	}
	if len(baseline) > 0 {
		out.Series = new(model.SeriesKeyOf(records[0].Run.Run).Series())
	}
	after, err := s.heatTrails(ctx, records, &out)
	if err != nil {
		return out, err
	}
	before, err := s.heatTrails(ctx, baseline, &api.HeatMap{Stat: out.Stat})
	if err != nil {
		return out, err
	}
	if out.Stat == api.HitchesStat {
		figure, out.Reduce, out.Unit, out.Better = perMinute, "rate", "per minute", telemetry.BetterLower
	}

	out.Runs, out.BaselineRuns = len(after), len(before)
	out.CellSize = cellSize(slices.Concat(after, before), limitOr(req.Cells, defaultHeatCells, mostHeatCells))
	cells := heatCells(after, out, figure)
	if req.Baseline != "" {
		subtractCells(cells, heatCells(before, out, figure))
	}
	out.Cells = sortedCells(cells)
	return out, nil
}

// likeForLike returns both sides' runs in the first series that they share, or
// all of records if they share none. The baseline may be of another branch.
func (s *Service) likeForLike(ctx context.Context, records []store.RunRecord, req api.HeatMapRequest) (after, before []store.RunRecord, err error) {
	for rest := slices.Clone(records); len(rest) > 0; {
		key := model.SeriesKeyOf(rest[0].Run.Run)
		isOfSeries := func(r store.RunRecord) bool { return model.SeriesKeyOf(r.Run.Run) == key }
		before, err = s.placedRecords(ctx, key.Narrow(model.RunFilter{Build: []string{req.Baseline}, Limit: req.Limit}))
		before = slices.DeleteFunc(before, func(r store.RunRecord) bool { return r.Run.Excluded })
		if err != nil || len(before) > 0 {
			return slices.DeleteFunc(rest, func(r store.RunRecord) bool { return !isOfSeries(r) }), before, err
		}
		rest = slices.DeleteFunc(rest, isOfSeries)
	}
	return records, nil, nil
}

// heatTrails reads the runs that have the map's stat, and describes the stat in the map as the newest of them does.
func (s *Service) heatTrails(ctx context.Context, records []store.RunRecord, heat *api.HeatMap) ([]heatTrail, error) {
	var trails []heatTrail
	frames := 0
	for _, record := range records {
		if frames >= mostHeatFrames {
			break
		}
		r, err := s.Store.Recording(ctx, record, []string{"pos/x", "pos/y", heat.Stat})
		if err != nil {
			return nil, err
		}
		values := r.Values(heat.Stat)
		if heat.Stat == api.HitchesStat && !record.Run.Sampled {
			// A hitch keeps its length, so that a cell leads to its worst.
			values = make([]float32, len(r.Frame))
			for _, i := range r.Hitches() {
				values[i] = r.FrameMS[i]
			}
		}
		// A copy of the timeline lets go of the stats.
		trail := newHeatTrail(record.Run.ID, new(r.Timeline), r.Values("pos/x"), r.Values("pos/y"), values)
		if len(trail.samples) == 0 {
			continue
		}
		if len(trails) == 0 {
			info := telemetry.Describe(heat.Stat)
			if i := slices.IndexFunc(r.Stats, func(stat telemetry.Stat) bool { return strings.EqualFold(stat.Name, heat.Stat) }); i >= 0 {
				info = r.Stats[i].Info()
			}
			heat.Unit, heat.Better, heat.BudgetMS = info.Unit, info.Better, record.Run.BudgetMS
		}
		trails, frames = append(trails, trail), frames+len(r.Frame)
	}
	return trails, nil
}

// NewestPlacedRun returns the newest run that matches and reports the player's position.
func (s *Service) NewestPlacedRun(ctx context.Context, filter model.RunFilter) (run model.Run, found bool, err error) {
	filter.Limit = defaultHeatRuns
	records, err := s.placedRecords(ctx, filter)
	if len(records) == 0 {
		return run, false, err
	}
	return records[0].Run, true, nil
}

// placedRecords returns the matching runs that report the player's position, newest first.
func (s *Service) placedRecords(ctx context.Context, filter model.RunFilter) ([]store.RunRecord, error) {
	records, err := s.recordsOf(ctx, filter)
	return slices.DeleteFunc(records, func(record store.RunRecord) bool {
		return record.Run.Expired || len(matchStats(record.AliasedStats(), []string{"pos/x", "pos/y"})) != 2
	}), err
}
