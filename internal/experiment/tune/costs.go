package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/telemd/telemd/internal/experiment/speed"
	"github.com/telemd/telemd/internal/lib/lists"
)

// costs is what each candidate would measure if all were played at one moment.
//
// It fits each run's logarithm as its candidate's level plus the machine's
// state: a steady drift, a slow wander, a step at each resume and, on a busy
// machine, its speed by the gauge. The state is learned only from repeats of
// one candidate, so a real difference is never taken for it.
type costs struct {
	// level is on the scale of logarithms, or is a share of the largest value if some are not above 0.
	level   []float64
	largest float64
	noise   noise
	// runs counts each candidate's runs, slow ones aside, and state is the machine's mean over them.
	runs  []float64
	state [][]float64
	// covariance is that of the state's coefficients, in units of the noise.
	covariance mat.SymDense
	// steadied holds each sample with the machine's state taken out, and slow marks those that were left out.
	steadied []float64
	slow     []bool
	// gauge names what gave the machine's speed, and is empty for the clock.
	gauge string
	// trend is nil if each candidate is judged by its own runs alone.
	trend *trend
}

// How far each part of the machine's state is expected to move, in units of the noise between runs.
const (
	driftPerRun   = 0.15
	wanderPerKnot = 0.3
	stepPerResume = 3
	gaugeLeeway   = 5
)

func fitCosts(samples []sample, candidates int, timed bool, alike *mat.SymDense) costs {
	if len(samples) == 0 {
		return costs{}
	}
	values, largest := lists.Map(samples, func(one sample) float64 { return one.value }), 0.0
	if floats.Min(values) > 0 {
		values = lists.Map(values, math.Log)
	} else {
		largest = max(floats.Norm(values, math.Inf(1)), exact)
		floats.Scale(1/largest, values)
	}
	groups := make([][]int, candidates)
	for i, one := range samples {
		groups[one.candidate] = append(groups[one.candidate], i)
	}
	var c costs
	if timed && largest == 0 {
		c = fitTimes(samples, groups, values)
	} else {
		c = regress(groups, values, [][]float64{make([]float64, len(samples))}, make([]bool, len(samples)))
	}
	c.largest, c.trend = largest, fitTrend(&c, alike)
	return c
}

// fitTimes goes by the clock on a steady machine, and on a busy one by the gauge that explains most of its noise.
func fitTimes(samples []sample, groups [][]int, values []float64) costs {
	const steadyNoise, worthwhile, enoughFreedom = 0.05, 2.0 / 3, 3
	columns, none := machineColumns(samples), make([]bool, len(samples))
	gauges := speed.Gauges(lists.Map(samples, func(one sample) speed.Run { return one.signs }))[1:]
	// Slow runs count here, or the clock would win by leaving out all that a busy spell had spoilt.
	byClock := regress(groups, values, columns, none).noise
	busy := byClock.sigma
	for _, gauge := range gauges {
		// Before there are repeats, only a gauge can tell that the machine is busy.
		if byClock.freedom < enoughFreedom && !gauge.Inferred {
			busy = max(busy, stat.PopStdDev(gauge.Slowdowns, nil))
		}
	}
	name, bestValues, bestColumns, toBeat := "", values, columns, worthwhile*busy
	for _, gauge := range gauges {
		if busy <= steadyNoise || gauge.Inferred && followsSettings(groups, gauge.Slowdowns) {
			continue
		}
		// The metric is expected to slow as the gauge does, and a last column lets it do so more or less.
		adjusted := floats.SubTo(make([]float64, len(values)), values, gauge.Slowdowns)
		withLeeway := append(slices.Clip(columns), floats.ScaleTo(make([]float64, len(values)), gaugeLeeway, gauge.Slowdowns))
		if sigma := regress(groups, adjusted, withLeeway, none).noise.sigma; sigma < toBeat {
			name, bestValues, bestColumns, toBeat = gauge.Name, adjusted, withLeeway, sigma
		}
	}
	c := fitWithoutSlowRuns(groups, bestValues, bestColumns)
	c.gauge = name
	return c
}

