package store

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/telemetry"
)

// A sampler's readings are kept by the second of their run's clock, apart from its batches. They become
// stats as they are read: each frame takes the reading of the second in which it starts.

// Reading is a sensor's value through one second of a run.
type Reading struct {
	Run, Stat string
	Second    uint32
	Value     float32
}

// PutReadings stores readings, each replacing any of its run, stat and second.
func (s *Store) PutReadings(ctx context.Context, readings []Reading) error {
	rows := make([][]any, len(readings))
	for i, r := range readings {
		rows[i] = []any{r.Run, r.Stat, r.Second, r.Value}
	}
	return s.insert(ctx, "reading_rows", "run_id, name, second, value", rows)
}

// sensed holds a run's readings by stat and second.
type sensed map[string]map[uint32]float32

func secondOf(ms float64) uint32 { return uint32(min(max(ms, 0)/1000, math.MaxUint32)) }

// readings reads those of the named stats, or of all, between two times. Most runs have none, and cost no query.
func (s *Store) readings(ctx context.Context, record RunRecord, names []string, fromMS, toMS float64) (sensed, error) {
	var wanted []string
	for _, stat := range record.Stats {
		if hw.Is(stat.Name) && (names == nil || slices.Contains(names, stat.Name)) {
			wanted = append(wanted, stat.Name)
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	found := sensed{}
	_, err := collect(ctx, s, func(rows driver.Rows) (none struct{}, err error) {
		var name string
		var seconds []uint32
		var values []float32
		err = rows.Scan(&name, &seconds, &values)
		found[name] = make(map[uint32]float32, len(seconds))
		for i, second := range seconds {
			found[name][second] = values[i]
		}
		return none, err
	}, fmt.Sprintf(`SELECT name, groupArray(second), groupArray(value) FROM reading_rows FINAL
		WHERE run_id = %s AND name IN %s AND second BETWEEN %d AND %d GROUP BY name`, quote(record.Run.ID), quoteList(wanted), secondOf(fromMS), secondOf(toMS)))
	return found, err
}

// fill gives a stat its readings, in the frames for which the game sent no value itself.
func (r sensed) fill(stat telemetry.Stat, timeMS []float64) {
	bySecond := r[stat.Name]
	for i := 0; i < len(timeMS) && bySecond != nil; i++ {
		if value, has := bySecond[secondOf(timeMS[i])]; has && telemetry.IsAbsent(stat.Values[i]) {
			stat.Values[i] = value
		}
	}
}

// eachSensedStat is eachStoredStat with the runs' readings joined in.
func (s *Store) eachSensedStat(ctx context.Context, runs map[string]*Frames, q batchQuery, names []string, each func(string, telemetry.Stat)) error {
	waiting := map[string]sensed{}
	for id, f := range runs {
		if len(f.TimeMS) == 0 {
			continue
		}
		found, err := s.readings(ctx, f.record, names, slices.Min(f.TimeMS), slices.Max(f.TimeMS))
		if err != nil {
			return err
		}
		if len(found) > 0 {
			waiting[id] = found
		}
	}
	// A run's stats must come together, so those that only a sampler gave follow its others.
	finish := func(run string) {
		for _, name := range slices.Sorted(maps.Keys(waiting[run])) {
			stat := runs[run].record.declared()(name)
			stat.Values = absentValues(len(runs[run].TimeMS))
			waiting[run].fill(stat, runs[run].TimeMS)
			each(run, stat)
		}
		delete(waiting, run)
	}
	var current string
	err := s.eachStoredStat(ctx, runs, q, names, func(run string, stat telemetry.Stat) {
		if run != current {
			finish(current)
			current = run
		}
		waiting[run].fill(stat, runs[run].TimeMS)
		delete(waiting[run], stat.Name)
		each(run, stat)
	})
	if err != nil {
		return err
	}
	finish(current)
	for run := range waiting {
		finish(run)
	}
	return nil
}

// readingsJoiner adds a run's readings to its batches, which it must see in order.
type readingsJoiner struct {
	sensed
	declared func(string) telemetry.Stat
	// clock holds the last frame alone, from which the next batch's times follow.
	clock analysis.Timeline
}

func (s *Store) newReadingsJoiner(ctx context.Context, record RunRecord) (*readingsJoiner, error) {
	found, err := s.readings(ctx, record, nil, 0, math.Inf(1))
	if len(found) == 0 {
		return &readingsJoiner{}, err
	}
	return &readingsJoiner{sensed: found, declared: record.declared()}, err
}

func (j *readingsJoiner) join(b *telemetry.Batch) {
	if len(j.sensed) == 0 || len(b.FrameMS) == 0 {
		return
	}
	t := &j.clock
	held := len(t.Frame)
	skipped := t.Append(b)
	for _, name := range slices.Sorted(maps.Keys(j.sensed)) {
		at := slices.IndexFunc(b.Stats, func(stat telemetry.Stat) bool { return stat.Name == name })
		if at < 0 {
			at, b.Stats = len(b.Stats), append(b.Stats, j.declared(name))
			b.Stats[at].Values = absentValues(len(b.FrameMS))
		}
		j.fill(telemetry.Stat{Name: name, Values: b.Stats[at].Values[skipped:]}, t.TimeMS[held:])
	}
	last := len(t.Frame) - 1
	*t = analysis.Timeline{Frame: t.Frame[last:], TimeMS: t.TimeMS[last:], FrameMS: t.FrameMS[last:], Spans: t.Spans[len(t.Spans)-1:]}
}
