package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/ch-go/proto"
	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// Fleet reads the final runs that match and have play frames, whatever the
// filter's limit. An excluded run counts only if the filter names it.
func (s *Store) Fleet(ctx context.Context, f model.RunFilter) (model.Fleet, error) {
	w := append(runsWhere(f), "state != 'live'")
	if len(f.ID) == 0 {
		w = append(w, "NOT excluded")
	}
	runs := " FROM run_records FINAL WHERE " + w.String()
	var (
		fleet   model.Fleet
		paced   map[string]pacing
		blamed  = map[string][]string{}
		ofTheir = " run_id IN (SELECT run_id" + runs + ")"
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		fleet, err = s.fleetRuns(ctx, runs)
		return err
	})
	group.Go(func() (err error) {
		paced, err = s.fleetPacing(ctx, ofTheir)
		return err
	})
	group.Go(func() error {
		var run, cause proto.ColStr
		hitches := append(findingsWhere(model.FindingFilter{Game: f.Game, Rule: []string{"hitch"}}), "top_cause != ''", ofTheir)
		return s.columns.read(ctx, "SELECT DISTINCT run_id, top_cause FROM finding_rows FINAL WHERE "+hitches.String(),
			proto.Results{{Data: &run}, {Data: &cause}}, func(row int) error {
				id := run.Row(row)
				blamed[id] = append(blamed[id], cause.Row(row))
				return nil
			})
	})
	if err := group.Wait(); err != nil {
		return fleet, err
	}
	for i := range fleet.Runs {
		run := &fleet.Runs[i]
		p := paced[run.ID]
		run.Hitches, run.PacedSeconds, run.BinMS, run.BinFrames, run.HitchCauses = p.hitches, p.seconds, p.binMS, p.binFrames, blamed[run.ID]
	}
	return fleet, nil
}

func (s *Store) fleetRuns(ctx context.Context, runs string) (model.Fleet, error) {
	var (
		fleet            model.Fleet
		id, game         proto.ColStr
		startedMS        proto.ColInt64
		figures          proto.ColFloat64
		budget           proto.ColFloat64
		plain            [9]proto.ColStr
		keys             = [len(plain)]string{"device", "scenario", "machine", "build", "config", "gpu", "cpu", "driver", "os"}
		labels, settings = newPairs(model.LabelPrefix), newPairs(model.SettingPrefix)
		traits           = traitIndex{}
	)
	const withFigures = "WITH JSONExtract(frame_ms, 'Tuple(count Float64, mean Float64, min Float64, p50 Float64, p95 Float64, p99 Float64, max Float64)') AS f "
	figureRows := proto.ColArr[float64]{Data: &figures}
	columns := "run_id, CAST(game, 'String'), toUnixTimestamp64Milli(started), [f.1, f.2, f.3, f.4, f.5, f.6, f.7], budget_ms, " +
		pairsSQL("labels") + ", " + pairsSQL("settings")
	results := proto.Results{
		{Data: &id}, {Data: &game}, {Data: &startedMS}, {Data: &figureRows}, {Data: &budget},
		{Data: &labels.names}, {Data: &labels.values}, {Data: &settings.names}, {Data: &settings.values},
	}
	for i, key := range keys {
		column, isHardware := traitSQL(key)
		if !isHardware {
			column = "CAST(" + key + ", 'String')"
		}
		columns, results = columns+", "+column, append(results, proto.ResultColumn{Data: &plain[i]})
	}
	// Sorting such wide rows would take longer than reading them.
	err := s.columns.read(ctx, withFigures+"SELECT "+columns+runs, results, func(row int) error {
		run := model.FleetRun{ID: id.Row(row), Game: game.Row(row), Device: plain[0].Row(row), Scenario: plain[1].Row(row), BudgetMS: budget[row]}
		from, to := elements(figureRows.Offsets, row)
		f := figures[from:to]
		run.StartedMS, run.FrameMS = startedMS[row], analysis.Distribution{Count: int(f[0]), Mean: f[1], Min: f[2], P50: f[3], P95: f[4], P99: f[5], Max: f[6]}
		if run.FrameMS.Count == 0 || run.BudgetMS <= 0 {
			return nil
		}
		for i, key := range keys {
			traits.of(key).add(len(fleet.Runs), plain[i].RowBytes(row))
		}
		labels.addTo(traits, len(fleet.Runs), row)
		settings.addTo(traits, len(fleet.Runs), row)
		fleet.Runs = appendDoubling(fleet.Runs, run)
		return nil
	})
	fleet.Traits = map[string]map[string][]int{}
	for key, t := range traits {
		for value, members := range t.byValue {
			if fleet.Traits[key] == nil {
				fleet.Traits[key] = make(map[string][]int, len(t.byValue))
			}
			fleet.Traits[key][value] = *members
		}
	}
	return fleet, err
}

