package tune

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// assumedNoise is a desk machine's spread between runs. It counts as one repeat, until real ones outweigh it.
	assumedNoise = 0.03
	// exact is the spread of a figure that is the same in every run, but for rounding.
	exact = 1e-6
)

// noise is a standard deviation between runs, with the degrees of freedom behind it.
type noise struct{ sigma, freedom float64 }

// newNoise pools a sum of squares with what is assumed.
func newNoise(squares, freedom, assumed float64) noise {
	const enoughToBeExact, asGoodAsKnown = 1.5, 1000
	if freedom >= enoughToBeExact && squares < exact*exact {
		return noise{exact / 2, asGoodAsKnown}
	}
	return noise{math.Sqrt((squares + assumed*assumed) / (freedom + 1)), freedom + 1}
}

func (n noise) student() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: n.freedom} }

// chanceBelow is how likely an estimate's error is to be under so many standard errors.
func (n noise) chanceBelow(errors float64) float64 { return n.student().CDF(errors) }
