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
	// nightShare of the noise between runs, again, is shared by a whole night.
	nightShare = 0.75
	// priorWeight is how many observations these assumptions count for, and
	// priorDF the degrees of freedom that they lend.
	priorWeight = 2
	priorDF     = 4
	// stepSigmas is the jump between nights that is taken for a change, not for noise.
	stepSigmas = 4
)

// noise is a cell's variance between runs and between nights, in scores.
type noise struct {
	run, night     float64
	runDF, nightDF float64
}

// variance is that of the mean of some runs of one night.
func (n noise) variance(runs int) float64 { return n.night + n.run/float64(runs) }

// df is that variance's degrees of freedom. Only nights can show the noise
// between nights, so runs add to it, after Satterthwaite, only while those are few.
func (n noise) df(runs int) float64 {
	const mostLent = 10
	share := n.night / n.variance(runs)
	nightDF := n.nightDF + priorDF
	return max(nightDF, min(mostLent, 1/(share*share/nightDF+(1-share)*(1-share)/(n.runDF+priorDF))))
}

func (c *cell) runVariance() (variance, df float64) {
	squares := 0.0
	for _, n := range c.nights {
		for _, s := range n.kept {
			squares += (s.score - n.score) * (s.score - n.score)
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

func (c *cell) learnNoise(pooled float64) {
	run, runDF := c.runVariance()
	assumed := minorNoise * minorNoise
	if c.isKey() {
		assumed = keyNoise * keyNoise
		run = (runDF*run + priorDF*pooled) / (runDF + priorDF)
	}
	assumedNight := nightShare * nightShare * max(run, keyNoise*keyNoise)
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
	c.noise = noise{run, night, runDF, nightDF}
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

// widenNoise raises the noise to the spread of the nights around the levels
// that were found, if that is more. Neighbours understate a series that wanders.
func (c *cell) widenNoise() (widened bool) {
	nights := c.within(Range{0, c.lastBuild()})
	var squares, df, perRun float64
	addLevel := func(level []night) {
		mean := 0.0
		for _, n := range level {
			mean += n.score / float64(len(level))
		}
		for _, n := range level {
			// A lone night far from the rest is a passing fault, and counts only so much.
			squares += min((n.score-mean)*(n.score-mean), stepSigmas*stepSigmas*c.noise.variance(len(n.kept)))
			perRun += 1 / float64(len(n.kept)*len(nights))
		}
		df += float64(max(len(level)-1, 0))
	}
	from := 0
	for _, change := range c.levelChanges {
		addLevel(c.within(Range{from, change.first}))
		from = change.reached
	}
	addLevel(c.within(Range{from, c.lastBuild()}))
	if night := squares/max(df, 1) - c.noise.run*perRun; df >= priorDF && night > c.noise.night {
		c.noise.night = night
		return true
	}
	return false
}
