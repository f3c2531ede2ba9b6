package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultHeatCells = 48
	mostHeatCells    = 256
	// A map reads its runs in lots of at most these sizes, which bound its memory.
	heatLotRuns   = 200
	heatLotFrames = 1 << 19
)

// HeatMap returns a stat by the player's place, or its difference between two builds.
func (s *Service) HeatMap(ctx context.Context, req api.HeatMapRequest) (api.HeatMap, error) {
	out := api.HeatMap{Stat: cmp.Or(req.Stat, telemetry.FrameStat), Reduce: cmp.Or(req.Reduce, "mean"), Zone: req.Zone}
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
	describeStat(&out, records)
	if out.Stat == api.HitchesStat {
		figure, out.Reduce, out.Unit, out.Better = perMinute, "rate", "per minute", telemetry.BetterLower
	}
	whole, err := s.extentOf(ctx, slices.Concat(records, baseline), out)
	if err != nil {
		return out, err
	}
	out.CellSize = whole.cellSize(limitOr(req.Cells, defaultHeatCells, mostHeatCells))
	after, before := heatGrid{&out, map[heatKey]*heatBin{}}, heatGrid{&out, map[heatKey]*heatBin{}}
	if out.Runs, err = s.eachTrail(ctx, records, out.Stat, after.add); err != nil {
		return out, err
	}
	if out.BaselineRuns, err = s.eachTrail(ctx, baseline, out.Stat, before.add); err != nil {
		return out, err
	}
	cells := after.cells(figure)
	if req.Baseline != "" {
		subtractCells(cells, before.cells(figure))
	}
	out.Cells = sortedCells(cells)
	out.Level, err = s.levelUnder(ctx, records, req.Zone)
	return out, err
}

// likeForLike returns both sides' runs in the first series that they share, or
// all of records if they share none. The baseline may be of another branch.
func (s *Service) likeForLike(ctx context.Context, records []store.RunRecord, req api.HeatMapRequest) (after, before []store.RunRecord, err error) {
	for rest := slices.Clone(records); len(rest) > 0; {
		key := model.SeriesKeyOf(rest[0].Run.Run)
		isOfSeries := func(r store.RunRecord) bool { return model.SeriesKeyOf(r.Run.Run) == key }
		before, err = s.placedRecords(ctx, key.Narrow(model.RunFilter{Build: []string{req.Baseline}, Traits: req.Traits, Limit: req.Limit}))
		before = slices.DeleteFunc(before, func(r store.RunRecord) bool { return r.Run.Excluded })
		if err != nil || len(before) > 0 {
			return slices.DeleteFunc(rest, func(r store.RunRecord) bool { return !isOfSeries(r) }), before, err
		}
		rest = slices.DeleteFunc(rest, isOfSeries)
	}
	return records, nil, nil
}

// describeStat describes the map's stat as the newest run that has it does.
func describeStat(heat *api.HeatMap, records []store.RunRecord) {
	info := telemetry.Describe(heat.Stat)
	for _, record := range records {
		stats := record.AliasedStats()
		if i := slices.IndexFunc(stats, func(stat telemetry.StatInfo) bool { return strings.EqualFold(stat.Name, heat.Stat) }); i >= 0 {
			info = telemetry.Stat{Name: stats[i].Name, Unit: stats[i].Unit, Better: stats[i].Better, Parent: stats[i].Parent}.Info()
			break
		}
	}
	if len(records) > 0 {
		heat.Unit, heat.Better, heat.BudgetMS = info.Unit, info.Better, records[0].Run.BudgetMS
	}
}

// extentOf finds where runs went: from the summaries of final ones, and the frames of live ones.
func (s *Service) extentOf(ctx context.Context, records []store.RunRecord, heat api.HeatMap) (extent, error) {
	whole := extent{}
	var final []string
	var live []store.RunRecord
	for _, record := range records {
		if record.Run.State == model.RunLive {
			live = append(live, record)
		} else {
			final = append(final, record.Run.ID)
		}
	}
	for some := range slices.Chunk(final, heatLotRuns) {
		ranges, err := s.Store.Ranges(ctx, some, heat.Zone, posX, posY)
		if err != nil {
			return nil, err
		}
		for _, r := range ranges {
			whole.include(r.Stat, r.Min, r.Max)
		}
	}
	_, err := s.eachTrail(ctx, live, telemetry.FrameStat, func(t heatTrail) bool {
		lowX, lowY, highX, highY := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
		t.each(heat.Zone, func(i int, _ string) {
			x, y := float64(t.x[i]), float64(t.y[i])
			lowX, lowY, highX, highY = min(lowX, x), min(lowY, y), max(highX, x), max(highY, y)
		})
		whole.include(posX, lowX, highX)
		whole.include(posY, lowY, highY)
		return true
	})
	return whole, err
}

// eachTrail yields the runs in their order, and counts those that use accepts.
func (s *Service) eachTrail(ctx context.Context, records []store.RunRecord, stat string, use func(heatTrail) bool) (used int, err error) {
	for len(records) > 0 {
		size, frames := 0, uint64(0)
		for ; size < min(len(records), heatLotRuns) && frames < heatLotFrames; size++ {
			frames += records[size].Run.Frames
		}
		lot, err := s.Store.Recordings(ctx, records[:size], []string{posX, posY, stat})
		if err != nil {
			return used, err
		}
		for _, record := range records[:size] {
			if use(newHeatTrail(lot[record.Run.ID], stat)) {
				used++
			}
		}
		records = records[size:]
	}
	return used, nil
}

// levelUnder returns the picture that suits all the runs, if there is one: a zone's before a scenario's before the game's.
func (s *Service) levelUnder(ctx context.Context, records []store.RunRecord, zone string) (*model.Level, error) {
	if len(records) == 0 {
		return nil, nil
	}
	levels, err := s.Store.Levels(ctx, []string{records[0].Run.Game})
	levels = slices.DeleteFunc(levels, func(l model.Level) bool {
		return l.Zone != "" && l.Zone != zone || slices.ContainsFunc(records, func(r store.RunRecord) bool {
			return r.Run.Game != l.Game || l.Scenario != "" && l.Scenario != r.Run.Scenario
		})
	})
	if len(levels) == 0 {
		return nil, err
	}
	return new(slices.MaxFunc(levels, func(a, b model.Level) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Scenario, b.Scenario))
	})), nil
}

// NewestPlacedRun returns the newest run that matches and reports the player's position.
func (s *Service) NewestPlacedRun(ctx context.Context, filter model.RunFilter) (run model.Run, found bool, err error) {
	filter.Limit = heatLotRuns
	records, err := s.placedRecords(ctx, filter)
	if len(records) == 0 {
		return run, false, err
	}
	return records[0].Run, true, nil
}

// placedRecords returns the matching runs that report the player's position, newest first.
func (s *Service) placedRecords(ctx context.Context, filter model.RunFilter) (placed []store.RunRecord, err error) {
	ids, err := s.Store.Distinct(ctx, "id", filter)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(ids, heatLotRuns) {
		records, err := s.recordsOf(ctx, model.RunFilter{ID: some})
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if !record.Run.Expired && len(matchStats(record.AliasedStats(), []string{posX, posY})) == 2 {
				// Thousands are held at once, and a map needs none of these.
				record.Tracking, record.Run.Settings, record.Run.Labels = nil, nil, nil
				placed = append(placed, record)
			}
		}
	}
	return placed, nil
}
