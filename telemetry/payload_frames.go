package telemetry

import (
	"errors"
	"fmt"
	"math"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

// framePayload is Batch.FrameMS and Batch.TimeMS.
type framePayload struct{}

func (framePayload) toJSON(b *Batch, j *jsonBatch) {
	j.FrameMS, j.TimeMS = toJSONFloats(b.FrameMS), b.TimeMS
}

func (framePayload) fromJSON(b *Batch, j *jsonBatch) {
	b.FrameMS, b.TimeMS = fromJSONFloats(j.FrameMS), j.TimeMS
	if len(b.FrameMS) == 0 {
		b.FrameMS = fromJSONFloats(j.CamelFrameMS)
	}
	if len(b.TimeMS) == 0 {
		b.TimeMS = j.CamelTimeMS
	}
}

func (framePayload) toProto(b *Batch, m *wirepb.Batch) { m.FrameMs, m.TimeMs = b.FrameMS, b.TimeMS }

func (framePayload) fromProto(b *Batch, m *decodedProto) { b.FrameMS, b.TimeMS = m.FrameMs, m.TimeMs }

func (framePayload) normalize(*Batch) {}

func (framePayload) extend(b, next *Batch) {
	b.FrameMS, b.TimeMS = append(b.FrameMS, next.FrameMS...), append(b.TimeMS, next.TimeMS...)
}

func (framePayload) digest(b *Batch, d *digester) {
	d.floats(b.FrameMS)
	for _, ms := range b.TimeMS {
		d.number(math.Float64bits(ms))
	}
}

func (framePayload) check(b *Batch) error {
	switch n := len(b.FrameMS); {
	case n == 0 && !b.Last:
		return errors.New("frame_ms is missing or empty; only a batch with last set may hold no frames")
	case n > MaxBatchFrames:
		return fmt.Errorf("the batch holds %d frames, over the limit of %d; send batches more often", n, MaxBatchFrames)
	case b.FirstFrame > maxFrameNumber:
		return fmt.Errorf("first_frame is %d, over the limit of %d; count frames from the start of the run", b.FirstFrame, uint64(maxFrameNumber))
	}
	for i, ms := range b.FrameMS {
		if !(ms >= 0 && ms <= maxFrameMS) {
			return fmt.Errorf("frame_ms[%d] is %v; a frame time is finite, in milliseconds, from 0 to one day", i, ms)
		}
	}
	return checkClock(b)
}

func checkClock(b *Batch) error {
	const advice = "give milliseconds since run.started, from 0 to ten years"
	if !(b.StartMS >= 0 && b.StartMS <= maxClockMS) {
		return fmt.Errorf("start_ms is %v; %s", b.StartMS, advice)
	}
	if len(b.TimeMS) != 0 && len(b.TimeMS) != len(b.FrameMS) {
		return fmt.Errorf("time_ms has %d values for %d frames; send one for each, or none", len(b.TimeMS), len(b.FrameMS))
	}
	for i, ms := range b.TimeMS {
		if !(ms >= 0 && ms <= maxClockMS) {
			return fmt.Errorf("time_ms[%d] is %v; %s", i, ms, advice)
		}
	}
	return nil
}
