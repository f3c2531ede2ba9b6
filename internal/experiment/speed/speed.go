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
	// leastNoise keeps two timers that agree exactly from having all the say.
	leastNoise = 0.002
	// chanceRatio is how far chance raises the variance between builds above that within them.
	chanceRatio = 3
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
}

// Gauge is one account of the machine's speed.
type Gauge struct {
	// Name is what it goes by, and is empty for the clock, which takes the speed to be constant.
	Name string
	// Inferred means that it would mistake a build that slows every system alike for the machine.
	Inferred bool
	// Slowdowns holds, for each run, the logarithm of how much longer than usual the same work took.
	Slowdowns []float64
}

// Adjust returns a value of the run at an index, at the machine's usual speed.
func (g Gauge) Adjust(index int, value float64) float64 { return value / math.Exp(g.Slowdowns[index]) }

// Gauges returns the clock, and then each gauge that all the runs have the signs for.
func Gauges(runs []Run) []Gauge {
	gauges := []Gauge{{Slowdowns: make([]float64, len(runs))}}
	if len(runs) == 0 {
		return gauges
	}
	names, logs := shared(runs, func(r Run) map[string]float64 { return r.Measured })
	for i, name := range names {
		gauges = append(gauges, Gauge{Name: name, Slowdowns: centred(logs[i])})
	}
	for _, processor := range []struct {
		name    string
		systems func(Run) map[string]float64
	}{
		{"the other CPU systems", func(r Run) map[string]float64 { return r.CPU }},
		{"the other GPU passes", func(r Run) map[string]float64 { return r.GPU }},
	} {
		if _, logs := shared(runs, processor.systems); len(logs) >= fewestSystems {
			gauges = append(gauges, Gauge{Name: processor.name, Inferred: true, Slowdowns: pool(runs, logs[:min(len(logs), mostSystems)])})
		}
	}
	return gauges
}

// Named returns the gauge of that name, or else the clock.
func Named(gauges []Gauge, name string) Gauge {
	return gauges[max(slices.IndexFunc(gauges, func(g Gauge) bool { return g.Name == name }), 0)]
}

// shared returns the logarithms of the figures that every run has, the largest first.
func shared(runs []Run, figures func(Run) map[string]float64) (names []string, logs [][]float64) {
	first := figures(runs[0])
	names = slices.DeleteFunc(slices.Sorted(maps.Keys(first)), func(name string) bool {
		return slices.ContainsFunc(runs, func(r Run) bool { return !(figures(r)[name] > 0) })
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(first[b], first[a]) })
	for _, name := range names {
		logs = append(logs, lists.Map(runs, func(r Run) float64 { return math.Log(figures(r)[name]) }))
	}
	return names, logs
}

// pool averages the systems. Each is weighed by how closely it keeps to the one
// that it follows best, so one that differs between builds has next to no say.
func pool(runs []Run, logs [][]float64) []float64 {
	builds := map[string][]int{}
	for i, run := range runs {
		builds[run.Build] = append(builds[run.Build], i)
	}
	var groups [][]int
	for _, build := range slices.Sorted(maps.Keys(builds)) {
		groups = append(groups, builds[build])
	}
	weights := make([]float64, len(logs))
	ratios := make([]float64, len(runs))
	for i := range logs {
		for j := range i {
			for run := range runs {
				ratios[run] = logs[i][run] - logs[j][run]
			}
			weight := 1 / disagreement(ratios, groups)
			weights[i], weights[j] = max(weights[i], weight), max(weights[j], weight)
		}
	}
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	pooled := make([]float64, len(runs))
	for i, weight := range weights {
		for run := range runs {
			pooled[run] += weight / total * logs[i][run]
		}
	}
	return centred(pooled)
}

// disagreement is the variance of values within groups, plus whatever chance does not explain of that between them.
func disagreement(values []float64, groups [][]int) float64 {
	var all, within, between float64
	for _, value := range values {
		all += value / float64(len(values))
	}
	for _, group := range groups {
		mean := 0.0
		for _, i := range group {
			mean += values[i] / float64(len(group))
		}
		for _, i := range group {
			within += (values[i] - mean) * (values[i] - mean)
			between += (mean - all) * (mean - all)
		}
	}
	within /= float64(max(len(values)-len(groups), 1))
	between -= chanceRatio * within * float64(len(groups)-1)
	return leastNoise*leastNoise + within + max(between, 0)
}

func centred(logs []float64) []float64 {
	usual := lists.Median(logs)
	return lists.Map(logs, func(value float64) float64 { return value - usual })
}
