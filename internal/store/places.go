package store

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// Recordings reads the timelines of runs with the named stats, in two queries for them all.
func (s *Store) Recordings(ctx context.Context, records []RunRecord, stats []string) (map[string]*analysis.Recording, error) {
	frames, err := s.FramesOf(ctx, records)
	if err != nil {
		return nil, err
	}
	recordings, stored := make(map[string]*analysis.Recording, len(records)), map[string]bool{}
	for _, record := range records {
		recordings[record.Run.ID] = &analysis.Recording{Run: record.Run.Run, Timeline: frames[record.Run.ID].Timeline}
		for _, stat := range record.Stats {
			if name := record.Renames.Name(stat.Name); slices.ContainsFunc(stats, func(wanted string) bool { return strings.EqualFold(wanted, name) }) {
				stored[stat.Name] = true
			}
		}
	}
	if len(stored) == 0 {
		return recordings, nil
	}
	q := batchQuery{runs: slices.Collect(maps.Keys(frames))}
	return recordings, s.eachStat(ctx, frames, q, slices.Collect(maps.Keys(stored)), func(run string, stat telemetry.Stat) {
		stat.Values = slices.Clone(stat.Values)
		recordings[run].Stats = append(recordings[run].Stats, stat)
	})
}

// Range is the least and the greatest value of a stat.
type Range struct {
	Stat     string
	Min, Max float64
}

// Ranges returns those of some stats, named in lower case, over the play frames of final runs in a zone, or in all for "".
func (s *Store) Ranges(ctx context.Context, runs []string, zone string, stats ...string) ([]Range, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	return collect(ctx, s, scanFields(func(r *Range) []any { return []any{&r.Stat, &r.Min, &r.Max} }),
		"SELECT lowerUTF8(name) AS stat, min(min), max(max) FROM summaries WHERE run_id IN "+quoteList(runs)+
			" AND zone = "+quote(zone)+" AND stat IN "+quoteList(stats)+" GROUP BY stat")
}
