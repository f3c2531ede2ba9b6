package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// averages are the mean of every metric over some runs, in order of first sight.
type averages struct {
	metrics []metric
	sums    map[string]reading
	runs    int
}

func (a *averages) add(summary analysis.ZoneSummary, slowdown func(metric) float64) {
	if a.sums == nil {
		a.sums = map[string]reading{}
	}
	a.runs++
	readings(summary, func(m metric, read reading) {
		sum, known := a.sums[m.id]
		if !known {
			a.metrics = append(a.metrics, m)
		}
		a.sums[m.id] = reading{sum.value + read.value/math.Exp(slowdown(m)), sum.count + 1}
	})
}

func (a *averages) of(id string) (mean float64, ok bool) {
	sum, ok := a.sums[id]
	return sum.value / float64(max(sum.count, 1)), ok
}

func (a *averages) means() analysis.Means {
	var means analysis.Means
	means.FrameMS, _ = a.of(telemetry.FrameStat)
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

// view is a zone's runs, as they were timed or as they would have been at the machine's usual speed.
type view struct {
	*zone
	// slowdown is that of a metric in a run, or nil to leave times as they are.
	slowdown func(RunIndex, metric) float64
}

// atUsualSpeed measures the machine by the systems that some events do not touch.
func (z *zone) atUsualSpeed(events []*event) view {
	var changed []*cell
	for _, e := range events {
		if c := z.byID[cmp.Or(e.cell.timer, e.cell).id]; c != nil {
			changed = append(changed, c)
		}
	}
	if shown := events[0].cell; shown.isKey() {
		return view{z, func(run RunIndex, _ metric) float64 {
			if i := slices.IndexFunc(shown.samples, func(s sample) bool { return s.RunIndex == run }); i >= 0 {
				return shown.samples[i].slowdown
			}
			return 0
		}}
	}
	return view{z, func(run RunIndex, m metric) float64 {
		g := z.cpu
		if c := z.byID[m.id]; c != nil {
			g = c.gauge()
		}
		slowdown, ok := g.slowdown(run, changed...)
		if !ok {
			slowdown, _ = g.slowdown(run)
		}
		return slowdown
	}}
}

// average covers the runs of some builds that were no outliers in the zone.
func (v view) average(r Range) *averages {
	a := &averages{}
	for b := r.From; b < r.To; b++ {
		for run, summary := range v.summaries[b] {
			if summary == nil || v.outlier[b][run] {
				continue
			}
			a.add(*summary, func(m metric) float64 {
				if v.slowdown == nil || m.unit != unitMS {
					return 0
				}
				return v.slowdown(RunIndex{b, run}, m)
			})
		}
	}
	for i, m := range a.metrics {
		if c := v.byID[m.id]; c != nil {
			a.metrics[i].parent = c.parent
		}
	}
	return a
}

func (v view) means(r Range) analysis.Means { return v.average(r).means() }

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
		a, b := view{zone: z}.average(before), view{zone: z}.average(after)
		if a.runs > 0 && b.runs > 0 {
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
				a.add(whole, func(metric) float64 { return 0 })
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
