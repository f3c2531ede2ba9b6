package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"

	"github.com/telemd/telemd/telemetry"
)

// Arrival is a batch on its way into the store.
type Arrival struct {
	*telemetry.Batch
	// RunArrived is when the run's first batch came. It picks the partition,
	// so it must be the same for every batch of a run.
	RunArrived time.Time
	// Digest tells a repeat from a different batch at the same key.
	Digest uint64
	// Unbundled gives each stat a row of its own. A run that has such rows must go on so, or a batch would not replace them.
	Unbundled bool
}

func (a *Arrival) rowOf(stat string) string {
	if a.Unbundled {
		return stat
	}
	return bundleOf(stat)
}

func (a *Arrival) day() proto.Date { return proto.Date(a.RunArrived.Unix() / (24 * 3600)) }

// BatchWriter inserts batches, keeping its buffers between calls. It is not
// safe for concurrent use.
type BatchWriter struct {
	store   *Store
	stats   *statColumns
	batches *batchColumns
	ofRun   []statOf
	// order is how the last run's stats sorted, as their places.
	order []int
}

// statOf is one stat of one batch.
type statOf struct {
	arrival *Arrival
	stat    *telemetry.Stat
	row     string
}

// NewBatchWriter returns a writer of the caller's own.
func (s *Store) NewBatchWriter() *BatchWriter {
	return &BatchWriter{store: s, stats: newStatColumns(), batches: newBatchColumns()}
}

// Write stores the batches' stats and scopes, and then their own rows, which mark
// them as whole. Each must hold a frame. It sorts arrivals by run and first frame.
func (w *BatchWriter) Write(ctx context.Context, arrivals []Arrival) error {
	slices.SortStableFunc(arrivals, func(a, b Arrival) int {
		return cmp.Or(strings.Compare(a.Run.ID, b.Run.ID), cmp.Compare(a.FirstFrame, b.FirstFrame))
	})
	stats, batches := w.stats.input(), w.batches.input()
	stats.Reset()
	batches.Reset()
	for i := range arrivals {
		a := &arrivals[i]
		w.batches.append(a)
		for i := range a.Stats {
			w.ofRun = append(w.ofRun, statOf{a, &a.Stats[i], a.rowOf(a.Stats[i].Name)})
		}
		if i == len(arrivals)-1 || arrivals[i+1].Run.ID != a.Run.ID {
			w.appendRunStats()
		}
	}
	if err := w.send(ctx, "stat_rows", stats); err != nil {
		return err
	}
	if err := w.writeScopes(ctx, arrivals); err != nil {
		return err
	}
	return w.send(ctx, "batch_rows", batches)
}

// appendRunStats adds one run's stats in the table's order, which costs far
// less here than ClickHouse's sort and copy of the whole insert would. Of two
// at one key the later stays last.
func (w *BatchWriter) appendRunStats() {
	inTableOrder := func(i, j int) int {
		return cmp.Or(strings.Compare(w.ofRun[i].row, w.ofRun[j].row), cmp.Compare(i, j))
	}
	// Runs of one game list their stats alike, so the last order mostly needs only checking.
	if len(w.order) != len(w.ofRun) {
		w.order = w.order[:0]
		for place := range w.ofRun {
			w.order = append(w.order, place)
		}
	}
	slices.SortFunc(w.order, inTableOrder)
	for i, place := range w.order {
		s := &w.ofRun[place]
		w.stats.appendStat(s.stat.Name, s.stat.Values)
		if i == len(w.order)-1 || w.ofRun[w.order[i+1]].arrival != s.arrival || w.ofRun[w.order[i+1]].row != s.row {
			w.stats.endRow(s.arrival, s.row)
		}
	}
	clear(w.ofRun)
	w.ofRun = w.ofRun[:0]
}

func (w *BatchWriter) send(ctx context.Context, table string, input proto.Input) error {
	if input[0].Data.Rows() == 0 {
		return nil
	}
	// Repeats are rare, and reads and merges drop them anyway; looking for them costs a tenth of the insert.
	settings := []ch.Setting{{Key: "optimize_on_insert", Value: "0"}}
	if err := w.store.columns.do(ctx, ch.Query{Body: input.Into(table), Input: input, Settings: settings}); err != nil {
		return fmt.Errorf("writing %s: %w", table, err)
	}
	return nil
}

