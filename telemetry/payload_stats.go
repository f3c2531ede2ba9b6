package telemetry

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

// statPayload is Batch.Stats.
type statPayload struct{}

type jsonStat struct {
	Name   string      `json:"name"`
	Values []jsonFloat `json:"values"`
	Unit   string      `json:"unit,omitempty"`
	Better string      `json:"better,omitempty"`
	Parent string      `json:"parent,omitempty"`
}

func (statPayload) toJSON(b *Batch, j *jsonBatch) {
	j.Stats = convert(b.Stats, func(s Stat) jsonStat {
		return jsonStat{Name: s.Name, Values: toJSONFloats(s.Values), Unit: s.Unit, Better: s.Better, Parent: s.Parent}
	})
}

func (statPayload) fromJSON(b *Batch, j *jsonBatch) {
	b.Stats = convert(j.Stats, func(s jsonStat) Stat {
		return Stat{Name: s.Name, Values: fromJSONFloats(s.Values), Unit: s.Unit, Better: s.Better, Parent: s.Parent}
	})
}

func (statPayload) toProto(b *Batch, m *wirepb.Batch) {
	m.Stats = convert(b.Stats, func(s Stat) *wirepb.Stat {
		return &wirepb.Stat{Name: s.Name, Values: s.Values, Unit: s.Unit, Better: s.Better, Parent: s.Parent}
	})
}

func (statPayload) fromProto(b *Batch, m *decodedProto) { b.Stats = m.stats }

func (statPayload) normalize(b *Batch) {
	const infinityWithoutSign = 0xff << 24
	for _, stat := range b.Stats {
		for i, v := range stat.Values {
			if math.Float32bits(v)<<1 == infinityWithoutSign {
				stat.Values[i] = Absent()
			}
		}
	}
}

// extend matches stats by name. One that a batch lacks is absent from its frames.
func (statPayload) extend(b, next *Batch) {
	padded := func(values []float32, length int) []float32 {
		for len(values) < length {
			values = append(values, Absent())
		}
		return values
	}
	held := len(b.Stats)
	for at, stat := range next.Stats {
		if at >= held || b.Stats[at].Name != stat.Name {
			at = slices.IndexFunc(b.Stats[:held], func(s Stat) bool { return strings.EqualFold(s.Name, stat.Name) })
		}
		if at < 0 {
			at, b.Stats = len(b.Stats), append(b.Stats, stat)
			b.Stats[at].Values = padded(nil, len(b.FrameMS)-len(next.FrameMS))
		}
		b.Stats[at].Values = append(b.Stats[at].Values, stat.Values...)
	}
	for i := range held {
		b.Stats[i].Values = padded(b.Stats[i].Values, len(b.FrameMS))
	}
}

func (statPayload) digest(b *Batch, d *digester) {
	for i := range b.Stats {
		d.text(b.Stats[i].Name)
		d.floats(b.Stats[i].Values)
	}
}

var seenNames = sync.Pool{New: func() any { return map[string]struct{}{} }}

func (statPayload) check(b *Batch) error {
	if len(b.Stats) > MaxBatchStats {
		return fmt.Errorf("the batch holds %d stats, over the limit of %d; keep ids out of stat names", len(b.Stats), MaxBatchStats)
	}
	seen := seenNames.Get().(map[string]struct{})
	defer func() {
		clear(seen)
		seenNames.Put(seen)
	}()
	for i := range b.Stats {
		s := &b.Stats[i]
		if err := cmp.Or(checkName("name", s.Name), checkName("unit", s.Unit), checkName("parent", s.Parent)); err != nil {
			return fmt.Errorf("stats[%d]: %w", i, err)
		}
		key := strings.ToLower(s.Name)
		_, repeated := seen[key]
		seen[key] = struct{}{}
		switch {
		case s.Name == "":
			return fmt.Errorf("stats[%d] has no name", i)
		case key == FrameStat:
			return fmt.Errorf("stat %q has the name of the frame times; send those in frame_ms alone", s.Name)
		case repeated:
			return fmt.Errorf("stat %q appears twice, names matching whatever their case; add the two together or rename one", s.Name)
		case len(s.Values) != len(b.FrameMS):
			return fmt.Errorf("stat %q has %d values for %d frames; send one for each frame, with NaN or null where it is absent",
				s.Name, len(s.Values), len(b.FrameMS))
		case s.Better != "" && s.Better != BetterLower && s.Better != BetterHigher:
			return fmt.Errorf("stat %q: better is %.40q; use %q or %q, or leave it out", s.Name, s.Better, BetterLower, BetterHigher)
		}
	}
	return nil
}
