package store

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

// batch has frames that each take as many ms as their number, and a stat that is ten times that.
func batch(run string, first, frames int, events ...telemetry.Event) *telemetry.Batch {
	b := &telemetry.Batch{Run: telemetry.Run{ID: run}, FirstFrame: uint64(first), Events: events, Stats: []telemetry.Stat{{Name: "gpu/Fog"}}}
	for frame := first; frame < first+frames; frame++ {
		b.FrameMS, b.Stats[0].Values = append(b.FrameMS, float32(frame)), append(b.Stats[0].Values, float32(10*frame))
	}
	return b
}

// write stores batches in one insert, and returns a record of the first one's run.
func (f fixture) write(batches ...*telemetry.Batch) RunRecord {
	f.t.Helper()
	record := nightly(batches[0].Run.ID, "n1", 1)
	// The timelines of final runs are cached.
	record.Run.State = model.RunLive
	for _, stat := range batches[0].Stats {
		record.Stats = append(record.Stats, telemetry.StatInfo{Name: stat.Name, Unit: stat.Unit, Better: stat.Better, Parent: stat.Parent})
	}
	var arrivals []Arrival
	for _, b := range batches {
		arrivals = append(arrivals, Arrival{Batch: b, RunArrived: day(1), Digest: uint64(len(b.FrameMS))})
	}
	check(f.t, f.NewBatchWriter().Write(f.t.Context(), arrivals))
	return record
}

func (f fixture) replay(record RunRecord) (batches []*telemetry.Batch) {
	f.t.Helper()
	check(f.t, f.Replay(f.t.Context(), record, func(b *telemetry.Batch) { batches = append(batches, b) }))
	return batches
}

func (f fixture) column(query string) []string {
	return must(collect(f.t.Context(), f.Store, scanOne[string], query))
}

