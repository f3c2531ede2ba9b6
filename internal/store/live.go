package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// LiveRun is enough of a live run to choose which to show.
type LiveRun struct {
	ID, Game, Build, Device, Machine, Scenario, Match string
	// Troubled means that it has an open finding, and Silent that its next batch is overdue.
	Troubled, Silent bool
}

// LiveRuns lists the live runs, the silent first, then the troubled, and then the oldest.
func (s *Store) LiveRuns(ctx context.Context) ([]LiveRun, error) {
	return collect(ctx, s, scanFields(func(r *LiveRun) []any {
		return []any{&r.ID, &r.Game, &r.Build, &r.Device, &r.Machine, &r.Scenario, &r.Match, &r.Troubled, &r.Silent}
	}), `SELECT run_id, game, build, device, machine, scenario, match,
			toBool(run_id IN (SELECT run_id FROM finding_rows FINAL WHERE state = 'open')) AS troubled, toBool(silent_since IS NOT NULL) AS silent
		FROM run_records FINAL WHERE state = 'live' ORDER BY silent DESC, troubled DESC, arrived, run_id`)
}

// tailsWhere keeps the rows that hold a run's given frame or a later one.
func tailsWhere(from map[string]uint64) string {
	runs := slices.Sorted(maps.Keys(from))
	frames := make([]string, len(runs))
	for i, run := range runs {
		frames[i] = fmt.Sprint(from[run])
	}
	lowest := max(slices.Min(slices.Collect(maps.Values(from))), telemetry.MaxBatchFrames) - telemetry.MaxBatchFrames
	list := quoteList(runs)
	return fmt.Sprintf("run_id IN %s AND first_frame >= %d AND first_frame + frames > transform(run_id, array%s, CAST([%s], 'Array(UInt64)'), toUInt64(0))",
		list, lowest, list, strings.Join(frames, ","))
}

// Tails reads, in one query, each run's timeline from the batch that holds the given frame.
func (s *Store) Tails(ctx context.Context, from map[string]uint64) (map[string]*analysis.Timeline, error) {
	tails := make(map[string]*analysis.Timeline, len(from))
	if len(from) == 0 {
		return tails, nil
	}
	// A timeline skips repeated frames by itself, so this can do without FINAL.
	return tails, s.eachBatchOf(ctx, "batch_rows WHERE "+tailsWhere(from), false, func(b *telemetry.Batch) error {
		if tails[b.Run.ID] == nil {
			tails[b.Run.ID] = new(analysis.Timeline)
		}
		tails[b.Run.ID].Append(b)
		return nil
	})
}

// NewestValue is the last value that a run gave for a stat.
type NewestValue struct {
	Run, Stat string
	Value     float32
}

// NewestTiers returns the runs' tier populations, from the batches that Tails would read.
func (s *Store) NewestTiers(ctx context.Context, from map[string]uint64) ([]NewestValue, error) {
	if len(from) == 0 {
		return nil, nil
	}
	// A run that is not bundled has rows by their stats' names. ILIKE cannot use the table's order, and the two prefixes can.
	rows := "stat_rows WHERE (name = " + quote(tierBundle) + " OR (startsWith(name, 't') OR startsWith(name, 'T')) AND name ILIKE 'tier/%') AND "
	type key struct{ run, stat string }
	newest := map[key]NewestValue{}
	var values []float32
	err := s.eachPackedStatOf(ctx, rows+tailsWhere(from), func(stat packedStat) {
		if !isTier(stat.name) {
			return
		}
		values = slices.DeleteFunc(stat.unpackInto(values), telemetry.IsAbsent)
		if len(values) > 0 {
			newest[key{stat.run, stat.name}] = NewestValue{Run: stat.run, Stat: stat.name, Value: values[len(values)-1]}
		}
	})
	return slices.SortedFunc(maps.Values(newest), func(a, b NewestValue) int {
		return cmp.Or(strings.Compare(a.Run, b.Run), strings.Compare(a.Stat, b.Stat))
	}), err
}
