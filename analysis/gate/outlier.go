package gate

import (
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
)

const (
	// A run is an outlier if it is both outlierSigmas and outlierFloor above its build's fastest.
	outlierSigmas = 4.5
	outlierFloor  = 0.05
	// More than one run in outlierRarity is no exception, but the series' noise.
	outlierRarity = 4
	// Short of that, a run counts as no more than leadSigmas and leadFloor behind the fastest.
	leadSigmas = 1
	leadFloor  = 0.04
)

// markOutliers finds the runs that something other than the build set apart,
// such as a background job or a hot device. That shows in the frame's time or
// a thread's, and spoils all of the run's metrics. A stat that is merely
// erratic keeps its spikes, which then count as its noise.
func (z *zone) markOutliers(baseline Baseline) {
	for _, c := range z.cells {
		if c.isKey() {
			c.markSlowRuns(baseline)
		}
	}
	if played, outliers := z.keepSomeRun(); outliers > max(played/outlierRarity, 1) {
		for _, runs := range z.outlier {
			clear(runs)
		}
	}
}

func (c *cell) markSlowRuns(baseline Baseline) {
	builds := c.byBuild()
	limit := max(outlierSigmas*robustSigma(runGaps(builds)), outlierFloor)
	for b, runs := range builds {
		least := fastestBelieved(builds, b, limit)
		for _, s := range runs {
			if s.score < least || s.score-least > limit {
				c.zone.outlier[s.Build][s.Run] = true
			}
		}
	}
	c.markLoneOutliers(builds, baseline)
}

// keepSomeRun clears the marks of a build whose runs are all outliers, and counts the zone's runs.
func (z *zone) keepSomeRun() (allPlayed, allOutliers int) {
	for b, runs := range z.summaries {
		// Each run of a build can be the slower on a different thread.
		played, outlier := 0, 0
		for r, summary := range runs {
			if summary != nil {
				played++
			}
			if z.outlier[b][r] {
				outlier++
			}
		}
		if played > 1 && outlier == played {
			clear(z.outlier[b])
			outlier = 0
		}
		allPlayed, allOutliers = allPlayed+played, allOutliers+outlier
	}
	return allPlayed, allOutliers
}

// fastestBelieved is the score of a build's fastest run, unless that one is far
// ahead of the rest and they are the nearer to the builds around, as when a run skipped some work.
func fastestBelieved(builds [][]sample, b int, limit float64) float64 {
	const around, fewestAround = 4, 3
	scores := slices.Sorted(slices.Values(scoresOf(builds[b])))
	if len(scores) < 2 || scores[1]-scores[0] <= limit || len(builds) <= fewestAround {
		return scores[0]
	}
	usual := robust.Median(scoresOf(slices.Concat(slices.Concat(builds[max(b-around, 0):b], builds[b+1:min(b+around, len(builds))])...)))
	// Of two runs, the slower must be on the usual level, or it would stand alone for a rise.
	if above := scores[1] - usual; above < usual-scores[0] && (len(scores) > 2 || above < limit/2) {
		return scores[1]
	}
	return scores[0]
}

// longestLead is how far behind its build's fastest a run may count. Most
// machines slow a run more often than they speed one up; where the nights are
// steadier without a bound, there is none.
func (c *cell) longestLead(builds [][]sample) float64 {
	if !c.byClock() || !c.isKey() {
		return math.Inf(1)
	}
	earlierNights := func(lead float64) (scores []float64) {
		for _, runs := range builds[:len(builds)-1] {
			scores = append(scores, c.newNight(runs, lead).score)
		}
		return scores
	}
	lead := max(leadFloor, leadSigmas*robustSigma(runGaps(builds)))
	if len(builds) > learntDF && roughness(earlierNights(math.Inf(1))) < roughness(earlierNights(lead)) {
		return math.Inf(1)
	}
	return lead
}

