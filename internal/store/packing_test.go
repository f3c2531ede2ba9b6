package store

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

// shapes are the kinds of stat that games send, and some that none should.
func shapes(r *rand.Rand) map[string]func() float32 {
	oneOf := func(values ...float32) func() float32 { return func() float32 { return values[r.IntN(len(values))] } }
	all := map[string]func() float32{
		"constant":  oneOf(0.1),
		"absent":    oneOf(telemetry.Absent(), math.Float32frombits(0xffc00001)),
		"seldom":    oneOf(telemetry.Absent(), 7),
		"zeros":     oneOf(0, float32(math.Copysign(0, -1))),
		"extremes":  oneOf(math.MaxFloat32, -math.MaxFloat32, math.SmallestNonzeroFloat32, telemetry.Absent()),
		"large":     oneOf(1e30, -1e16, 1<<31, 1<<23+1, 1<<22, -1<<22-1, 3),
		"rare":      func() float32 { return float32(r.IntN(100) / 97 * r.IntN(9)) },
		"any float": func() float32 { return float32(6 * math.Exp(0.05*r.NormFloat64())) },
		"any bits":  func() float32 { return math.Float32frombits(r.Uint32()) },
	}
	for width := range 26 {
		for places := width % 2; places < 8; places += 2 {
			all[fmt.Sprintf("%d bits at %d places", width, places)] = func() float32 {
				if width%3 == 0 && r.IntN(9) == 0 {
					return telemetry.Absent()
				}
				return float32(float64(r.IntN(1<<width)-40) / math.Pow10(places))
			}
		}
	}
	return all
}

func shapedBatch(run string, first, frames int) *telemetry.Batch {
	b := batch(run, first, frames)
	all := shapes(rand.New(rand.NewPCG(1, uint64(first))))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		stat := telemetry.Stat{Name: name}
		for range frames {
			stat.Values = append(stat.Values, all[name]())
		}
		b.Stats = append(b.Stats, stat)
	}
	return b
}

// bitsOf tells -0 from 0, and no NaN from another.
func bitsOf(values []float32) (raw []uint32) {
	for _, v := range values {
		if telemetry.IsAbsent(v) {
			v = telemetry.Absent()
		}
		raw = append(raw, math.Float32bits(v))
	}
	return raw
}

func TestPackedValuesComeBackBitForBit(t *testing.T) {
	var p packer
	for frames := 1; frames < 140; frames++ {
		for _, stat := range shapedBatch("r", frames, frames).Stats {
			words := p.pack([]uint32{7, 0}, stat.Values)[2:]
			got := packedStat{frames: frames, words: words}.unpackInto(nil)
			if !canUnpack(words) || !slices.Equal(bitsOf(got), bitsOf(stat.Values)) || len(words) > frames+2 {
				t.Fatalf("%s: %v came back as %v, from %x", stat.Name, stat.Values, got, words)
			}
		}
	}
}

func TestEveryDecimalUnpacksAsItWasChecked(t *testing.T) {
	values := make([]float32, 1)
	for scale := 1; scale < len(powersOfTen); scale++ {
		for number := uint32(0); number <= maxDecimal; number++ {
			unpack(values, []uint32{number, uint32(scale) << scaleShift})
			if checked := float32(number) / float32(powersOfTen[scale]); values[0] != checked {
				t.Fatalf("%d at scale %d unpacks as %v, and was checked as %v", number, scale, values[0], checked)
			}
		}
	}
}

// Stored data is in this form. Never change what is wanted here.
func TestThePackedFormIsFixed(t *testing.T) {
	want := func(words []uint32, values ...float32) {
		t.Helper()
		same(t, "words", new(packer).pack(nil, values), words)
		same(t, "values", packedStat{frames: len(values), words: words}.unpackInto(nil), values)
	}
	want([]uint32{0x40000000}, 2, 2, 2)
	want([]uint32{0xffffffff, 0x102, 0b11_00_10}, 1, -1, 2)
	want([]uint32{6100, 0x10407, 0x7f<<7 | 105<<14}, 6.1, telemetry.Absent(), 6.205)
	want([]uint32{0x40490fdb, 0x001, 0b10}, math.Pi, math.Nextafter32(math.Pi, 4))
	var got []string
	for _, stat := range []string{"game_ms", "gpu_ms", "gpu/BasePass", "pos/x", "Tier/enemy/low"} {
		got = append(got, bundleOf(stat))
	}
	same(t, "bundles", got, []string{"#0", "#5", "#3", "#6", "#0"})
	for _, words := range [][]uint32{{}, {0, 33}, {0, 0x801}, {0, 0x20001}} {
		same(t, "a foreign layout is taken", canUnpack(words), false)
	}
}

