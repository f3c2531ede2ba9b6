package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/telemd/telemd/telemetry"
)

// BatchKey is what is stored at one first frame of a run.
type BatchKey struct {
	FirstFrame uint64
	Frames     uint32
	Digest     uint64
}

// End is the number of the frame after the batch's last.
func (k BatchKey) End() uint64 { return k.FirstFrame + uint64(k.Frames) }

// BatchKeys returns each run's stored batches, in order.
func (s *Store) BatchKeys(ctx context.Context, runs []string) (map[string][]BatchKey, error) {
	keys := make(map[string][]BatchKey, len(runs))
	if len(runs) == 0 {
		return keys, nil
	}
	c := newBatchColumns()
	err := s.columns.read(ctx,
		"SELECT run_id, first_frame, frames, digest FROM batch_rows FINAL WHERE run_id IN "+quoteList(runs)+" ORDER BY run_id, first_frame",
		proto.Results{{Data: c.run}, {Data: &c.firstFrame}, {Data: &c.frames}, {Data: &c.digest}},
		func(row int) error {
			run := c.run.Row(row)
			keys[run] = append(keys[run], BatchKey{FirstFrame: c.firstFrame[row], Frames: c.frames[row], Digest: c.digest[row]})
			return nil
		})
	return keys, err
}

// batchQuery selects batches, without their stats.
type batchQuery struct {
	runs []string
	// from and to bound the first frame; a to of 0 means no bound.
	from, to uint64
	// allEvents asks for more than the zone, phase and setting events, which every timeline needs.
	allEvents bool
}

func (q batchQuery) where() string {
	to := q.to
	if to == 0 {
		to = math.MaxInt64
	}
	return fmt.Sprintf("run_id IN %s AND first_frame >= %d AND first_frame < %d", quoteList(q.runs), q.from, to)
}

// eachBatch yields batches by run and first frame. Of Run, only ID is set.
// FrameMS is valid during the call that yields it.
func (s *Store) eachBatch(ctx context.Context, q batchQuery, each func(*telemetry.Batch) error) error {
	return s.eachBatchOf(ctx, "batch_rows FINAL WHERE "+q.where(), q.allEvents, each)
}

// eachBatchOf is eachBatch for the rows of any FROM and WHERE clause.
func (s *Store) eachBatchOf(ctx context.Context, rows string, allEvents bool, each func(*telemetry.Batch) error) error {
	c := newBatchColumns()
	results := proto.Results{
		{Data: c.run}, {Data: &c.firstFrame}, {Data: &c.startMS}, {Data: c.zone}, {Data: c.phase}, {Data: c.frameMS}, {Data: c.timeMS},
		{Data: c.eventFrame}, {Data: c.eventKind}, {Data: c.eventName},
	}
	const placing = "arrayFilter((x, k) -> k IN ('zone', 'phase', 'setting'), %s, event_kind)"
	events := fmt.Sprintf(placing+", "+placing+", "+placing, "event_frame", "event_kind", "event_name")
	if allEvents {
		events = "event_frame, event_kind, event_name, event_entity, event_attrs"
		results = append(results, proto.ResultColumn{Data: c.eventEntity}, proto.ResultColumn{Data: c.eventAttrs})
	}
	query := "SELECT run_id, first_frame, start_ms, zone, phase, frame_ms, time_ms, " + events +
		" FROM " + rows + " ORDER BY run_id, first_frame"
	return s.columns.read(ctx, query, results, func(row int) error {
		return each(&telemetry.Batch{
			Run: telemetry.Run{ID: c.run.Row(row)}, FirstFrame: c.firstFrame[row], StartMS: c.startMS[row],
			Zone: c.zone.Row(row), Phase: c.phase.Row(row), FrameMS: c.frameMS.view(row), TimeMS: c.timeMS.Row(row),
			Events: c.events(row, allEvents),
		})
	})
}

