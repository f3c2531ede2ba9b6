package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
	fastjson "github.com/go-json-experiment/json"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

const summaryStatColumns = `stat_zone, stat_name, stat_unit, stat_better, stat_parent,
	stat_count, stat_mean, stat_min, stat_p50, stat_p95, stat_p99, stat_max`

// PutSummaries stores summaries by run id, each replacing its run's old one whole.
func (s *Store) PutSummaries(ctx context.Context, summaries map[string]analysis.Summary) error {
	var rows [][]any
	for run, summary := range summaries {
		var (
			zones, names, units, betters, parents []string
			counts                                []uint64
			means, mins, p50s, p95s, p99s, maxes  []float64
		)
		summary.Zones = slices.Clone(summary.Zones)
		for i, zone := range summary.Zones {
			stats := zone.Stats
			if frames, played := zone.Stat(telemetry.FrameStat); played {
				stats = append([]analysis.StatSummary{frames}, stats...)
			}
			for _, stat := range stats {
				zones, names, counts = append(zones, zone.Zone), append(names, stat.Name), append(counts, uint64(stat.Count))
				units, betters, parents = append(units, stat.Unit), append(betters, stat.Better), append(parents, stat.Parent)
				means, mins, maxes = append(means, stat.Mean), append(mins, stat.Min), append(maxes, stat.Max)
				p50s, p95s, p99s = append(p50s, stat.P50), append(p95s, stat.P95), append(p99s, stat.P99)
			}
			summary.Zones[i].Stats = nil
		}
		head, err := json.Marshal(summary)
		if err != nil {
			return fmt.Errorf("the summary of run %s: %w", run, err)
		}
		rows = append(rows, []any{run, uint16(summary.Method), head, zones, names, units, betters, parents, counts, means, mins, p50s, p95s, p99s, maxes})
	}
	return s.insert(ctx, "summary_rows", "run_id, method, head, "+summaryStatColumns, rows)
}

// Summaries returns the stored summaries of those of the runs that have one.
// If any stats are named, in any letter case, the others are left out; name
// telemetry.FrameStat alone for the frame figures, which are always there.
func (s *Store) Summaries(ctx context.Context, runs []string, stats ...string) (map[string]analysis.Summary, error) {
	summaries := make(map[string]analysis.Summary, len(runs))
	if len(runs) == 0 {
		return summaries, nil
	}
	var run, head proto.ColStr
	err := s.columns.read(ctx, "SELECT run_id, head FROM summary_rows FINAL WHERE run_id IN "+quoteList(runs)+oneThread,
		proto.Results{{Data: &run}, {Data: &head}},
		func(row int) error {
			var summary analysis.Summary
			// This decoder is much the faster, and a trend reads thousands.
			err := fastjson.Unmarshal(head.RowBytes(row), &summary)
			summaries[run.Row(row)] = summary
			return err
		})
	if err != nil || slices.Equal(stats, []string{telemetry.FrameStat}) {
		return summaries, err
	}
	return summaries, s.addStatSummaries(ctx, summaries, runs, stats)
}

// SummaryOutlines is Summaries with no more of the stats than their names, in the whole run.
func (s *Store) SummaryOutlines(ctx context.Context, runs []string) (map[string]analysis.Summary, error) {
	summaries, err := s.Summaries(ctx, runs, telemetry.FrameStat)
	if err != nil || len(runs) == 0 {
		return summaries, err
	}
	var run, name proto.ColStr
	text := sharedText{}
	return summaries, s.columns.read(ctx, "SELECT run_id, stat_name FROM summary_rows FINAL ARRAY JOIN stat_zone, stat_name WHERE stat_zone = '' AND stat_name != "+
		quote(telemetry.FrameStat)+" AND run_id IN "+quoteList(runs)+oneThread,
		proto.Results{{Data: &run}, {Data: &name}},
		func(row int) error {
			if zones := summaries[string(run.RowBytes(row))].Zones; len(zones) > 0 {
				zones[0].Stats = append(zones[0].Stats, analysis.StatSummary{StatInfo: telemetry.StatInfo{Name: text.of(name.RowBytes(row))}})
			}
			return nil
		})
}

func (s *Store) addStatSummaries(ctx context.Context, summaries map[string]analysis.Summary, runs, stats []string) error {
	w := where{"stat_name != " + quote(telemetry.FrameStat)}
	w.in("run_id", runs)
	if len(stats) > 0 {
		lower := make([]string, len(stats))
		for i, name := range stats {
			lower[i] = strings.ToLower(name)
		}
		w.in("lowerUTF8(stat_name)", lower)
	}
	var (
		run, zone, name, unit, better, parent proto.ColStr
		count                                 proto.ColUInt64
		mean, least, p50, p95, p99, most      proto.ColFloat64
	)
	text := sharedText{}
	return s.columns.read(ctx,
		"SELECT run_id, "+summaryStatColumns+" FROM summary_rows FINAL ARRAY JOIN "+summaryStatColumns+" WHERE "+w.String()+oneThread,
		proto.Results{
			{Data: &run}, {Data: &zone}, {Data: &name}, {Data: &unit}, {Data: &better}, {Data: &parent},
			{Data: &count}, {Data: &mean}, {Data: &least}, {Data: &p50}, {Data: &p95}, {Data: &p99}, {Data: &most},
		},
		func(row int) error {
			zones := summaries[string(run.RowBytes(row))].Zones
			for i := range zones {
				if zones[i].Zone == string(zone.RowBytes(row)) {
					zones[i].Stats = append(zones[i].Stats, analysis.StatSummary{
						StatInfo: telemetry.StatInfo{
							Name: text.of(name.RowBytes(row)), Unit: text.of(unit.RowBytes(row)),
							Better: text.of(better.RowBytes(row)), Parent: text.of(parent.RowBytes(row)),
						},
						Distribution: analysis.Distribution{
							Count: int(count[row]), Mean: mean[row], Min: least[row], P50: p50[row], P95: p95[row], P99: p99[row], Max: most[row],
						},
					})
					break
				}
			}
			return nil
		})
}
