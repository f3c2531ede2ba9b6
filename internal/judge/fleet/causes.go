package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
)

// Sample names the runs whose stats speak for a group, as reading those of all would take seconds.
type Sample struct {
	typical, slow, others []string
}

// Runs lists the ids, some perhaps twice.
func (s Sample) Runs() []string { return slices.Concat(s.typical, s.slow, s.others) }

// Samples returns one for each group: up to 7 of its runs and 7 of its slow ones, and fewer if the groups are many.
func (f *Fleet) Samples(groups []Group) []Sample {
	const most, inAll = 7, 80
	type like struct {
		scenario string
		budgetMS float64
	}
	likeOf := func(run int) like { return like{f.Runs[run].Scenario, f.Runs[run].BudgetMS} }
	good, others := map[like][]int{}, map[like][]string{}
	for i, run := range f.Runs {
		if !run.Slow {
			good[likeOf(i)] = append(good[likeOf(i)], i)
		}
	}
	each, samples := min(max(inAll/max(len(groups), 1), 1), most), make([]Sample, len(groups))
	for i, g := range groups {
		samples[i].typical = f.spread(g.Members, each)
		slow := slices.DeleteFunc(slices.Clone(g.Members), func(run int) bool { return !f.Runs[run].Slow })
		if len(slow) == 0 {
			continue
		}
		var usual like
		seen := map[like]int{}
		for _, run := range slow {
			seen[likeOf(run)]++
			if seen[likeOf(run)] > seen[usual] {
				usual = likeOf(run)
			}
		}
		if others[usual] == nil {
			others[usual] = f.spread(good[usual], 2*most)
		}
		samples[i].slow, samples[i].others = f.spread(slices.DeleteFunc(slow, func(run int) bool { return likeOf(run) != usual }), each), others[usual]
	}
	return samples
}

// spread picks runs at even steps from the fastest to the slowest.
func (f *Fleet) spread(runs []int, most int) []string {
	runs = slices.SortedFunc(slices.Values(runs), func(a, b int) int {
		return cmp.Or(cmp.Compare(f.Runs[a].FrameMS.P95, f.Runs[b].FrameMS.P95), strings.Compare(f.Runs[a].ID, f.Runs[b].ID))
	})
	ids := make([]string, min(most, len(runs)))
	for i := range ids {
		ids[i] = f.Runs[runs[(2*i+1)*len(runs)/(2*len(ids))]].ID
	}
	return ids
}

// Explain gives a group its bound and causes, from the whole-run figures of the sample's runs.
func (s Sample) Explain(row *api.FleetGroup, figures map[string]analysis.ZoneSummary) {
	votes := map[string]int{}
	for _, id := range s.typical {
		if bound := figures[id].Bound().Bound; bound != "" {
			votes[bound]++
			if votes[bound] > votes[row.Bound] {
				row.Bound = bound
			}
		}
	}
	if len(s.slow) == 0 {
		return
	}
	means := func(ids []string) analysis.Means {
		var sum Average
		for _, id := range ids {
			sum.Add(figures[id], 1)
		}
		return sum.Zone("").Means()
	}
	row.Causes = analysis.Explain(means(s.others), means(s.slow), analysis.ExplainOptions{MaxCauses: mostCauses}).Causes
	row.WholeCosts = len(s.others) == 0
}

// Average is a weighted mean of zones' figures. The zero value is empty.
type Average struct {
	frames, seconds, fps, hitches, p50, p95, p99, mean weighted
	stats                                              []statAverage
	index                                              map[string]int
}

type statAverage struct {
	analysis.StatSummary
	mean, count weighted
}

type weighted struct{ sum, weight float64 }

func (w *weighted) add(value, weight float64) { w.sum, w.weight = w.sum+value*weight, w.weight+weight }

func (w weighted) value() float64 { return w.sum / cmp.Or(w.weight, 1) }

// Add counts a zone's figures with a weight.
func (a *Average) Add(z analysis.ZoneSummary, weight float64) {
	if z.FrameMS.Count == 0 {
		return
	}
	a.frames.add(float64(z.FrameMS.Count), weight)
	a.seconds.add(z.Seconds, weight)
	a.fps.add(z.TargetFPS, weight)
	a.mean.add(z.FrameMS.Mean, weight)
	a.p50.add(z.FrameMS.P50, weight)
	a.p95.add(z.FrameMS.P95, weight)
	a.p99.add(z.FrameMS.P99, weight)
	if z.Metrics.Pacing != nil {
		a.hitches.add(z.Metrics.Pacing.HitchesPerMinute, weight)
	}
	if a.index == nil {
		a.index = map[string]int{}
	}
	for _, stat := range z.Stats {
		if stat.Count == 0 {
			continue
		}
		name := strings.ToLower(stat.Name)
		at, known := a.index[name]
		if !known {
			at, a.index[name] = len(a.stats), len(a.stats)
			a.stats = append(a.stats, statAverage{StatSummary: analysis.StatSummary{StatInfo: stat.StatInfo}})
		}
		a.stats[at].mean.add(stat.Mean, weight)
		a.stats[at].count.add(float64(stat.Count), weight)
	}
}

// Zone returns the averages. It leaves out a stat that less than half the weight has.
func (a *Average) Zone(name string) analysis.ZoneSummary {
	z := analysis.ZoneSummary{Zone: name, Seconds: a.seconds.value(), TargetFPS: a.fps.value(), FrameMS: analysis.Distribution{
		Count: int(a.frames.value() + 0.5), Mean: a.mean.value(), P50: a.p50.value(), P95: a.p95.value(), P99: a.p99.value(),
	}}
	if a.hitches.weight > 0 {
		z.Metrics.Pacing = &analysis.Pacing{HitchesPerMinute: a.hitches.value()}
	}
	for _, stat := range a.stats {
		if stat.mean.weight >= a.mean.weight/2 {
			stat.Mean, stat.Count = stat.mean.value(), int(stat.count.value()+0.5)
			z.Stats = append(z.Stats, stat.StatSummary)
		}
	}
	return z
}