// traitIndex lists the runs of each value of each key.
type traitIndex map[string]*traitRuns

func (x traitIndex) of(key string) *traitRuns {
	if x[key] == nil {
		x[key] = &traitRuns{byValue: map[string]*[]int{}}
	}
	return x[key]
}

// traitRuns lists the runs of one key's values. A fleet has millions of settings, so it makes strings only of new ones.
type traitRuns struct{ byValue map[string]*[]int }

func (t *traitRuns) add(run int, value []byte) {
	if len(value) == 0 {
		return
	}
	runs := t.byValue[string(value)]
	if runs == nil {
		runs = new([]int)
		t.byValue[string(value)] = runs
	}
	*runs = appendDoubling(*runs, run)
}

// pairsApart parts the names of a map, and its values. UTF-8 never holds it.
const pairsApart = 0xff

// pairs is a map column, read as one text of names and one of values, which is far quicker than a string for each.
type pairs struct {
	prefix        string
	names, values proto.ColStr
	keys          map[string]*traitRuns
}

func newPairs(prefix string) *pairs { return &pairs{prefix: prefix, keys: map[string]*traitRuns{}} }

func pairsSQL(column string) string {
	return fmt.Sprintf("arrayStringConcat(mapKeys(%[1]s), char(%[2]d)), arrayStringConcat(mapValues(%[1]s), char(%[2]d))", column, pairsApart)
}

func (p *pairs) addTo(x traitIndex, run, row int) {
	names, values := p.names.RowBytes(row), p.values.RowBytes(row)
	for len(values) > 0 {
		var name, value []byte
		name, names = nextText(names)
		value, values = nextText(values)
		key := p.keys[string(name)]
		if key == nil {
			key = x.of(p.prefix + string(name))
			p.keys[string(name)] = key
		}
		key.add(run, value)
	}
}

func nextText(texts []byte) (first, rest []byte) {
	if end := bytes.IndexByte(texts, pairsApart); end >= 0 {
		return texts[:end], texts[end+1:]
	}
	return texts, nil
}

// appendDoubling copies a long list far less often than append does.
func appendDoubling[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}

// pacing is a run's hitches and histogram, as in model.FleetRun.
type pacing struct {
	hitches   int
	seconds   float64
	binMS     []float32
	binFrames []uint32
}

func (s *Store) fleetPacing(ctx context.Context, condition string) (map[string]pacing, error) {
	var (
		id              proto.ColStr
		hitches, frames proto.ColUInt32
		seconds         proto.ColFloat64
		binMS           = newFloatArrays()
		binFrames       = proto.ColArr[uint32]{Data: &frames}
	)
	runs := map[string]pacing{}
	return runs, s.columns.read(ctx, "SELECT run_id, hitches, paced_seconds, bin_ms, bin_frames FROM summary_rows FINAL WHERE"+condition,
		proto.Results{{Data: &id}, {Data: &hitches}, {Data: &seconds}, {Data: binMS}, {Data: &binFrames}},
		func(row int) error {
			from, to := elements(binFrames.Offsets, row)
			runs[id.Row(row)] = pacing{int(hitches[row]), seconds[row], slices.Clone(binMS.view(row)), slices.Clone(frames[from:to])}
			return nil
		})
}
