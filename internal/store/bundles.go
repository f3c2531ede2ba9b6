package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/cespare/xxhash/v2"
)

// bundles name the rows that share a batch's stats. The engine's inserts, merges
// and reads cost by the row, and a read of one stat costs by the bundle.
var bundles = [...]string{"#0", "#1", "#2", "#3", "#4", "#5", "#6", "#7"}

// tierBundle has all tier populations, which the Live page reads every second.
const tierBundle = "#0"

// bundleOf can never change: a batch that is sent again must replace the same rows.
func bundleOf(stat string) string {
	if isTier(stat) {
		return tierBundle
	}
	return bundles[xxhash.Sum64String(stat)%uint64(len(bundles))]
}

func isTier(stat string) bool {
	const prefix = "tier/"
	return len(stat) >= len(prefix) && stat[len(prefix)-1] == '/' && strings.EqualFold(stat[:len(prefix)], prefix)
}

// statColumns serves both the writing and the reading of stat_rows.
type statColumns struct {
	run, bundle proto.ColStr
	day         proto.ColDate
	firstFrame  proto.ColUInt64
	frames      proto.ColUInt32
	// names and packed have an array for each row, of the elements in name and ofStat.
	names  proto.ColArr[string]
	packed proto.ColArr[[]uint32]
	name   proto.ColStr
	ofStat proto.ColArr[uint32]
	words  proto.ColUInt32
	packer packer
}

func newStatColumns() *statColumns {
	c := new(statColumns)
	c.names.Data, c.packed.Data, c.ofStat.Data = &c.name, &c.ofStat, &c.words
	return c
}

func (c *statColumns) input() proto.Input {
	return proto.Input{
		{Name: "run_id", Data: &c.run}, {Name: "run_day", Data: &c.day}, {Name: "name", Data: &c.bundle},
		{Name: "first_frame", Data: &c.firstFrame}, {Name: "frames", Data: &c.frames},
		{Name: "stat_names", Data: &c.names}, {Name: "packed", Data: &c.packed},
	}
}

// appendStat adds to the row that endRow will end.
func (c *statColumns) appendStat(name string, values []float32) {
	c.name.Append(name)
	c.words = c.packer.pack(c.words, values)
	c.ofStat.Offsets = append(c.ofStat.Offsets, uint64(len(c.words)))
}

func (c *statColumns) endRow(a *Arrival, bundle string) {
	c.run.Append(a.Run.ID)
	c.day = append(c.day, a.day())
	c.bundle.Append(bundle)
	c.firstFrame.Append(a.FirstFrame)
	c.frames.Append(uint32(len(a.FrameMS)))
	c.names.Offsets = append(c.names.Offsets, uint64(c.name.Rows()))
	c.packed.Offsets = append(c.packed.Offsets, uint64(c.name.Rows()))
}

// elements returns where a row of an array column starts and ends in its data.
func elements(offsets proto.ColUInt64, row int) (from, to int) {
	if row > 0 {
		from = int(offsets[row-1])
	}
	return from, int(offsets[row])
}

// packedStat is one stat of one batch. Its words are valid during the call that yields it.
type packedStat struct {
	run, bundle, name string
	firstFrame        uint64
	frames            int
	words             []uint32
}

// unpackInto reuses the memory of values.
func (p packedStat) unpackInto(values []float32) []float32 {
	values = slices.Grow(values[:0], p.frames)[:p.frames]
	unpack(values, p.words)
	return values
}

// eachPackedStat yields by run, bundle and first frame the named stats, as spelled, or all if there are none.
func (s *Store) eachPackedStat(ctx context.Context, q batchQuery, names []string, each func(packedStat)) error {
	// In a run that is not bundled, a row has its stat's name.
	rows, wanted := slices.Clone(names), make(map[string]bool, len(names))
	for _, name := range names {
		rows, wanted[name] = append(rows, bundleOf(name)), true
	}
	slices.Sort(rows)
	w := where{q.where()}
	w.in("name", slices.Compact(rows))
	return s.eachPackedStatOf(ctx, "stat_rows FINAL WHERE "+w.String(), func(stat packedStat) {
		if len(names) == 0 || wanted[stat.name] {
			each(stat)
		}
	})
}

