package telemetry

import (
	"encoding/binary"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

// Field numbers from telemetry.proto.
const (
	batchStatsField = 9
	statNameField   = 1
	statValuesField = 2
)

// unmarshalSplit reads a body's stats itself, and leaves the other fields to
// the generated code. Stats are nearly all of a batch, and that code's three
// allocations for each were a seventh of the daemon's time under load.
func unmarshalSplit(body []byte, others *wirepb.Batch) ([]Stat, error) {
	var stats []Stat
	shared := statMemory{values: make([]float32, 0, len(body)/4)}
	for len(body) > 0 {
		payload, rest, isStat := cutField(body, batchStatsField)
		if !isStat {
			_, _, length := protowire.ConsumeField(body)
			if length < 0 {
				return nil, protowire.ParseError(length)
			}
			if err := others.UnmarshalVT(body[:length]); err != nil {
				return nil, err
			}
			body = body[length:]
			continue
		}
		if stats == nil {
			stats = make([]Stat, 0, min(len(body)/(len(body)-len(rest))+2, MaxBatchStats))
		}
		stat, err := shared.unmarshalStat(payload)
		if err != nil {
			return nil, err
		}
		stats, body = append(stats, stat), rest
	}
	return stats, nil
}

// statMemory is what a batch's stats share.
type statMemory struct {
	values []float32
	names  strings.Builder
}

// keepName copies a name into a block that is small, since one name kept holds all of it.
func (m *statMemory) keepName(name []byte) string {
	if m.names.Cap()-m.names.Len() < len(name) {
		m.names.Reset()
		m.names.Grow(512)
	}
	from := m.names.Len()
	m.names.Write(name)
	return m.names.String()[from:]
}

// unmarshalStat leaves any form but a name and then packed values to the generated code.
func (m *statMemory) unmarshalStat(payload []byte) (Stat, error) {
	name, rest, named := cutField(payload, statNameField)
	packed, rest, valued := cutField(rest, statValuesField)
	if !named || !valued || len(rest) > 0 || len(packed)%4 != 0 {
		var msg wirepb.Stat
		err := msg.UnmarshalVT(payload)
		return statFromProto(&msg), err
	}
	from, to := len(m.values), len(m.values)+len(packed)/4
	m.values = m.values[:to]
	own := m.values[from:to:to]
	for i := range own {
		own[i] = math.Float32frombits(binary.LittleEndian.Uint32(packed[4*i:]))
	}
	return Stat{Name: m.keepName(name), Values: own}, nil
}

// cutField takes a length-delimited field with the given number off the front of data.
func cutField(data []byte, want protowire.Number) (payload, rest []byte, found bool) {
	number, kind, tagLength := protowire.ConsumeTag(data)
	if tagLength < 0 || number != want || kind != protowire.BytesType {
		return nil, data, false
	}
	payload, length := protowire.ConsumeBytes(data[tagLength:])
	if length < 0 {
		return nil, data, false
	}
	return payload, data[tagLength+length:], true
}

func statFromProto(s *wirepb.Stat) Stat {
	return Stat{Name: s.Name, Values: s.Values, Unit: s.Unit, Better: s.Better, Parent: s.Parent}
}
