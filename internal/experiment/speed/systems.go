package speed

import (
	"maps"
	"math"
	"slices"
)

const (
	// leastNoise keeps timers that repeat exactly from making any change infinite.
	leastNoise = 0.002
	mostRivals = 3
)

// infer gauges the machine by the total time of the systems that kept their share of it from
// build to build. A total, since a busy machine's stalls fall on whichever system is running.
// Each system has its time in every run, and the largest comes first.
func infer(name string, runs []Run, systems [][]float64) Gauge {
	builds := groupByBuild(runs)
	// Chance seldom takes the ratio of variances past this, however many builds there are.
	significant := 2 + 8/float64(max(len(builds)-1, 1))
	changed, ratio := mostChanged(systems, builds)
	left := false
	for len(systems) >= fewestSystems && ratio > significant {
		systems, left = without(systems, changed), true
		changed, ratio = mostChanged(systems, builds)
	}
	by := func(systems [][]float64) Gauge {
		return Gauge{Name: name, Inferred: true, Slowdowns: slowdownsOf(total(systems))}
	}
	gauge := by(systems)
	if runs[0].Apart {
		return gauge
	}
	// The metric holds the systems, so by all of them it could never rise.
	if !left {
		gauge = by(without(systems, changed))
	}
	for i := range min(len(systems), mostRivals) {
		gauge.Rivals = append(gauge.Rivals, by(without(systems, i)))
	}
	return gauge
}

func groupByBuild(runs []Run) (groups [][]int) {
	builds := map[string][]int{}
	for i, run := range runs {
		builds[run.Build] = append(builds[run.Build], i)
	}
	for _, build := range slices.Sorted(maps.Keys(builds)) {
		groups = append(groups, builds[build])
	}
	return groups
}

func without(systems [][]float64, system int) [][]float64 {
	return slices.Concat(systems[:system], systems[system+1:])
}

func total(systems [][]float64) []float64 {
	sums := make([]float64, len(systems[0]))
	for _, times := range systems {
		for run, ms := range times {
			sums[run] += ms
		}
	}
	return sums
}

// mostChanged returns the system whose time against the others' most depends on the build, and by what ratio of variances.
func mostChanged(systems [][]float64, builds [][]int) (changed int, ratio float64) {
	sums := total(systems)
	shares := make([]float64, len(sums))
	for system, times := range systems {
		for run, ms := range times {
			shares[run] = math.Log(ms / (sums[run] - ms))
		}
		if r := varianceRatio(shares, builds); r > ratio {
			changed, ratio = system, r
		}
	}
	return changed, ratio
}

// varianceRatio is the variance of values between groups, over that within them.
func varianceRatio(values []float64, groups [][]int) float64 {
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
	return between / float64(max(len(groups)-1, 1)) / (within + leastNoise*leastNoise)
}