func TestBatches(t *testing.T) {
	db := newFixture(t).Store
	run := func(name string, test func(t *testing.T, f fixture)) {
		t.Run(name, func(t *testing.T) { test(t, fixture{db, t}) })
	}

	run("come back whole and in order", func(t *testing.T, f fixture) {
		first, second := batch("whole", 0, 3), batch("whole", 3, 2, telemetry.Event{Frame: 4, Kind: "tier", Name: "enemy", Entity: 1 << 60, Attrs: map[string]string{"to": "low"}})
		first.Stats[0].Values[1] = telemetry.Absent()
		second.StartMS, second.Zone, second.Phase, second.TimeMS = 3, "crypt", "menu", []float64{3, 9}
		record := f.write(second, batch("another", 0, 9), first)
		first.Run, second.Run = record.Run.Run, record.Run.Run
		same(t, "replay", f.replay(record), []*telemetry.Batch{first, second})
		same(t, "the stats view", f.column("SELECT toString(frame) FROM stats WHERE run_id = 'whole' ORDER BY frame"), []string{"0", "2", "3", "4"})
	})

	run("count once, and the longer stays", func(t *testing.T, f fixture) {
		f.write(batch("again", 0, 2), batch("again", 0, 2))
		f.write(batch("again", 0, 4))
		record := f.write(batch("again", 0, 2))
		same(t, "keys", must(f.BatchKeys(t.Context(), []string{"again", "none"})), map[string][]BatchKey{"again": {{Frames: 4, Digest: 4}}})
		same(t, "values", must(f.Recording(t.Context(), record, []string{"GPU/fog"})).Values("gpu/Fog"), []float32{0, 10, 20, 30})
	})

	run("of a long live run show as they are added or lengthened", func(t *testing.T, f fixture) {
		const long = fewLiveFrames
		for _, step := range []struct {
			batches []*telemetry.Batch
			frames  int
		}{
			{[]*telemetry.Batch{batch("long", 0, long)}, long},
			{[]*telemetry.Batch{batch("long", long, 2)}, long + 2},
			{[]*telemetry.Batch{batch("long", long, 5)}, long + 5},
			{[]*telemetry.Batch{batch("long", long, 7), batch("long", long+7, 1)}, long + 8},
		} {
			record := f.write(step.batches...)
			record.Run.Frames = uint64(step.frames)
			same(t, "frames", len(must(f.Frames(t.Context(), record)).Frame), step.frames)
		}
	})

	run("that overlap give each frame once", func(t *testing.T, f fixture) {
		marker := telemetry.Event{Frame: 3, Kind: "marker", Name: "boss"}
		record := f.write(batch("overlap", 0, 4, marker), batch("overlap", 2, 4, marker), batch("overlap", 8, 1))
		check(t, f.PutOverlaps(t.Context(), []Overlap{{Run: "overlap", FirstFrame: 2, Repeated: 2}}))
		r := must(f.Recording(t.Context(), record, []string{"gpu/Fog"}))
		same(t, "frames", r.Frame, []uint64{0, 1, 2, 3, 4, 5, 8})
		same(t, "values", r.Values("gpu/Fog"), []float32{0, 10, 20, 30, 40, 50, 80})
		same(t, "events", must(f.Events(t.Context(), "overlap", model.EventFilter{})), []telemetry.Event{marker})
		same(t, "the frames view", f.column("SELECT toString(count()) FROM frames WHERE run_id = 'overlap'"), []string{"7"})
		var part []float32
		check(t, must(f.Frames(t.Context(), record)).EachStatWithin(t.Context(), []string{"gpu/Fog"}, 3, 7, func(s telemetry.Stat) { part = s.Values }))
		same(t, "a stretch", part, []float32{30, 40, 50, 80})
	})

	run("are unseen until their own row is written", func(t *testing.T, f fixture) {
		record := f.write(batch("torn", 0, 2))
		check(t, f.insert(t.Context(), "stat_rows", "run_id, run_day, name, first_frame, frames, values",
			[][]any{{"torn", day(1), "gpu/Fog", uint64(2), uint32(2), []float32{7, 7}}}))
		same(t, "values", must(f.Recording(t.Context(), record, []string{"gpu/Fog"})).Values("gpu/Fog"), []float32{0, 10})
		same(t, "batches", len(f.replay(record)), 1)
	})

	run("of many runs are read together, each under its own renames", func(t *testing.T, f fixture) {
		two := batch("many-a", 0, 2)
		two.Stats = append(two.Stats, telemetry.Stat{Name: "MistUs", Values: []float32{1000, 2000}})
		a, b := f.write(two), f.write(batch("many-b", 5, 1))
		a.Renames = alias.Renames{"MistUs": {To: "gpu/fog", Scale: 0.001}}
		got := map[string][]float32{}
		check(t, f.EachStat(t.Context(), must(f.FramesOf(t.Context(), []RunRecord{a, b})), func(run string, stat telemetry.Stat) {
			got[run+" "+stat.Name] = slices.Clone(stat.Values)
		}))
		same(t, "stats", got, map[string][]float32{"many-a gpu/Fog": {1, 12}, "many-b gpu/Fog": {50}})
		same(t, "replayed", f.replay(a)[0].Stats[0].Values, []float32{1, 12})
		frames := map[string]int{}
		check(t, f.EachTimeline(t.Context(), []string{"many-a", "many-b", "none"}, func(run string, t *analysis.Timeline) { frames[run] = len(t.Frame) }))
		same(t, "timelines", frames, map[string]int{"many-a": 2, "many-b": 1})
	})

	run("give a live run's tail", func(t *testing.T, f fixture) {
		early, late := batch("tail", 0, 3), batch("tail", 3, 3)
		early.Stats[0].Name, late.Stats[0].Name, late.Stats[0].Values[2] = "Tier/enemy/low", "Tier/enemy/low", telemetry.Absent()
		f.write(early, late)
		from := map[string]uint64{"tail": 4}
		same(t, "frames", must(f.Tails(t.Context(), from))["tail"].Frame, []uint64{3, 4, 5})
		same(t, "tiers", must(f.NewestTiers(t.Context(), from)), []NewestValue{{"tail", "Tier/enemy/low", 40}})
	})

	run("give the events that a filter asks for", func(t *testing.T, f fixture) {
		events := []telemetry.Event{
			{Frame: 1, Kind: "tier", Name: "enemy", Entity: 7}, {Frame: 1, Kind: "spawn", Name: "bat", Entity: 8},
			{Frame: 4, Kind: "tier", Name: "enemy", Entity: 8}, {Frame: 5, Kind: "tier", Name: "enemy", Entity: 8},
		}
		f.write(batch("events", 0, 3, events[:2]...), batch("events", 3, 3, events[2:]...))
		want := func(filter model.EventFilter, want []telemetry.Event) {
			t.Helper()
			same(t, "events", must(f.Events(t.Context(), "events", filter)), want)
		}
		want(model.EventFilter{}, events)
		want(model.EventFilter{FromFrame: 2, ToFrame: 4}, events[2:3])
		want(model.EventFilter{Entity: 8, Kind: []string{"tier"}}, events[2:])
		want(model.EventFilter{Name: []string{"bat"}}, events[1:2])
		want(model.EventFilter{Limit: 2, Offset: 1}, events[1:3])
		same(t, "agents", must(f.Agents(t.Context(), "events", 5)), []model.Agent{{Entity: "8", System: "enemy", Changes: 2}, {Entity: "7", System: "enemy", Changes: 1}})
	})
}