// batchColumns serves both the writing and the reading of batch_rows.
type batchColumns struct {
	run                     *proto.ColStr
	zone, phase             *proto.ColLowCardinality[string]
	day                     proto.ColDate
	firstFrame, digest      proto.ColUInt64
	frames                  proto.ColUInt32
	startMS                 proto.ColFloat64
	frameMS                 *floatArrays
	timeMS                  *proto.ColArr[float64]
	eventFrame, eventEntity *proto.ColArr[uint64]
	eventKind, eventName    *proto.ColArr[string]
	eventAttrs              *proto.ColArr[map[string]string]
}

func newBatchColumns() *batchColumns {
	return &batchColumns{
		run: new(proto.ColStr), zone: lowCardinality(), phase: lowCardinality(),
		frameMS: newFloatArrays(), timeMS: new(proto.ColFloat64).Array(),
		eventFrame: new(proto.ColUInt64).Array(), eventEntity: new(proto.ColUInt64).Array(),
		eventKind: new(proto.ColStr).Array(), eventName: new(proto.ColStr).Array(), eventAttrs: textMaps(),
	}
}

func (c *batchColumns) input() proto.Input {
	return proto.Input{
		{Name: "run_id", Data: c.run}, {Name: "run_day", Data: &c.day}, {Name: "first_frame", Data: &c.firstFrame},
		{Name: "frames", Data: &c.frames}, {Name: "digest", Data: &c.digest}, {Name: "start_ms", Data: &c.startMS},
		{Name: "zone", Data: c.zone}, {Name: "phase", Data: c.phase}, {Name: "frame_ms", Data: c.frameMS}, {Name: "time_ms", Data: c.timeMS},
		{Name: "event_frame", Data: c.eventFrame}, {Name: "event_kind", Data: c.eventKind}, {Name: "event_name", Data: c.eventName},
		{Name: "event_entity", Data: c.eventEntity}, {Name: "event_attrs", Data: c.eventAttrs},
	}
}

func (c *batchColumns) append(a *Arrival) {
	c.run.Append(a.Run.ID)
	c.day = append(c.day, a.day())
	c.firstFrame.Append(a.FirstFrame)
	c.frames.Append(uint32(len(a.FrameMS)))
	c.digest.Append(a.Digest)
	c.startMS.Append(a.StartMS)
	c.zone.Append(a.Zone)
	c.phase.Append(a.Phase)
	c.frameMS.Append(a.FrameMS)
	c.timeMS.Append(a.TimeMS)
	appendEach(c.eventFrame, a.Events, func(e *telemetry.Event) uint64 { return e.Frame })
	appendEach(c.eventKind, a.Events, func(e *telemetry.Event) string { return e.Kind })
	appendEach(c.eventName, a.Events, func(e *telemetry.Event) string { return e.Name })
	appendEach(c.eventEntity, a.Events, func(e *telemetry.Event) uint64 { return e.Entity })
	appendEach(c.eventAttrs, a.Events, func(e *telemetry.Event) map[string]string { return e.Attrs })
}

// appendEach adds one row to an array column, with an element for each item.
func appendEach[Item, T any](column *proto.ColArr[T], items []Item, field func(*Item) T) {
	for i := range items {
		column.Data.Append(field(&items[i]))
	}
	column.Offsets = append(column.Offsets, uint64(column.Data.Rows()))
}

// Overlap says how many leading frames of a batch an earlier batch also holds.
type Overlap struct {
	Run        string
	FirstFrame uint64
	Repeated   uint32
}

// PutOverlaps makes the SQL views leave the repeated frames out.
func (s *Store) PutOverlaps(ctx context.Context, overlaps []Overlap) error {
	rows := make([][]any, len(overlaps))
	for i, o := range overlaps {
		rows[i] = []any{o.Run, o.FirstFrame, o.Repeated}
	}
	return s.insert(ctx, "overlap_rows", "run_id, first_frame, repeated", rows)
}
