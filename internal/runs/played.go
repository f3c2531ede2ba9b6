package runs

import (
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// observer is all that follows a run's frames in order, and that a replay makes anew.
type observer struct {
	*rules.Evaluator
	played playedFrames
}

func newObserver(run telemetry.Run, cfg *rules.Config) *observer {
	return &observer{Evaluator: rules.New(run, cfg)}
}

func (o *observer) Observe(b *telemetry.Batch) {
	o.Evaluator.Observe(b)
	o.played.add(b)
}

// playedFrames is a histogram of the frames of play, so that a list can show a long live run without reading it.
type playedFrames struct {
	// bins are keyed by a float's leading bits, and so are under 0.8% wide.
	bins        map[uint32]playedBin
	count       int
	least, most float32
	// end is the frame after the last one seen.
	end uint64
}

type playedBin struct {
	count int
	sumMS float64
}

func (p *playedFrames) add(b *telemetry.Batch) {
	const droppedBits = 23 - 7
	if p.bins == nil {
		p.bins, p.least = map[uint32]playedBin{}, math.MaxFloat32
	}
	n := len(b.FrameMS)
	t := analysis.Timeline{Frame: make([]uint64, 0, n), TimeMS: make([]float64, 0, n), FrameMS: make([]float32, 0, n)}
	t.Append(b)
	for _, span := range t.Spans {
		for i := span.From; i < span.To && span.Phase == telemetry.PhasePlay; i++ {
			if ms := t.FrameMS[i]; t.Frame[i] >= p.end {
				key := math.Float32bits(max(ms, 0)) >> droppedBits
				bin := p.bins[key]
				p.bins[key] = playedBin{bin.count + 1, bin.sumMS + float64(ms)}
				p.count, p.least, p.most = p.count+1, min(p.least, ms), max(p.most, ms)
			}
		}
	}
	p.end = max(p.end, b.EndFrame())
}

func (p *playedFrames) distribution() analysis.Distribution {
	if p.count == 0 {
		return analysis.Distribution{}
	}
	d := analysis.Distribution{Count: p.count, Min: float64(p.least), Max: float64(p.most)}
	below := 0.0
	for _, key := range slices.Sorted(maps.Keys(p.bins)) {
		bin := p.bins[key]
		d.Mean += bin.sumMS / float64(p.count)
		// A percentile lies between two ranks, and takes from a bin the share that falls in it.
		part := func(share float64) float64 {
			rank := share * float64(p.count-1)
			return max(0, min(rank+1, below+float64(bin.count))-max(rank, below)) * bin.sumMS / float64(bin.count)
		}
		d.P50, d.P95, d.P99 = d.P50+part(0.50), d.P95+part(0.95), d.P99+part(0.99)
		below += float64(bin.count)
	}
	return d
}

// PlayedSoFar returns a live run's frame times as its owner last saved them, with percentiles right to 0.8%.
func PlayedSoFar(record store.RunRecord) (figures analysis.Distribution, known bool) {
	var saved tracking
	if json.Unmarshal(record.Tracking, &saved) != nil || saved.Played == nil {
		return figures, false
	}
	return *saved.Played, true
}
