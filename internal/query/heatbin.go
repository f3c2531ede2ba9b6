package query

import (
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
)

const (
	// mostExact is how many values a cell keeps for its p95. Past that it counts them in buckets.
	mostExact = 4096
	// bucketShift leaves a float32 eight bits of fraction, so that a bucket is at most 0.4% wide.
	bucketShift = 15
)

// heatBin sums up the frames of one cell, in memory that does not grow with them.
type heatBin struct {
	// HeatCell counts the frames, and says where the worst was.
	api.HeatCell
	lastRun                string
	sum, ms                float64
	least, greatest, worst float32
	notZero                int
	values                 []float32
	buckets                map[uint32]int
}

func (b *heatBin) add(value, ms float32) {
	b.Frames, b.sum, b.ms = b.Frames+1, b.sum+float64(value), b.ms+float64(ms)
	b.least, b.greatest = min(b.least, value), max(b.greatest, value)
	if value != 0 {
		b.notZero++
	}
}

// keep remembers a value for p95.
func (b *heatBin) keep(value float32) {
	if len(b.values) == mostExact {
		b.fillBuckets()
	}
	b.values = append(b.values, value)
}

func (b *heatBin) fillBuckets() {
	if b.buckets == nil {
		b.buckets = map[uint32]int{}
	}
	for _, value := range b.values {
		b.buckets[math.Float32bits(value)>>bucketShift]++
	}
	b.values = b.values[:0]
}

func (b *heatBin) p95() float64 {
	if b.buckets == nil {
		return analysis.Distribute(b.values).P95
	}
	b.fillBuckets()
	counts := make(map[float32]int, len(b.buckets))
	for bucket, count := range b.buckets {
		// Its end nearer 0 stands for a bucket, which keeps a count or a round time exact.
		counts[math.Float32frombits(bucket<<bucketShift)] += count
	}
	below := 0
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		if below += counts[value]; float64(below) > 0.95*float64(b.Frames-1) {
			return float64(min(max(value, b.least), b.greatest))
		}
	}
	return float64(b.greatest)
}

const reduceP95 = "p95"

var heatFigures = map[string]func(*heatBin) float64{
	"mean":    func(b *heatBin) float64 { return b.sum / float64(b.Frames) },
	reduceP95: (*heatBin).p95,
	"max":     func(b *heatBin) float64 { return float64(b.greatest) },
	"min":     func(b *heatBin) float64 { return float64(b.least) },
}

// perMinute is the rate of the frames whose value is not 0.
func perMinute(b *heatBin) float64 {
	if b.ms == 0 {
		return 0
	}
	return float64(b.notZero) * 60_000 / b.ms
}