// markLoneOutliers marks a build's only run if the builds on both sides are far faster.
func (c *cell) markLoneOutliers(builds [][]sample, baseline Baseline) {
	if baseline == Previous {
		builds = builds[:max(len(builds)-2, 0)]
	}
	var gaps []float64
	for i := 1; i < len(builds); i++ {
		gaps = append(gaps, math.Abs(fastest(builds[i])-fastest(builds[i-1])))
	}
	limit := max(outlierSigmas*robustSigma(gaps), outlierFloor)
	for i := 0; i+1 < len(builds); i++ {
		neighbours := fastest(builds[i+1])
		if i > 0 {
			neighbours = max(neighbours, fastest(builds[i-1]))
		} else if len(builds) == 2 {
			continue // Without it there would be nothing to compare.
		}
		if s := builds[i][0]; len(builds[i]) == 1 && s.score-neighbours > limit {
			c.zone.outlier[s.Build][s.Run] = true
		}
	}
}

func fastest(runs []sample) float64 {
	least := math.Inf(1)
	for _, s := range runs {
		least = min(least, s.score)
	}
	return least
}

// runGaps returns the distances between runs of the same build.
func runGaps(builds [][]sample) []float64 {
	const neighbours = 4
	var gaps []float64
	for _, runs := range builds {
		for i, a := range runs {
			for _, b := range runs[i+1 : min(i+1+neighbours, len(runs))] {
				gaps = append(gaps, math.Abs(a.score-b.score))
			}
		}
	}
	return gaps
}

// robustSigma estimates the noise behind some distances, of which even most
// may involve an outlier: one in three runs spoils two pairs in three.
func robustSigma(gaps []float64) float64 {
	rough := max(robust.Quantile(append(slices.Clip(gaps), keyNoise), 0.25)/robust.QuartileGap, keyNoise/2)
	squares, count := keyNoise*keyNoise, 1.0
	for _, gap := range gaps {
		if gap < outlierSigmas*rough {
			squares, count = squares+gap*gap/2, count+1
		}
	}
	return math.Sqrt(squares / count)
}

func (t *table) outlierRuns() []RunIndex {
	var outlier []RunIndex
	for b, build := range t.builds {
		for r := range build {
			if t.isOutlier(RunIndex{b, r}) {
				outlier = append(outlier, RunIndex{b, r})
			}
		}
	}
	return outlier
}

func (t *table) isOutlier(run RunIndex) bool {
	return slices.ContainsFunc(t.zones, func(z *zone) bool { return z.outlier[run.Build][run.Run] })
}

// looksLikeOutliers reports whether a rise may be nothing but outliers. Two in a row
// are rare in one series, but not among many. So if there are many, two runs
// that slow every thread by just what this series' outliers do need a third.
func (t *table) looksLikeOutliers(g *group) bool {
	const outlierShare, tolerance = 0.05, 0.35
	lead := g.lead()
	runs := countRuns(lead.later)
	if !g.worse() || float64(t.opts.Series)*math.Pow(outlierShare, float64(runs)) < falseAlarms*2/3 {
		return false
	}
	alike := false
	for _, c := range lead.cell.zone.cells {
		usual := c.outlierExcess()
		if f, ok := c.fit(g.shape); ok && c.isKey() && usual > outlierFloor {
			alike = math.Abs(f.rise-usual) < tolerance*usual
			if !alike {
				return false
			}
		}
	}
	return alike
}

// outlierExcess is how much slower the cell's outliers usually are, or 0 if it has had none.
func (c *cell) outlierExcess() float64 {
	var excesses []float64
	for _, s := range c.samples {
		if !c.isKey() || !c.zone.outlier[s.Build][s.Run] {
			continue
		}
		if next := c.within(Range{s.Build, c.lastBuild()}); len(next) > 0 {
			excesses = append(excesses, s.score-next[0].score)
		}
	}
	return robust.Median(excesses)
}