// wantStats compares all three ways of reading a run with its batches.
func (f fixture) wantStats(record RunRecord, batches ...*telemetry.Batch) {
	f.t.Helper()
	ctx, id := f.t.Context(), record.Run.ID
	want, replayed, read, viewed := map[string][]uint32{}, map[string][]uint32{}, map[string][]uint32{}, map[string][]uint32{}
	for i, again := range f.replay(record) {
		for _, stat := range batches[i].Stats {
			want[stat.Name] = append(want[stat.Name], bitsOf(stat.Values)...)
		}
		for _, stat := range again.Stats {
			replayed[stat.Name] = append(replayed[stat.Name], bitsOf(stat.Values)...)
		}
	}
	check(f.t, f.EachStat(ctx, must(f.FramesOf(ctx, []RunRecord{record})), func(_ string, stat telemetry.Stat) {
		read[stat.Name] = append(read[stat.Name], bitsOf(stat.Values)...)
	}))
	type value struct {
		name  string
		frame uint64
		value float32
	}
	absent := math.Float32bits(telemetry.Absent())
	for name := range want {
		viewed[name] = slices.Repeat([]uint32{absent}, int(batches[len(batches)-1].EndFrame()))
	}
	for _, v := range must(collect(ctx, f.Store, scanFields(func(v *value) []any { return []any{&v.name, &v.frame, &v.value} }),
		"SELECT name, frame, value FROM stats WHERE run_id = "+quote(id))) {
		if viewed[v.name][v.frame] != absent {
			f.t.Fatalf("the view has %s twice at frame %d", v.name, v.frame)
		}
		viewed[v.name][v.frame] = math.Float32bits(v.value)
	}
	for way, got := range map[string]map[string][]uint32{"replayed": replayed, "read": read, "in the view": viewed} {
		if !maps.EqualFunc(got, want, slices.Equal) {
			same(f.t, way, got, want)
		}
	}
}

func TestEveryWayOfReadingUnpacksAlike(t *testing.T) {
	f := newFixture(t)
	batches := []*telemetry.Batch{shapedBatch("r", 0, 1), shapedBatch("r", 1, 60), shapedBatch("r", 61, 257)}
	record := f.write(batches...)
	f.wantStats(record, batches...)
	some := must(f.Recording(t.Context(), record, []string{"rare", "gpu/fog"}))
	same(t, "stats that were asked for", len(some.Stats), 2)
	same(t, "rows", f.column("SELECT toString(count()) FROM stat_rows"), []string{"24"})
}

func TestRowsFromBeforeBundlesOpenAndCanBeReplaced(t *testing.T) {
	ctx := t.Context()
	open := func() fixture {
		s := must(Open(ctx, Options{DSN: testenv.ClickHouse(t)}))
		t.Cleanup(func() { _ = s.Close() })
		return fixture{s, t}
	}
	const beforeBundles = 10
	old, record := open(), nightly("r", "n1", 1)
	check(t, old.migrateTo(ctx, beforeBundles))
	batches := []*telemetry.Batch{shapedBatch("r", 0, 20), shapedBatch("r", 20, 20)}
	batches[0].Stats[0].Name, batches[1].Stats[0].Name = "tier/enemy/low", "tier/enemy/low"
	var rows [][]any
	for _, b := range batches {
		for _, stat := range b.Stats {
			rows = append(rows, []any{"r", day(1), stat.Name, b.FirstFrame, uint32(20), stat.Values})
		}
		bare := *b
		bare.Stats = nil
		old.write(&bare)
	}
	check(t, old.insert(ctx, "stat_rows", "run_id, run_day, name, first_frame, frames, values", rows))

	// One is upgraded in place, and the other is a backup of it, restored and then upgraded.
	restored := open()
	check(t, restored.Fill(ctx, beforeBundles, func() error {
		for _, table := range []string{"batch_rows", "stat_rows"} {
			var dump bytes.Buffer
			must(old.Dump(ctx, Table{Name: table, lastArrival: day(9)}, &dump))
			must(restored.Load(ctx, table, &dump))
		}
		return nil
	}))
	for _, f := range []fixture{old, restored} {
		check(t, f.Migrate(ctx))
		f.wantStats(record, batches...)
	}
	same(t, "tiers", must(old.NewestTiers(ctx, map[string]uint64{"r": 39})), []NewestValue{{"r", "tier/enemy/low", 390}})

	batches[1] = shapedBatch("r", 20, 30)
	batches[1].Stats[0].Name = "tier/enemy/low"
	check(t, old.NewBatchWriter().Write(ctx, []Arrival{{Batch: batches[1], RunArrived: day(1), Unbundled: true}}))
	old.wantStats(record, batches...)
	check(t, old.conn.Exec(ctx, "OPTIMIZE TABLE stat_rows FINAL"))
	old.wantStats(record, batches...)
}