// followsSettings reports whether a gauge differs more between candidates than
// chance explains. The settings then move every system, and it would hide that.
func followsSettings(groups [][]int, slowdowns []float64) bool {
	const significance = 0.99
	var between, within, played float64
	overall := stat.Mean(slowdowns, nil)
	for _, group := range groups {
		if len(group) > 0 {
			mean, variance := stat.PopMeanVariance(lists.Map(group, func(run int) float64 { return slowdowns[run] }), nil)
			runs := float64(len(group))
			between, within, played = between+runs*(mean-overall)*(mean-overall), within+runs*variance, played+1
		}
	}
	test := distuv.F{D1: played - 1, D2: float64(len(slowdowns)) - played}
	return test.D1 > 0 && test.D2 > 0 && between/test.D1 > within/test.D2*test.Quantile(significance)
}

// machineColumns returns the parts of the machine's state, each scaled so that its coefficient is expected to be about 1.
func machineColumns(samples []sample) (columns [][]float64) {
	const mostKnots, closestKnots = 12, 8
	add := func(at func(sample) float64) { columns = append(columns, lists.Map(samples, at)) }
	add(func(one sample) float64 { return driftPerRun * float64(one.order) })
	last := samples[len(samples)-1].order
	apart := max(closestKnots, last/mostKnots)
	for knot := 0; knot < last; knot += apart {
		add(func(one sample) float64 {
			return wanderPerKnot * min(max(float64(one.order-knot)/float64(apart), 0), 1)
		})
	}
	for i, first := range samples[1:] {
		if first.session != samples[i].session {
			add(func(one sample) float64 { return stepPerResume * float64(min(max(one.order-first.order+1, 0), 1)) })
		}
	}
	return columns
}

func fitWithoutSlowRuns(groups [][]int, values []float64, columns [][]float64) costs {
	c := regress(groups, values, columns, make([]bool, len(values)))
	// The second pass sees the runs without the drift that the slow ones had suggested.
	for range 2 {
		slow := slowRuns(groups, c.steadied)
		if slices.Equal(slow, c.slow) {
			break
		}
		c = regress(groups, values, columns, slow)
	}
	return c
}

// slowRuns marks those far above their candidate's others. Nothing makes a run much too fast, so of two the lower is believed.
func slowRuns(groups [][]int, values []float64) []bool {
	const leastSlowdown, medianGaps = 0.13, 4
	gaps := []float64{assumedNoise}
	for _, group := range groups {
		for i := 1; i < len(group); i++ {
			gaps = append(gaps, math.Abs(values[group[i]]-values[group[i-1]]))
		}
	}
	threshold := max(leastSlowdown, medianGaps*lists.Median(gaps))
	slow := make([]bool, len(values))
	for _, group := range groups {
		own := lists.Map(group, func(run int) float64 { return values[run] })
		slices.Sort(own)
		for _, run := range group {
			slow[run] = values[run]-own[(len(own)-1)/2] > threshold
		}
	}
	return slow
}