// eachPackedStatOf yields every stat in the rows of any FROM and WHERE clause.
func (s *Store) eachPackedStatOf(ctx context.Context, rows string, each func(packedStat)) error {
	c, plain := newStatColumns(), newFloatArrays()
	var stat packedStat
	// Looking a name up spares a new string for every row.
	known := map[string]string{}
	text := func(raw []byte) string {
		name, met := known[string(raw)]
		if !met {
			name = string(raw)
			known[name] = name
		}
		return name
	}
	var plainWords []uint32
	return s.columns.read(ctx,
		"SELECT run_id, name, first_frame, frames, stat_names, packed, values FROM "+rows+
			" ORDER BY run_id, name, first_frame SETTINGS max_block_size = 1024, max_threads = 1, enable_vertical_final = 0",
		proto.Results{{Data: &c.run}, {Data: &c.bundle}, {Data: &c.firstFrame}, {Data: &c.frames}, {Data: &c.names}, {Data: &c.packed}, {Data: plain}},
		func(row int) error {
			stat.run, stat.bundle = text(c.run.RowBytes(row)), text(c.bundle.RowBytes(row))
			stat.firstFrame, stat.frames = c.firstFrame[row], int(c.frames[row])
			// A row from before bundles has one stat, as floats.
			if values := plain.view(row); len(values) > 0 {
				plainWords = append(plainWords[:0], 0, floatBits<<scaleShift|32)
				for _, v := range values {
					plainWords = append(plainWords, math.Float32bits(v))
				}
				stat.name, stat.frames, stat.words = stat.bundle, len(values), plainWords
				each(stat)
			}
			for at, end := elements(c.packed.Offsets, row); at < end; at++ {
				from, to := elements(c.ofStat.Offsets, at)
				stat.name, stat.words = text(c.name.RowBytes(at)), c.words[from:to]
				if !canUnpack(stat.words) {
					return fmt.Errorf("the values of %s in run %s, from frame %d, are in no form that telemd writes", stat.name, stat.run, stat.firstFrame)
				}
				each(stat)
			}
			return nil
		})
}

// heldBundle keeps a bundle's rows, still packed, until its stats can be taken one at a time.
type heldBundle struct {
	batches []heldBatch
	// stats holds for each batch its index, the count of its words, and those.
	stats    map[string]*[]uint32
	unpacked []float32
}

type heldBatch struct {
	place
	frames int
}

func (h *heldBundle) add(stat packedStat, at place) {
	if batch := (heldBatch{at, stat.frames}); len(h.batches) == 0 || h.batches[len(h.batches)-1] != batch {
		h.batches = append(h.batches, batch)
	}
	held := h.stats[stat.name]
	if held == nil {
		held = new([]uint32)
		h.stats[stat.name] = held
	}
	*held = append(append(*held, uint32(len(h.batches)-1), uint32(len(stat.words))), stat.words...)
}

// take puts a stat's values in their places, and forgets it.
func (h *heldBundle) take(name string, values []float32) {
	for held := *h.stats[name]; len(held) > 0; {
		batch, words := h.batches[held[0]], held[2:2+held[1]]
		held = held[2+len(words):]
		if batch.skipped == 0 && batch.to-batch.from <= batch.frames {
			unpack(values[batch.from:batch.to], words)
			continue
		}
		h.unpacked = packedStat{frames: batch.frames, words: words}.unpackInto(h.unpacked)
		copy(values[batch.from:batch.to], h.unpacked[batch.skipped:])
	}
	if delete(h.stats, name); len(h.stats) == 0 {
		h.batches = h.batches[:0]
	}
}
