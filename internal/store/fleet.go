package store

import (
	"context"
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
		pacing  map[string]model.FleetRun
		blamed  = map[string][]string{}
		ofTheir = " run_id IN (SELECT run_id" + runs + ")"
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		fleet, err = s.fleetRuns(ctx, runs)
		return err
	})
	group.Go(func() (err error) {
		pacing, err = s.fleetPacing(ctx, ofTheir)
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
		p := pacing[run.ID]
		run.Hitches, run.PacedSeconds, run.BinMS, run.BinFrames, run.HitchCauses = p.Hitches, p.PacedSeconds, p.BinMS, p.BinFrames, blamed[run.ID]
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
		traits           = traitIndex{byText: map[string]*traitRuns{}}
	)
	const withFigures = "WITH JSONExtract(frame_ms, 'Tuple(count Float64, mean Float64, min Float64, p50 Float64, p95 Float64, p99 Float64, max Float64)') AS f "
	figureRows := proto.ColArr[float64]{Data: &figures}
	columns := "run_id, CAST(game, 'String'), toUnixTimestamp64Milli(started), [f.1, f.2, f.3, f.4, f.5, f.6, f.7], budget_ms, " +
		"mapKeys(labels), mapValues(labels), mapKeys(settings), mapValues(settings)"
	results := proto.Results{
		{Data: &id}, {Data: &game}, {Data: &startedMS}, {Data: &figureRows}, {Data: &budget},
		{Data: &labels.nameRows}, {Data: &labels.valueRows}, {Data: &settings.nameRows}, {Data: &settings.valueRows},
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
		from, to := rowSpan(figureRows.Offsets, row)
		f := figures[from:to]
		run.StartedMS, run.FrameMS = startedMS[row], analysis.Distribution{Count: int(f[0]), Mean: f[1], Min: f[2], P50: f[3], P95: f[4], P99: f[5], Max: f[6]}
		if run.FrameMS.Count == 0 || run.BudgetMS <= 0 {
			return nil
		}
		for i, key := range keys {
			traits.add(len(fleet.Runs), key, nil, plain[i].RowBytes(row))
		}
		labels.addTo(&traits, len(fleet.Runs), row)
		settings.addTo(&traits, len(fleet.Runs), row)
		fleet.Runs = append(fleet.Runs, run)
		return nil
	})
	fleet.Traits = map[string]map[string][]int{}
	for _, t := range traits.byText {
		if fleet.Traits[t.key] == nil {
			fleet.Traits[t.key] = map[string][]int{}
		}
		fleet.Traits[t.key][t.value] = t.runs
	}
	return fleet, err
}

// traitIndex lists the runs of each value. A fleet has millions of settings, so it makes strings only of new ones.
type traitIndex struct {
	byText map[string]*traitRuns
	text   []byte
}

type traitRuns struct {
	key, value string
	runs       []int
}

func (x *traitIndex) add(run int, prefix string, name, value []byte) {
	if len(value) == 0 {
		return
	}
	// UTF-8 never holds the byte that parts them.
	x.text = append(append(append(append(x.text[:0], prefix...), name...), 0xff), value...)
	t := x.byText[string(x.text)]
	if t == nil {
		t = &traitRuns{key: prefix + string(name), value: string(value)}
		x.byText[string(x.text)] = t
	}
	t.runs = append(t.runs, run)
}

// pairs is a map column, read as its names and its values.
type pairs struct {
	prefix              string
	names, values       proto.ColStr
	nameRows, valueRows proto.ColArr[string]
}

func newPairs(prefix string) *pairs {
	p := &pairs{prefix: prefix}
	p.nameRows.Data, p.valueRows.Data = &p.names, &p.values
	return p
}

func (p *pairs) addTo(x *traitIndex, run, row int) {
	for i, to := rowSpan(p.nameRows.Offsets, row); i < to; i++ {
		x.add(run, p.prefix, p.names.RowBytes(i), p.values.RowBytes(i))
	}
}

// rowSpan is where a row of an array column lies among its elements.
func rowSpan(offsets proto.ColUInt64, row int) (from, to int) {
	if row > 0 {
		from = int(offsets[row-1])
	}
	return from, int(offsets[row])
}

// fleetPacing returns runs that have only their hitches and histogram.
func (s *Store) fleetPacing(ctx context.Context, condition string) (map[string]model.FleetRun, error) {
	var (
		id              proto.ColStr
		hitches, frames proto.ColUInt32
		seconds         proto.ColFloat64
		binMS           = newFloatArrays()
		binFrames       = proto.ColArr[uint32]{Data: &frames}
	)
	runs := map[string]model.FleetRun{}
	return runs, s.columns.read(ctx, "SELECT run_id, hitches, paced_seconds, bin_ms, bin_frames FROM summary_rows FINAL WHERE"+condition,
		proto.Results{{Data: &id}, {Data: &hitches}, {Data: &seconds}, {Data: binMS}, {Data: &binFrames}},
		func(row int) error {
			from, to := rowSpan(binFrames.Offsets, row)
			runs[id.Row(row)] = model.FleetRun{
				Hitches: int(hitches[row]), PacedSeconds: seconds[row], BinMS: slices.Clone(binMS.view(row)), BinFrames: slices.Clone(frames[from:to]),
			}
			return nil
		})
}