// regress is ridge regression on the columns, with a free level for each group of runs.
func regress(groups [][]int, values []float64, columns [][]float64, slow []bool) costs {
	width := len(columns)
	c := costs{level: make([]float64, len(groups)), runs: make([]float64, len(groups)), state: make([][]float64, len(groups)), slow: slow}
	states := mat.NewDense(len(values), width, nil)
	for j, column := range columns {
		// Levels are then those of the machine's mean state.
		mean := stat.Mean(column, nil)
		for run, value := range column {
			states.Set(run, j, value-mean)
		}
	}
	// Taking out each group's means leaves what only the machine can explain.
	within, rest, repeats := mat.NewDense(len(values), width, nil), mat.NewVecDense(len(values), nil), 0.0
	for g, group := range groups {
		kept := slices.DeleteFunc(slices.Clone(group), func(run int) bool { return slow[run] })
		c.runs[g], c.state[g], repeats = float64(len(kept)), make([]float64, width), repeats+float64(max(len(kept)-1, 0))
		for _, run := range kept {
			c.level[g] += values[run] / c.runs[g]
			floats.AddScaled(c.state[g], 1/c.runs[g], states.RawRowView(run))
		}
		for _, run := range kept {
			floats.SubTo(within.RawRowView(run), states.RawRowView(run), c.state[g])
			rest.SetVec(run, values[run]-c.level[g])
		}
	}
	var normal mat.SymDense
	normal.SymOuterK(1, within.T())
	for j := range width {
		normal.SetSym(j, j, normal.At(j, j)+1)
	}
	// The ridge makes the matrix positive definite, so none of this can fail.
	var factors mat.Cholesky
	factors.Factorize(&normal)
	_ = factors.InverseTo(&c.covariance)
	var moments, coefficients, explained mat.VecDense
	moments.MulVec(within.T(), rest)
	coefficients.MulVec(&c.covariance, &moments)
	explained.MulVec(within, &coefficients)
	rest.SubVec(rest, &explained)
	c.noise = newNoise(mat.Dot(rest, rest), max(repeats-float64(width)+mat.Trace(&c.covariance), 0), assumedNoise)

	for g := range groups {
		c.level[g] -= floats.Dot(c.state[g], coefficients.RawVector().Data)
	}
	c.steadied = slices.Clone(values)
	for run := range values {
		c.steadied[run] -= mat.Dot(states.RowView(run), &coefficients)
	}
	return c
}

// believed is a candidate's level, with what its neighbours say of it.
func (c *costs) believed(candidate int) float64 {
	if c.trend != nil {
		return c.trend.level(candidate)
	}
	return c.level[candidate]
}

// chanceWithin is how likely candidate a is to be less than bound above b.
func (c *costs) chanceWithin(a, b int, bound float64) float64 {
	if c.trend != nil {
		return c.trend.chanceWithin(a, b, bound, c.noise)
	}
	return c.ownChanceWithin(a, b, bound)
}

// ownChanceWithin is chanceWithin by the runs of those two alone.
func (c *costs) ownChanceWithin(a, b int, bound float64) float64 {
	apart := floats.SubTo(make([]float64, len(c.state[a])), c.state[a], c.state[b])
	return c.noise.chanceBelow((bound - c.level[a] + c.level[b]) / c.doubt(1/c.runs[a]+1/c.runs[b], apart))
}

// errorsOf is the covariance of some candidates' levels.
func (c *costs) errorsOf(candidates []int) *mat.SymDense {
	states := mat.NewDense(len(candidates), c.covariance.SymmetricDim(), nil)
	for i, candidate := range candidates {
		states.SetRow(i, c.state[candidate])
	}
	var shared mat.Dense
	shared.Product(states, &c.covariance, states.T())
	covariance := mat.NewSymDense(len(candidates), shared.RawMatrix().Data)
	for i, candidate := range candidates {
		covariance.SetSym(i, i, covariance.At(i, i)+1/c.runs[candidate])
	}
	covariance.ScaleSym(c.noise.sigma*c.noise.sigma, covariance)
	return covariance
}

func (c *costs) doubt(ofRuns float64, state []float64) float64 {
	vector := mat.NewVecDense(len(state), state)
	return c.noise.sigma * math.Sqrt(ofRuns+mat.Inner(vector, &c.covariance, vector))
}

// value is a candidate's level in the metric's unit, with its 95% margin, or 0 while that is mostly assumed.
func (c *costs) value(candidate int) (value, margin float64) {
	const leastFreedom = 3
	value, scale := c.level[candidate]*c.largest, c.largest
	if c.largest == 0 {
		value = math.Exp(c.level[candidate])
		scale = value
	}
	if c.noise.freedom >= leastFreedom && c.noise.sigma > exact {
		margin = scale * c.noise.student().Quantile(0.975) * c.doubt(1/c.runs[candidate], c.state[candidate])
	}
	// Values travel as float32, and further digits are the logarithm's rounding.
	return float64(float32(value)), margin
}
