package telemetry

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

// payloads lists what a batch holds for its frames. A new payload needs a field
// in Batch, jsonBatch and telemetry.proto, and an entry here.
var payloads = []payload{framePayload{}, statPayload{}, eventPayload{}, scopePayload{}}

// payload is one part of a batch. Each method handles that part alone.
type payload interface {
	toJSON(*Batch, *jsonBatch)
	fromJSON(*Batch, *jsonBatch)
	toProto(*Batch, *wirepb.Batch)
	fromProto(*Batch, *decodedProto)
	check(*Batch) error
	// normalize tidies a decoded batch that has passed check.
	normalize(*Batch)
	// extend runs in the order of payloads, so b already has next's frame times.
	extend(b, next *Batch)
	digest(*Batch, *digester)
}

// Append copies the frames of next, which follow b's, onto b with their stats,
// events and scopes. Next's Run and Last replace b's, and an empty b becomes a copy of
// next. Maps are shared. A change of zone or phase must be among next's events.
func (b *Batch) Append(next *Batch) {
	if len(b.FrameMS) == 0 {
		b.FirstFrame, b.StartMS, b.Zone, b.Phase = next.FirstFrame, next.StartMS, next.Zone, next.Phase
	}
	b.Run, b.Last = next.Run, next.Last
	for _, p := range payloads {
		p.extend(b, next)
	}
}

// Digest tells a repeated batch from a corrected one with the same key. It
// leaves out the key and what describes the run: Run, FirstFrame, Last, and
// each stat's Unit, Better and Parent.
func (b *Batch) Digest() uint64 {
	var d digester
	d.hash.Reset()
	d.number(math.Float64bits(b.StartMS))
	d.text(b.Zone)
	d.text(b.Phase)
	for _, p := range payloads {
		p.digest(b, &d)
	}
	return d.hash.Sum64()
}

type digester struct{ hash xxhash.Digest }

func (d *digester) number(n uint64) {
	_, _ = d.hash.Write(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), n))
}

func (d *digester) text(s string) {
	d.number(uint64(len(s)))
	_, _ = d.hash.WriteString(s)
}

func (d *digester) floats(values []float32) {
	_, _ = d.hash.Write(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values)))
}
