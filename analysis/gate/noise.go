package gate

import (
	"math"

	"github.com/telemd/telemd/analysis/internal/robust"
)

// What is assumed of a series until its history says otherwise.
const (
	// keyNoise and minorNoise are between runs, for key metrics and the rest.
	keyNoise   = 0.01
	minorNoise = 0.04
	// A whole night shares nightNoise more, or nightShare of the noise between runs.
	nightNoise = 0.0075
	nightShare = 0.55
	// Adjusting takes out most of what a night's runs share, and of the wander: this much is left.
	leftByAdjusting = 0.5
	// priorWeight is how many observations these assumptions count for, and
	// priorDF the degrees of freedom that they lend.
	priorWeight = 2
	priorDF     = 4
	// lentDF is how many more the runs can lend, by the clock.
	lentDF = 10
	// stepSigmas is the jump between nights that is taken for a change, not for noise.
	stepSigmas = 3
	// A level wanders from week to week by wanderShare of the noise between
	// nights, and by at least these, however quiet its history looks.
	wanderShare       = 0.6
	leastClockWander  = 0.008
	leastSystemWander = 0.005
	// By the clock, steady machines were seen to wander most for their noise:
	// by steadyWanderShare of it, up to steadyWander.
	steadyWanderShare = 1.6
	steadyWander      = 0.011
)

// noise is a cell's variance between runs and between nights, in scores.
type noise struct {
	run, night     float64
	runDF, nightDF float64
	// mostLentDF bounds the degrees of freedom that runs can lend to nights.
	mostLentDF float64
	// wander is the least standard error of a change of level.
	wander float64
}

// variance is that of the mean of some runs of one night.
func (n noise) variance(runs int) float64 { return n.night + n.run/float64(runs) }

// df is that variance's degrees of freedom. Only nights can show the noise
// between nights, so runs add to it, after Satterthwaite, only while those are few.
func (n noise) df(runs int) float64 {
	share := n.night / n.variance(runs)
	nightDF := n.nightDF + priorDF
	return max(nightDF, min(n.mostLentDF, 1/(share*share/nightDF+(1-share)*(1-share)/(n.runDF+priorDF))))
}

func (c *cell) runVariance() (variance, df float64) {
	squares := 0.0
	for _, n := range c.nights {
		var runs mean
		for _, s := range n.kept {
			runs.add(s.score, 1)
		}
		for _, s := range n.kept {
			squares += (s.score - runs.value()) * (s.score - runs.value())
		}
		df += float64(len(n.kept) - 1)
	}
	return squares / max(df, 1), df
}

// pooledRunVariance is the typical variance between runs of the key cells.
func (t *table) pooledRunVariance() float64 {
	var variances []float64
	for _, z := range t.zones {
		for _, c := range z.cells {
			if c.isKey() {
				variance, _ := c.runVariance()
				variances = append(variances, variance)
			}
		}
	}
	return robust.Median(variances)
}

func (c *cell) learnNoise(pooled float64, opts Options) {
	run, runDF := c.runVariance()
	assumed := minorNoise * minorNoise
	if c.isKey() && !c.isLoad() || c.onlyPriced {
		assumed = keyNoise * keyNoise
	}
	if c.isKey() {
		run = (runDF*run + priorDF*pooled) / (runDF + priorDF)
	}
	assumedNight := max(math.Pow(c.machineShare()*nightShare, 2)*run, nightNoise*nightNoise)
	if c.isLoad() {
		assumedNight = max(assumedNight, loadNightNoise*loadNightNoise)
	}
	run = max(run, (runDF*run+priorWeight*assumed)/(runDF+priorWeight))
	if scale := c.perScore(c.size); c.size < 1 || c.id == metricHitches {
		run = max(run, c.floors.event*c.size/(scale*scale))
	}

	perRun := 0.0
	for _, n := range c.nights {
		perRun += 1 / float64(len(n.kept)) / float64(len(c.nights))
	}
	expected := assumedNight + run*perRun
	seen, nightDF := c.nightVariance(expected)
	total := (nightDF*seen + priorWeight*expected) / (nightDF + priorWeight)
	if runDF < priorDF && nightDF > runDF {
		// With one run a night the two kinds cannot be told apart.
		run = min(run, total/perRun/2)
	}
	night := max(total-run*perRun, priorWeight*assumedNight/(nightDF+priorWeight))
	c.noise = noise{run: run, night: night, runDF: runDF, nightDF: nightDF, mostLentDF: lentDF / math.Pow(c.machineShare(), 2)}
	c.allowForWander(opts)
}

// machineShare is how much of the machine's own noise the cell has.
func (c *cell) machineShare() float64 {
	if c.adjusted {
		return leftByAdjusting
	}
	return 1
}

func (c *cell) allowForWander(opts Options) {
	if len(c.nights) == 0 || !c.byClock() && !c.adjusted {
		return
	}
	runs := 1
	for _, n := range c.nights {
		runs = max(runs, len(n.kept))
	}
	sigma, least := math.Sqrt(c.noise.variance(runs)), leastSystemWander
	if c.byClock() {
		least = max(leastClockWander, min(steadyWanderShare*sigma, steadyWander))
	}
	// A team that asks for smaller changes vouches for its machine.
	least *= min(opts.minPercent()/defaultMinPercent, 1) * c.size / c.perScore(c.size)
	c.noise.wander = max(least, c.machineShare()*wanderShare*sigma)
}

// roughness is the mean distance between neighbours.
func roughness(values []float64) (mean float64) {
	for i := 1; i < len(values); i++ {
		mean += math.Abs(values[i]-values[i-1]) / float64(len(values)-1)
	}
	return mean
}

// gapSigma estimates the noise of some values from their neighbours, which a
// few steps do not disturb. An assumed figure has one vote.
func gapSigma(values []float64, assumed float64) float64 {
	gaps := append(make([]float64, 0, len(values)+1), assumed*robust.MedianGap)
	for i := 1; i < len(values); i++ {
		gaps = append(gaps, math.Abs(values[i]-values[i-1]))
	}
	return robust.Median(gaps) / robust.MedianGap
}

// nightVariance measures how nights differ from their neighbours, which
// neither a drift nor a few steps disturb. The build being judged has no say.
func (c *cell) nightVariance(expected float64) (variance, df float64) {
	nights := c.within(Range{0, c.lastBuild()})
	gaps := []float64{math.Sqrt(expected) * robust.MedianGap}
	for i := 1; i < len(nights); i++ {
		gaps = append(gaps, math.Abs(nights[i].score-nights[i-1].score))
	}
	limit := stepSigmas * math.Sqrt2 * max(robust.Median(gaps)/robust.MedianGap, math.Sqrt(expected)/2)
	squares, count := 0.0, 0.0
	for _, gap := range gaps[1:] {
		if gap <= limit {
			squares, count = squares+gap*gap/2, count+1
		}
	}
	// Neighbouring gaps share a night, so each is worth two thirds.
	return squares / max(count, 1), count * 2 / 3
}
