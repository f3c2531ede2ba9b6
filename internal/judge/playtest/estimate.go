package playtest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// leastMachines is how many each side needs for machines to be the sample.
	leastMachines = 3
	// leastNoise is the least that two runs are taken to differ by, and dayNoise two days of one machine.
	leastNoise, dayNoise = 0.005, 0.03
	// A machine counts for no more than this many standard deviations, as one
	// that was busy with something else says little of the build. clippedVariance is what that leaves of a normal one.
	clipAt, clippedVariance = 1.7, 0.85
)

// estimate is how much the scores rose, like for like.
type estimate struct {
	known bool
	// level is the score before. change has the standard error noise, with so many degrees of freedom.
	level, change, noise, freedom float64
	variance                      noise
	// fewMachines means that it rests on the runs of one or two machines.
	fewMachines bool
	// runs counts those that were compared, on each side.
	runs [2]int
}

// chance is that of so large a change in the direction of sign, if there is none.
func (e estimate) chance(sign float64) float64 {
	// Spares the t distribution's cost for the many that are nowhere near.
	if sign*e.change < 1.5*e.noise {
		return 1
	}
	return distuv.StudentsT{Sigma: 1, Nu: e.freedom}.Survival(sign * e.change / e.noise)
}

// reach is how far the estimate errs to one side with some chance.
func (e estimate) reach(chance float64) float64 {
	return e.noise * distuv.StudentsT{Sigma: 1, Nu: e.freedom}.Quantile(1-chance)
}

// measure estimates the change on some GPUs, in some zones or in all for nil.
func (t *table) measure(gpus set, zones []int, h hold) estimate {
	m := t.match(zones, h)
	if !slices.Contains(gpus, false) {
		return m.whole
	}
	prior := usualNoise
	for likeness, variance := range m.whole.variance {
		prior[likeness] = max(prior[likeness], variance)
	}
	return measure(m.strata, gpus, &prior)
}

func measure(strata []stratum, gpus set, prior *noise) estimate {
	var (
		byMachine, byRun []group
		machines, runs   [2]int
		level            mean
	)
	for _, s := range strata {
		if !gpus[s.gpu] {
			continue
		}
		g := group{likeness: s.likeness, points: make([]point, 0, len(s.machines))}
		for _, m := range s.machines {
			g.points = append(g.points, point{side: float64(m.side), score: m.score})
			machines[m.side]++
			runs[m.side] += len(m.runs)
			if m.side == 0 {
				level.add(m.score+m.ofZones, 1)
			}
		}
		byMachine = append(byMachine, g)
		if s.likeness == itself && len(byRun) < leastMachines {
			var own group
			for _, m := range s.machines {
				for _, score := range m.scores {
					own.points = append(own.points, point{side: float64(m.side), score: score})
				}
			}
			byRun = append(byRun, own)
		}
	}
	var e estimate
	switch {
	case min(machines[0], machines[1]) >= leastMachines:
		e = fit(byMachine, prior)
	case len(byRun) > 0 && min(runs[0], runs[1]) >= 2*len(byRun):
		e = fit(byRun, nil)
		// One machine's runs share its day, which no number of them averages out.
		own, shared := e.noise*e.noise, 2*dayNoise*dayNoise/float64(len(byRun))
		widening := 1 + shared/own
		e.noise, e.freedom, e.fewMachines = math.Sqrt(own+shared), min(e.freedom*widening*widening, 1000), true
	}
	e.level, e.runs = level.value(), runs
	return e
}

// group is points that share a level of their own.
type group struct {
	likeness int
	points   []point
}

type point struct {
	side, score float64
	// clipped is the score, brought within reach of the fit. across and off are its side and its clipped score, less the fit.
	clipped, across, off float64
}

// noise is a variance for each likeness, as a machine is far more like itself than like another.
type noise [likenesses]float64

