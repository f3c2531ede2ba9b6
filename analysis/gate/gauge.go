package gate

import (
	"cmp"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/robust"
)

const (
	// mostReferences bounds a gauge to the largest timers, which are the steadiest.
	mostReferences = 12
	// fewestReferences can tell which of them changed. Two cannot, unless one is a calibration.
	fewestReferences = 3
	// leastReferenceMS is the shortest time that a timer resolves well enough.
	leastReferenceMS = 0.01
	// A reference that is changedSigmas away from the others has changed. After
	// rejoinBuilds in a row, it serves again, from its new level.
	changedSigmas = 3
	rejoinBuilds  = 3
	// agreedSigmas is the same distance between two of them.
	agreedSigmas = 2.6
)

// gauge measures how much slower than usual one processor was in each run,
// from the timers of the systems that did not change.
type gauge struct {
	references []*reference
	// usual is the slowdown of the median build, relative to the first.
	usual float64
}

// reference is a timer that lies within no other system's.
type reference struct {
	*cell
	// logs holds the logarithm of its time by build and run, or NaN.
	logs [][]float64
	// variance is its own noise in one run, with the machine's taken out.
	variance float64
	// levels holds, for each build, what it costs on the first build's machine, or nil while it has changed.
	levels []*mean
	// current is the level that it stands on, and moved the one that it may be moving to.
	current, moved *mean
}

type mean struct{ sum, weight float64 }

func (m *mean) add(value, weight float64) { m.sum, m.weight = m.sum+weight*value, m.weight+weight }
func (m *mean) value() float64            { return m.sum / m.weight }

// newGauge returns nil if the timers are too few to judge one another.
func newGauge(timers []*cell) *gauge {
	timers = slices.DeleteFunc(timers, func(c *cell) bool { return c.size < leastReferenceMS })
	slices.SortStableFunc(timers, func(a, b *cell) int {
		return cmp.Or(compareBool(b.isCalibration(), a.isCalibration()), cmp.Compare(b.size, a.size))
	})
	if len(timers) < 2 || len(timers) < fewestReferences && !timers[0].isCalibration() {
		return nil
	}
	g, builds := &gauge{}, len(timers[0].zone.summaries)
	for _, c := range timers[:min(len(timers), mostReferences)] {
		g.references = append(g.references, &reference{cell: c, logs: c.logs(), levels: make([]*mean, builds)})
	}
	g.weigh()
	slowdowns := make([]float64, 0, builds)
	// The clock has a say too, as far as the machine has been steady.
	kept := opinion{weight: 1 / math.Pow(2*g.clockSigma(), 2)}
	for build := range builds {
		if slowdown, ok := g.follow(build, kept); ok {
			slowdowns, kept.slowdown = append(slowdowns, slowdown), slowdown
		}
	}
	g.usual = robust.Median(slowdowns)
	return g
}

// logs returns the logarithms of the cell's values by build and run, with NaN for what is absent or 0.
func (c *cell) logs() [][]float64 {
	logs := make([][]float64, len(c.zone.summaries))
	for b, runs := range c.zone.summaries {
		logs[b] = slices.Repeat([]float64{math.NaN()}, len(runs))
	}
	for _, s := range c.samples {
		if s.value > 0 {
			logs[s.Build][s.Run] = math.Log(s.value)
		}
	}
	return logs
}

// weigh gives each reference half the variance of its ratio to the one that it follows best.
func (g *gauge) weigh() {
	flat := make([][]float64, len(g.references))
	for i, r := range g.references {
		flat[i], r.variance = slices.Concat(r.logs...), math.Inf(1)
	}
	for i, a := range g.references {
		for j, b := range g.references[:i] {
			var ratios []float64
			for run := range flat[i] {
				if ratio := flat[i][run] - flat[j][run]; !math.IsNaN(ratio) {
					ratios = append(ratios, ratio)
				}
			}
			sigma := max(gapSigma(ratios, minorNoise), keyNoise)
			a.variance, b.variance = min(a.variance, sigma*sigma/2), min(b.variance, sigma*sigma/2)
		}
	}
}

