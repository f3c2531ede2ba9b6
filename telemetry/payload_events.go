package telemetry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

// eventPayload is Batch.Events.
type eventPayload struct{}

type jsonEvent struct {
	Frame  jsonUint  `json:"frame"`
	Kind   string    `json:"kind"`
	Name   string    `json:"name,omitempty"`
	Entity jsonUint  `json:"entity,omitempty"`
	Attrs  jsonTexts `json:"attrs,omitempty"`
}

func (eventPayload) toJSON(b *Batch, j *jsonBatch) {
	j.Events = convert(b.Events, func(e Event) jsonEvent {
		return jsonEvent{Frame: jsonUint(e.Frame), Kind: e.Kind, Name: e.Name, Entity: jsonUint(e.Entity), Attrs: e.Attrs}
	})
}

func (eventPayload) fromJSON(b *Batch, j *jsonBatch) {
	b.Events = convert(j.Events, func(e jsonEvent) Event {
		return Event{Frame: uint64(e.Frame), Kind: e.Kind, Name: e.Name, Entity: uint64(e.Entity), Attrs: e.Attrs}
	})
}

func (eventPayload) toProto(b *Batch, m *wirepb.Batch) {
	m.Events = convert(b.Events, func(e Event) *wirepb.Event {
		return &wirepb.Event{Frame: e.Frame, Kind: e.Kind, Name: e.Name, Entity: e.Entity, Attrs: e.Attrs}
	})
}

func (eventPayload) fromProto(b *Batch, m *decodedProto) {
	b.Events = convert(m.Events, func(e *wirepb.Event) Event {
		return Event{Frame: e.Frame, Kind: e.Kind, Name: e.Name, Entity: e.Entity, Attrs: e.Attrs}
	})
}

func (eventPayload) normalize(b *Batch) {
	slices.SortStableFunc(b.Events, func(x, y Event) int { return cmp.Compare(x.Frame, y.Frame) })
}

func (eventPayload) extend(b, next *Batch) { b.Events = append(b.Events, next.Events...) }

func (eventPayload) digest(b *Batch, d *digester) {
	for _, e := range b.Events {
		d.number(e.Frame)
		d.number(e.Entity)
		d.text(e.Kind)
		d.text(e.Name)
		for _, key := range slices.Sorted(maps.Keys(e.Attrs)) {
			d.text(key)
			d.text(e.Attrs[key])
		}
	}
}

func (eventPayload) check(b *Batch) error {
	if len(b.Events) > MaxBatchEvents {
		return fmt.Errorf("the batch holds %d events, over the limit of %d; send batches more often", len(b.Events), MaxBatchEvents)
	}
	for i := range b.Events {
		e := &b.Events[i]
		if e.Kind == "" {
			return fmt.Errorf("events[%d] has no kind", i)
		}
		if e.Frame < b.FirstFrame || e.Frame >= b.EndFrame() {
			return fmt.Errorf("events[%d] is at frame %d, outside the batch's %d frames from %d; count an event's frame from the start of the run",
				i, e.Frame, len(b.FrameMS), b.FirstFrame)
		}
		if err := cmp.Or(checkName("kind", e.Kind), checkName("name", e.Name), checkMap("attrs", e.Attrs)); err != nil {
			return fmt.Errorf("events[%d]: %w", i, err)
		}
	}
	return nil
}
