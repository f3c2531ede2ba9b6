package tune

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/telemd/telemd/internal/lib/lists"
)

// trend lets neighbouring values speak for each other. If cost rises from a
// distance of 10 to one of 60, then 28 is likely cheaper than 30, though it
// would take scores of noisy runs of those two alone to show it.
//
// It is a Gaussian process: each candidate's level is a smooth curve over the
// settings plus something of its own. How large each part is follows from the
// runs, so where cost jumps about, each candidate is left to its own runs.
type trend struct {
	// row is a played candidate's place in the matrices.
	row []int
	// errors is the covariance of the measured levels.
	errors *mat.SymDense
	fits   []trendFit
}

// trendFit is the belief under one guess at the sizes of the parts.
type trendFit struct {
	weight float64
	level  *mat.VecDense
	total  *mat.Cholesky
}

// likeness says how alike each two candidates should be, or is nil if there are too many for a trend to be fitted quickly.
func likeness(keys []string, candidates []Candidate) *mat.SymDense {
	const mostCandidates, interaction = 150, 0.25
	if len(candidates) > mostCandidates {
		return nil
	}
	axes := lists.Map(keys, func(key string) func(a, b int) float64 {
		return likenessOf(lists.Map(candidates, func(c Candidate) string { return c.Settings[key] }))
	})
	alike := mat.NewSymDense(len(candidates), nil)
	for a := range candidates {
		for b := range a + 1 {
			each := lists.Map(axes, func(axis func(a, b int) float64) float64 { return axis(a, b) })
			alike.SetSym(a, b, floats.Sum(each)/float64(len(each))+interaction*floats.Prod(each))
		}
	}
	return alike
}

// likenessOf is a Matérn 5/2 kernel over one setting's numbers. Words are only like themselves.
func likenessOf(values []string) func(a, b int) float64 {
	const reach = 0.7
	places := lists.Map(values, func(value string) float64 {
		number, err := strconv.ParseFloat(value, 32)
		if err != nil || math.IsInf(number, 0) {
			return math.NaN()
		}
		return number
	})
	if floats.Min(places) > 0 {
		places = lists.Map(places, math.Log)
	}
	span := floats.Max(places) - floats.Min(places)
	if floats.HasNaN(places) || span == 0 {
		return func(a, b int) float64 {
			if values[a] == values[b] {
				return 1
			}
			return 0
		}
	}
	return func(a, b int) float64 {
		r := math.Sqrt(5) * math.Abs(places[a]-places[b]) / (reach * span)
		return (1 + r + r*r/3) * math.Exp(-r)
	}
}

// fitTrend returns nil where a trend has nothing to add.
func fitTrend(c *costs, alike *mat.SymDense) *trend {
	const fewest, leastWeight = 4, 0.005
	t := &trend{row: make([]int, len(c.level))}
	var played []int
	for candidate, runs := range c.runs {
		if runs > 0 {
			t.row[candidate], played = len(played), append(played, candidate)
		}
	}
	if alike == nil || len(played) < fewest || c.noise.sigma <= exact {
		return nil
	}
	t.errors = c.errorsOf(played)
	levels := lists.Map(played, func(candidate int) float64 { return c.level[candidate] })
	mean, spread := stat.MeanStdDev(levels, nil)
	spread = max(spread, c.noise.sigma)
	measured, centred := mat.NewVecDense(len(levels), slices.Clone(levels)), mat.NewVecDense(len(levels), levels)
	floats.AddConst(-mean, levels)

	var near mat.SymDense
	near.SubsetSym(alike, played)
	var logLikelihoods []float64
	for _, curve := range []float64{0.5, 2, 8} {
		for _, own := range []float64{0.03, 0.1, 0.3, 1, 2} {
			fit := trendFit{level: new(mat.VecDense), total: new(mat.Cholesky)}
			if !fit.total.Factorize(t.totalCovariance(&near, curve*spread, own*spread, spread)) {
				return nil
			}
			var solved, correction mat.VecDense
			_ = fit.total.SolveVecTo(&solved, centred)
			correction.MulVec(t.errors, &solved)
			fit.level.SubVec(measured, &correction)
			t.fits, logLikelihoods = append(t.fits, fit), append(logLikelihoods, -(mat.Dot(centred, &solved)+fit.total.LogDet())/2)
		}
	}
	all, kept := floats.LogSumExp(logLikelihoods), 0.0
	for i := range t.fits {
		if weight := math.Exp(logLikelihoods[i] - all); weight >= leastWeight {
			t.fits[i].weight, kept = weight, kept+weight
		}
	}
	t.fits = slices.DeleteFunc(t.fits, func(fit trendFit) bool { return fit.weight == 0 })
	for i := range t.fits {
		t.fits[i].weight /= kept
	}
	return t
}

// totalCovariance is that of the measured levels before any is seen, given the size of the curve, of each one's own part, and of their mean.
func (t *trend) totalCovariance(near *mat.SymDense, curve, own, mean float64) *mat.SymDense {
	total := mat.NewSymDense(near.SymmetricDim(), nil)
	for a := range near.SymmetricDim() {
		for b := range a + 1 {
			total.SetSym(a, b, mean*mean+curve*curve*near.At(a, b)+t.errors.At(a, b))
		}
		total.SetSym(a, a, total.At(a, a)+own*own)
	}
	return total
}

func (t *trend) level(candidate int) (level float64) {
	for _, fit := range t.fits {
		level += fit.weight * fit.level.AtVec(t.row[candidate])
	}
	return level
}

// chanceWithin is how likely a is to be less than bound above b.
func (t *trend) chanceWithin(a, b int, bound float64, n noise) (chance float64) {
	a, b = t.row[a], t.row[b]
	apart := mat.Row(nil, a, t.errors)
	floats.Sub(apart, mat.Row(nil, b, t.errors))
	moved := mat.NewVecDense(len(apart), apart)
	for _, fit := range t.fits {
		var solved mat.VecDense
		_ = fit.total.SolveVecTo(&solved, moved)
		variance := moved.AtVec(a) - moved.AtVec(b) - mat.Dot(moved, &solved)
		chance += fit.weight * n.chanceBelow((bound-fit.level.AtVec(a)+fit.level.AtVec(b))/math.Sqrt(max(variance, exact*exact)))
	}
	return chance
}
