package bisect

import (
	"math"
	"slices"

	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/experiment/speed"
	"github.com/telemd/telemd/internal/lib/lists"
)

// clearer is how much better than by the clock the ends' rise must stand out by a gauge, for it to be used.
const clearer = 1.25

// observe returns the runs by the gauge of the machine's speed that best shows the
// ends' rise above the noise. One that takes the rise for the machine's is thus never used.
func (s *search) observe() filter {
	var best filter
	bestClarity := math.Inf(-1)
	for _, gauge := range speed.Gauges(s.series.Runs) {
		f := filter{graph: s.graph, observations: s.observations(gauge)}
		f.rise = riseOver(s.ends.Pairs, f.observations)
		clarity := f.rise / noiseOf(f.observations)
		if gauge.Name == "" {
			clarity *= clearer
		}
		if clarity > bestClarity {
			best, bestClarity = f, clarity
		}
	}
	best.rise = max(best.rise, s.least())
	return best
}

func (s *search) observations(gauge speed.Gauge) []observation {
	values := make([]float64, len(s.series.Runs))
	for i, run := range s.series.Runs {
		values[i] = gauge.Adjust(i, run.Value)
	}
	scale := math.Log
	// A count may be 0, which has no logarithm.
	if lowest := slices.Min(values); lowest <= 0 {
		size := max(slices.Max(values), -lowest, math.SmallestNonzeroFloat32)
		scale = func(value float64) float64 { return value / size }
	}
	observations := make([]observation, len(values))
	for i, value := range values {
		observations[i] = observation{
			revision: s.index[s.series.Runs[i].Build], value: s.series.Worse() * scale(value),
			afterPause: i > 0 && s.series.Sessions[i] != s.series.Sessions[i-1],
		}
	}
	// Left in, a step that was reverted would look like a culprit for as long as it lasted.
	for _, r := range s.reverted {
		step := riseOver(r.Test.Pairs, observations)
		for i, o := range observations {
			if s.graph.has(o.revision, r.Change) && !s.graph.has(o.revision, r.By) {
				observations[i].value -= step
			}
		}
	}
	return observations
}

func riseOver(pairs []paired.Pair, observations []observation) float64 {
	return paired.Rises(lists.Map(pairs, func(p paired.Pair) float64 { return observations[p.B].value - observations[p.A].value })).Estimate()
}