// usualNoise is the least that a GPU's machines are taken to differ by until they show otherwise.
var usualNoise = noise{itself: 0.02 * 0.02, sameGPUAndCPU: 0.05 * 0.05, sameGPU: 0.07 * 0.07}

// priorFreedom is how many machines' worth of evidence a prior variance counts for.
const priorFreedom = 4

// fit regresses score on side with a level for each group, by Huber's method.
// A few machines borrow from the prior, if there is one.
func fit(groups []group, prior *noise) estimate {
	const rounds = 10
	e := estimate{freedom: -1, variance: usualNoise}
	for _, g := range groups {
		var side mean
		for _, p := range g.points {
			side.add(p.side, 1)
		}
		for i := range g.points {
			p := &g.points[i]
			p.clipped, p.across = p.score, p.side-side.value()
		}
		e.freedom += float64(len(g.points) - 1)
	}
	if e.freedom < 2 {
		return estimate{}
	}
	var (
		r    residuals
		kept float64
	)
	for range rounds {
		r = e.regress(groups)
		for likeness := range e.variance {
			usual := r.scale(&usualNoise) / e.freedom * usualNoise[likeness]
			if prior != nil {
				usual = prior[likeness] * clippedVariance
			}
			e.variance[likeness] = max((r.squares[likeness]+priorFreedom*usual)/(r.freedom[likeness]+priorFreedom)/clippedVariance, leastNoise*leastNoise)
		}
		kept = e.clip(groups)
	}
	r = e.regress(groups)
	// The larger of the classical and the sandwich error, so that neither a noisy GPU nor a lucky few mislead.
	variance := max(r.scale(&e.variance)/e.freedom/r.weight, r.sandwich*(e.freedom+1)/e.freedom/(r.weight*r.weight)) / (kept * kept)
	if prior != nil {
		// The prior may add doubt, but takes none from a GPU whose machines differ more than most.
		variance, e.freedom = max(variance, (e.freedom*variance+priorFreedom/r.weight)/(e.freedom+priorFreedom)), e.freedom+priorFreedom
	}
	e.noise, e.known = max(math.Sqrt(variance), leastNoise/math.Sqrt(e.freedom)), true
	return e
}

// residuals are what a regression leaves.
type residuals struct {
	squares, freedom noise
	// weight is how much the points say of the change.
	weight, sandwich float64
}

func (r residuals) scale(variance *noise) (sum float64) {
	for likeness, squares := range r.squares {
		sum += squares / variance[likeness]
	}
	return sum
}

// regress sets the change by least squares on the clipped scores.
func (e *estimate) regress(groups []group) (r residuals) {
	var sum float64
	for _, g := range groups {
		weight := 1 / e.variance[g.likeness]
		for _, p := range g.points {
			sum, r.weight = sum+weight*p.across*p.clipped, r.weight+weight*p.across*p.across
		}
	}
	e.change = sum / r.weight
	for _, g := range groups {
		var level, pulls float64
		size, weight := float64(len(g.points)), 1/e.variance[g.likeness]
		for _, p := range g.points {
			level += p.clipped / size
		}
		for i := range g.points {
			p := &g.points[i]
			p.off = p.clipped - level - e.change*p.across
			r.squares[g.likeness] += p.off * p.off
			pulls += p.across * p.off * p.across * p.off
		}
		r.sandwich += pulls * weight * weight / (1 - 1/size)
		r.freedom[g.likeness] += size - 1
	}
	return r
}

// clip brings each score within reach of the fit, and returns the share that was, but at least half.
func (e *estimate) clip(groups []group) float64 {
	var kept mean
	for _, g := range groups {
		reach := clipAt * math.Sqrt(e.variance[g.likeness]*(1-1/float64(len(g.points))))
		for i := range g.points {
			p := &g.points[i]
			fitted := p.clipped - p.off
			p.clipped = min(max(p.score, fitted-reach), fitted+reach)
			kept.weight++
			if p.clipped == p.score {
				kept.sum++
			}
		}
	}
	return max(kept.value(), 0.5)
}