func (c *batchColumns) events(row int, whole bool) []telemetry.Event {
	count := c.eventFrame.RowLen(row)
	if count == 0 {
		return nil
	}
	events := make([]telemetry.Event, count)
	for i := range events {
		at := int(c.eventFrame.Offsets[row]) - count + i
		events[i] = telemetry.Event{Frame: c.eventFrame.Data.Row(at), Kind: c.eventKind.Data.Row(at), Name: c.eventName.Data.Row(at)}
		if whole {
			events[i].Entity, events[i].Attrs = c.eventEntity.Data.Row(at), c.eventAttrs.Data.Row(at)
		}
	}
	return events
}

// replayValues bounds the stat values that Replay holds at once. A scope counts as scopeValues of them.
const (
	replayValues = 16 << 20
	scopeValues  = 64
)

// Replay yields a run's stored batches whole and in order. A frame that two of them hold has its scopes in the first.
func (s *Store) Replay(ctx context.Context, record RunRecord, each func(*telemetry.Batch)) error {
	id := record.Run.ID
	keys, err := s.BatchKeys(ctx, []string{id})
	if err != nil {
		return err
	}
	scoped, err := s.scopeRows(ctx, id)
	if err != nil {
		return err
	}
	readings, err := s.newReadingsJoiner(ctx, record)
	if err != nil {
		return err
	}
	scoped = ownedBy(keys[id], scoped)
	for rest := keys[id]; len(rest) > 0; {
		count, scopedCount := 0, 0
		for values := 0; count < len(rest) && values < replayValues; count++ {
			// A batch costs as much again as some sixteen values of each stat.
			values += (int(rest[count].Frames) + 16) * (len(record.Stats) + 1)
			for ; scopedCount < len(scoped) && scoped[scopedCount].Frame < rest[count].End(); scopedCount++ {
				values += scoped[scopedCount].Scopes * scopeValues
			}
		}
		window := batchQuery{runs: []string{id}, from: rest[0].FirstFrame, to: rest[count-1].FirstFrame + 1, allEvents: true}
		batches, err := s.wholeBatches(ctx, record, window)
		if err != nil {
			return err
		}
		if err := s.addScopes(ctx, batches, scoped[:scopedCount]); err != nil {
			return err
		}
		for _, b := range batches {
			readings.join(b)
			b.Stats = record.Renames.Apply(b.Stats)
			each(b)
		}
		rest, scoped = rest[count:], scoped[scopedCount:]
	}
	return nil
}

func (s *Store) wholeBatches(ctx context.Context, record RunRecord, window batchQuery) ([]*telemetry.Batch, error) {
	var batches []*telemetry.Batch
	byFirstFrame := map[uint64]*telemetry.Batch{}
	err := s.eachBatch(ctx, window, func(b *telemetry.Batch) error {
		b.Run, b.FrameMS = record.Run.Run, slices.Clone(b.FrameMS)
		batches, byFirstFrame[b.FirstFrame] = append(batches, b), b
		return nil
	})
	if err != nil {
		return nil, err
	}
	declared := record.declared()
	var unpacked []float32
	err = s.eachPackedStat(ctx, window, nil, func(packed packedStat) {
		if b := byFirstFrame[packed.firstFrame]; b != nil {
			stat := declared(packed.name)
			stat.Values, unpacked = absentValues(len(b.FrameMS)), packed.unpackInto(unpacked)
			copy(stat.Values, unpacked)
			b.Stats = append(b.Stats, stat)
		}
	})
	for _, b := range batches {
		slices.SortFunc(b.Stats, func(a, b telemetry.Stat) int { return strings.Compare(a.Name, b.Name) })
	}
	return batches, err
}

// declared returns a function that makes an empty stat with what its name declared.
func (r RunRecord) declared() func(name string) telemetry.Stat {
	infos := make(map[string]telemetry.StatInfo, len(r.Stats))
	for _, info := range r.Stats {
		infos[info.Name] = info
	}
	return func(name string) telemetry.Stat {
		info := infos[name]
		return telemetry.Stat{Name: name, Unit: info.Unit, Better: info.Better, Parent: info.Parent}
	}
}

func absentValues(count int) []float32 { return slices.Repeat([]float32{telemetry.Absent()}, count) }
