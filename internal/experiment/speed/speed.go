// Package speed tells how fast the machine was in each run of an experiment, by
// the signs that the gate uses: a calibration, the wait for a CPU, and the
// systems that did not change. It does no I/O.
package speed

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/lib/lists"
)

const (
	// fewestSystems can tell which of them changed.
	fewestSystems = 3
	// mostSystems bounds a gauge to the largest timers, which are the steadiest.
	mostSystems = 12
)

// Run is a run's metric, with the signs of the machine's speed. It has none unless the metric is a time.
type Run struct {
	// Build names what was played. Runs of one build differ only by the machine.
	Build string
	Value float64
	// Measured holds figures that grow in proportion as the machine slows, whatever the build, by name.
	Measured map[string]float64
	// CPU and GPU hold the times of the outermost systems, other than the metric's own.
	CPU, GPU map[string]float64
	// Apart means that the metric lies within one system, so that none of these is part of it.
	Apart bool
}

// Gauge is one account of the machine's speed.
type Gauge struct {
	// Name is what it goes by, and is empty for the clock, which takes the speed to be constant.
	Name string
	// Inferred means that it would mistake a build that slows every system alike for the machine.
	Inferred bool
	// Slowdowns holds, for each run, the logarithm of how much longer than usual the same work took.
	Slowdowns []float64
	// Rivals are what an inferred gauge would be if the system that changed were one of the largest, after all.
	Rivals []Gauge
}

// Adjust returns a value of the run at an index, at the machine's usual speed.
func (g Gauge) Adjust(index int, value float64) float64 { return value / math.Exp(g.Slowdowns[index]) }

// Gauges returns the clock, and then each gauge that all the runs have the signs for.
func Gauges(runs []Run) []Gauge {
	gauges := []Gauge{{Slowdowns: make([]float64, len(runs))}}
	if len(runs) == 0 {
		return gauges
	}
	names, measured := shared(runs, func(r Run) map[string]float64 { return r.Measured })
	for i, name := range names {
		gauges = append(gauges, Gauge{Name: name, Slowdowns: slowdownsOf(measured[i])})
	}
	for _, processor := range []struct {
		name    string
		systems func(Run) map[string]float64
	}{
		{"the other CPU systems", func(r Run) map[string]float64 { return r.CPU }},
		{"the other GPU passes", func(r Run) map[string]float64 { return r.GPU }},
	} {
		if _, times := shared(runs, processor.systems); len(times) >= fewestSystems {
			gauges = append(gauges, infer(processor.name, runs, times[:min(len(times), mostSystems)]))
		}
	}
	return gauges
}

// shared returns the figures that every run has, the largest first.
func shared(runs []Run, figures func(Run) map[string]float64) (names []string, values [][]float64) {
	first := figures(runs[0])
	names = slices.DeleteFunc(slices.Sorted(maps.Keys(first)), func(name string) bool {
		return slices.ContainsFunc(runs, func(r Run) bool { return !(figures(r)[name] > 0) })
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(first[b], first[a]) })
	for _, name := range names {
		values = append(values, lists.Map(runs, func(r Run) float64 { return figures(r)[name] }))
	}
	return names, values
}

func slowdownsOf(times []float64) []float64 {
	logs := lists.Map(times, math.Log)
	usual := lists.Median(logs)
	return lists.Map(logs, func(value float64) float64 { return value - usual })
}
