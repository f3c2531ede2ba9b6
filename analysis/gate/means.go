package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// averages are the mean of every metric over some runs, in order of first sight.
type averages struct {
	metrics []metric
	sums    map[string]reading
	frameMS float64
	runs    int
}

func (a *averages) add(summary analysis.ZoneSummary) {
	if a.sums == nil {
		a.sums = map[string]reading{}
	}
	a.frameMS, a.runs = a.frameMS+summary.FrameMS.Mean, a.runs+1
	readings(summary, func(m metric, read reading) {
		sum, known := a.sums[m.id]
		if !known {
			a.metrics = append(a.metrics, m)
		}
		a.sums[m.id] = reading{sum.value + read.value, sum.count + 1}
	})
}

func (a *averages) of(id string) (mean float64, ok bool) {
	sum, ok := a.sums[id]
	return sum.value / float64(max(sum.count, 1)), ok
}

func (a *averages) means() analysis.Means {
	means := analysis.Means{FrameMS: a.frameMS / float64(max(a.runs, 1))}
	for _, m := range a.metrics {
		if !m.ofFrames() {
			stat := analysis.StatMean{}
			stat.Name, stat.Unit, stat.Parent = m.name, m.unit, m.parent
			stat.Mean, _ = a.of(m.id)
			means.Stats = append(means.Stats, stat)
		}
	}
	return means
}

// average covers the runs of some builds that were no outliers in the zone.
func (z *zone) average(r Range) *averages {
	a := &averages{}
	for b := r.From; b < r.To; b++ {
		for run, summary := range z.summaries[b] {
			if summary != nil && !z.outlier[b][run] {
				a.add(*summary)
			}
		}
	}
	return a
}

func (z *zone) means(r Range) analysis.Means { return z.average(r).means() }

// subtract takes a step, given by its two sides, out of some means.
func subtract(means, from, to analysis.Means) analysis.Means {
	if from.FrameMS == 0 || to.FrameMS == 0 {
		return means
	}
	step := map[string]float64{}
	for _, stat := range to.Stats {
		step[strings.ToLower(stat.Name)] += stat.Mean
	}
	for _, stat := range from.Stats {
		step[strings.ToLower(stat.Name)] -= stat.Mean
	}
	means.FrameMS -= to.FrameMS - from.FrameMS
	for i, stat := range means.Stats {
		means.Stats[i].Mean -= step[strings.ToLower(stat.Name)]
	}
	return means
}

func (t *table) compare(before, after Range) []Comparison {
	before.From = max(before.From, before.To-explainBuilds)
	var comparisons []Comparison
	for _, z := range t.zones {
		if a, b := z.average(before), z.average(after); a.runs > 0 && b.runs > 0 {
			comparisons = append(comparisons, comparison(z.name, a, b))
		}
	}
	if len(comparisons) > 0 && comparisons[0].Zone == "" {
		return comparisons
	}
	// The runs took different routes, or each holds one room of a tour.
	a, b := t.averageWhole(before), t.averageWhole(after)
	if a.runs == 0 || b.runs == 0 {
		return comparisons
	}
	return slices.Insert(comparisons, 0, comparison("", a, b))
}

func (t *table) averageWhole(r Range) *averages {
	a := &averages{}
	for b := r.From; b < r.To; b++ {
		for run, summary := range t.builds[b] {
			if whole, ok := summary.Zone(""); ok && whole.FrameMS.Count > 0 && !t.isOutlier(RunIndex{b, run}) {
				a.add(whole)
			}
		}
	}
	return a
}

func comparison(zone string, before, after *averages) Comparison {
	c := Comparison{Zone: zone, Explanation: analysis.Explain(before.means(), after.means(), analysis.ExplainOptions{})}
	change := func(m metric) float64 {
		was, _ := before.of(m.id)
		is, _ := after.of(m.id)
		return math.Abs(is - was)
	}
	class := func(m metric) int {
		switch {
		case m.ofFrames():
			return 0
		case m.isKey():
			return 1
		case m.unit == unitMS:
			return 2
		}
		return 3
	}
	for _, m := range slices.SortedStableFunc(slices.Values(after.metrics), func(a, b metric) int {
		if class(a) != 2 || class(b) != 2 {
			return cmp.Compare(class(a), class(b))
		}
		return cmp.Compare(change(b), change(a))
	}) {
		if was, ok := before.of(m.id); ok {
			is, _ := after.of(m.id)
			c.Figures = append(c.Figures, Figure{m.name, m.unit, was, is})
		}
	}
	return c
}
