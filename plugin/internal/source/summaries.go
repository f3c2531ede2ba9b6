package source

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// zoneRow is the figures of one zone of one run, or of the whole of it.
type zoneRow struct {
	run model.Run
	analysis.ZoneSummary
}

// zoneRows reads the zones that the query names. If it names none, it reads
// each run's whole or each run's zones; a run with no zones gives its whole.
func (s *Source) zoneRows(ctx context.Context, r request, whole bool) ([]zoneRow, error) {
	runs, err := s.summaries(ctx, r)
	var rows []zoneRow
	for _, run := range runs {
		for _, zone := range run.Summary.Zones {
			wanted := (zone.Zone == "") == whole || len(run.Summary.Zones) == 1
			if named := r.Filter["zone"]; named != nil {
				wanted = slices.Contains(named, zone.Zone)
			}
			if wanted && zone.FrameMS.Count > 0 {
				rows = append(rows, zoneRow{run.Run, zone})
			}
		}
	}
	return rows, err
}

// summaries reads final runs' figures in one call. A live run's take a call each.
func (s *Source) summaries(ctx context.Context, r request) ([]api.RunSummary, error) {
	runs, err := get[[]model.Run](ctx, s, "/runs", r.runFilter())
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	wanted := api.SummariesRequest{RunFilter: r.runFilter(), Stat: r.Stats}
	switch {
	case len(r.Stats) == 0:
		wanted.Stat = []string{telemetry.FrameStat}
	case hasPattern(r.Stats):
		wanted.Stat = nil
	}
	final, err := get[[]api.RunSummary](ctx, s, "/summaries", wanted)
	if err != nil {
		return nil, err
	}
	all := make([]api.RunSummary, len(runs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, run := range runs {
		if at := slices.IndexFunc(final, func(f api.RunSummary) bool { return f.Run.ID == run.ID }); at >= 0 {
			all[i] = final[at]
			continue
		}
		group.Go(func() error {
			detail, err := get[api.RunDetail](ctx, s, "/runs/"+run.ID, nil)
			all[i] = api.RunSummary{Run: run, Summary: detail.Summary}
			return err
		})
	}
	return all, group.Wait()
}

func (s *Source) zones(ctx context.Context, r request) (data.Frames, error) {
	rows, err := s.zoneRows(ctx, r, r.WholeRun)
	if err != nil {
		return nil, err
	}
	return r.table(slices.Concat(
		runColumns(s, rows, func(z zoneRow) model.Run { return z.run }),
		[]*data.Field{column("zone", rows, func(z zoneRow) string { return z.Zone })},
		r.figures(slices.Concat(
			[]*data.Field{
				number("seconds", unitSeconds, rows, func(z zoneRow) float64 { return z.Seconds }),
				number("fps", unitFPS, rows, func(z zoneRow) float64 { return z.Metrics.AverageFPS }),
				number("low_1", unitFPS, rows, func(z zoneRow) float64 { return z.Metrics.Low1.Average }),
			},
			distributionColumns(unitMS, rows, func(z zoneRow) analysis.Distribution { return z.FrameMS }),
			[]*data.Field{
				shareOfBudget(rows, func(z zoneRow) (float64, float64) { return z.FrameMS.P95, 1000 / z.TargetFPS }),
				number("over_budget", unitPercent, rows, func(z zoneRow) float64 { return 100 * z.Metrics.OverBudget }),
				limited(number("hitches_per_minute", unitCount, rows, hitchesPerMinute), 1),
			},
		)...),
		statColumns(rows, r.Stats, r.Reduce),
	), runKeys("zone")...), nil
}

func hitchesPerMinute(z zoneRow) float64 {
	if z.Metrics.Pacing == nil {
		return math.NaN()
	}
	return z.Metrics.Pacing.HitchesPerMinute
}

func statColumns(rows []zoneRow, patterns []string, figure string) (fields []*data.Field) {
	found := map[string]telemetry.StatInfo{}
	for _, row := range rows {
		for _, stat := range row.Stats {
			if pattern.AnyGlob(patterns, stat.Name) {
				found[strings.ToLower(stat.Name)] = stat.StatInfo
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		fields = append(fields, number(found[key].Name, grafanaUnit(found[key].Unit), rows, func(z zoneRow) float64 {
			stat, _ := z.Stat(key)
			return reduce(stat.Distribution, figure)
		}))
	}
	return fields
}

func (s *Source) stats(ctx context.Context, r request) (data.Frames, error) {
	zones, err := s.zoneRows(ctx, r, true)
	if err != nil {
		return nil, err
	}
	type row struct {
		run, zone string
		analysis.StatSummary
	}
	var rows []row
	units := map[string]bool{}
	for _, zone := range zones {
		frame, _ := zone.Stat(telemetry.FrameStat)
		for _, stat := range append([]analysis.StatSummary{frame}, zone.Stats...) {
			if stat.Count > 0 && pattern.AnyGlob(r.Stats, stat.Name) {
				rows, units[stat.Unit] = append(rows, row{zone.run.ID, zone.Zone, stat}), true
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.Mean, a.Mean) })
	unit := ""
	if len(units) == 1 {
		unit = grafanaUnit(rows[0].Unit)
	}
	return r.table(append([]*data.Field{
		column("stat", rows, func(x row) string { return x.Name }),
		column("unit", rows, func(x row) string { return x.Unit }),
		s.runLinked(column("run", rows, func(x row) string { return x.run })),
		column("zone", rows, func(x row) string { return x.zone }),
	}, r.figures(distributionColumns(unit, rows, func(x row) analysis.Distribution { return x.Distribution })...)...), "stat", "run", "zone"), nil
}

func hasPattern(stats []string) bool {
	return slices.ContainsFunc(stats, func(stat string) bool { return strings.Contains(stat, "*") })
}