// clockSigma is the noise between runs of the steadiest reference.
func (g *gauge) clockSigma() float64 {
	sigma := math.Inf(1)
	for _, r := range g.references {
		sigma = min(sigma, gapSigma(present(slices.Concat(r.logs...)), keyNoise))
	}
	return max(sigma, keyNoise)
}

// opinion is what one reference says of the machine in one build.
type opinion struct {
	*reference
	// log is its mean over the build's runs, and slowdown that less its level.
	log, slowdown, weight float64
}

// follow takes in the next build, and returns the slowdown that most references agree on.
func (g *gauge) follow(build int, kept opinion) (slowdown float64, ok bool) {
	var known, fresh []opinion
	for _, r := range g.references {
		var runs mean
		for _, value := range r.logs[build] {
			if !math.IsNaN(value) {
				runs.add(value, 1)
			}
		}
		switch {
		case runs.weight == 0:
		case r.current == nil:
			fresh = append(fresh, opinion{reference: r, log: runs.value()})
		default:
			variance := r.variance*(1+1/r.current.weight)/runs.weight + leastSystemWander*leastSystemWander
			known = append(known, opinion{r, runs.value(), runs.value() - r.current.value(), 1 / variance})
		}
	}
	agreed, changed := agreement(known, kept)
	if len(agreed) > 0 {
		slowdown = pooled(agreed).value()
	}
	for _, o := range slices.Concat(agreed, fresh) {
		o.current, o.moved = cmp.Or(o.current, &mean{}), nil
		o.current.add(o.log-slowdown, 1)
		o.levels[build] = o.current
	}
	for _, o := range changed {
		o.moved = cmp.Or(o.moved, &mean{})
		o.moved.add(o.log-slowdown, 1)
		if o.moved.weight >= rejoinBuilds {
			o.current, o.moved = o.moved, nil
		}
	}
	return slowdown, len(known)+len(fresh) > 0
}

func pooled(opinions []opinion) *mean {
	all := &mean{}
	for _, o := range opinions {
		all.add(o.slowdown, o.weight)
	}
	return all
}

// agreement returns the group of opinions that explains them best, if each one
// left out costs the same. Where that is a tie, the machine has kept its speed.
func agreement(opinions []opinion, kept opinion) (agreed, changed []opinion) {
	const changedCost = changedSigmas * changedSigmas
	least := math.Inf(1)
	for _, centre := range opinions {
		var in, out []opinion
		for _, o := range opinions {
			if apart := o.slowdown - centre.slowdown; apart*apart < agreedSigmas*agreedSigmas*(1/o.weight+1/centre.weight) {
				in = append(in, o)
			} else {
				out = append(out, o)
			}
		}
		shared := pooled(in).value()
		misfit := func(o opinion) float64 { return o.weight * (o.slowdown - shared) * (o.slowdown - shared) }
		cost := changedCost*float64(len(out)) + min(misfit(kept), changedCost)
		for _, o := range in {
			cost += misfit(o)
		}
		if cost < least {
			agreed, changed, least = in, out, cost
		}
	}
	return agreed, changed
}

// slowdown is the logarithm of how much longer than usual the same work took
// in a run. The references that some timers lie within have no say.
func (g *gauge) slowdown(run RunIndex, except ...*cell) (slowdown float64, ok bool) {
	if g == nil {
		return 0, false
	}
	var all mean
	for _, r := range g.references {
		value, level := r.logs[run.Build][run.Run], r.levels[run.Build]
		if level != nil && !math.IsNaN(value) && !slices.ContainsFunc(except, func(c *cell) bool { return c.system == r.cell }) {
			all.add(value-level.value(), 1/r.variance)
		}
	}
	if all.weight == 0 {
		return 0, false
	}
	return all.value() - g.usual, true
}

// referenceMS is how long the references that judge a timer take in a whole run.
func (g *gauge) referenceMS(c *cell) (ms float64) {
	for _, r := range g.references {
		if r.cell != c.system {
			ms += r.totalMS()
		}
	}
	return ms
}

func (c *cell) totalMS() float64 { return c.size * float64(c.samples[len(c.samples)-1].count) }
