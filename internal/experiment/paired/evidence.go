// Package paired judges one build against another from runs played in pairs,
// by a test that may be read after every pair. It does no I/O.
//
// If B is slower than A by exactly some amount, each pair is as likely to fall
// above that amount as below it, however heavy the noise's tails are. The test
// bets on the side, pair by pair. Bets on a fair coin ever multiply a stake by k
// with probability at most 1/k, so the stake is the evidence. A model of the
// noise sizes the bets: a wrong model costs pairs, and never validity.
package paired

import (
	"math"
	"slices"

	"github.com/telemd/telemd/internal/lib/lists"
)

const (
	// Convincing is the evidence that chance reaches at most once in 20.
	Convincing = 20
	// FewestPairs can convince, since a pair at most doubles the stake.
	FewestPairs = 5
	// mostSure caps a bet, so that one slow run on the wrong side loses the gains of only four pairs.
	mostSure = 0.97
	// wildShare of pairs hold a run that something else slowed, and are wildWidth times as noisy.
	wildShare, wildWidth = 0.08, 5
	// largestRise stands for a change to or from nothing: a hundredfold.
	largestRise = 4.6
)

// guess is one value of the noise between pairs, and of the rise in units of it.
type guess struct{ noise, rise, weight float64 }

var guesses = func() (all []guess) {
	for noise := 0.001; noise < 2; noise *= 1.8 {
		for _, g := range []guess{{0, 0.6, 1}, {0, 1.1, 2}, {0, 1.8, 3}, {0, 2.8, 3}, {0, 4.5, 2}, {0, 7, 1}, {0, 11, 1}, {0, 25, 1}} {
			all = append(all, guess{noise, g.rise, g.weight})
		}
	}
	return all
}()

// density is that of a pair which lies z times the noise from its mean, up to a factor.
func density(z float64) float64 {
	// The power is a normal curve near enough, and much cheaper.
	core := 1 / (1 + z*z/16)
	core *= core
	core *= core
	return (1-wildShare)*core*core + wildShare/wildWidth/(1+z*z/(wildWidth*wildWidth))
}

// Rises holds, for each pair in order, the logarithm of B over A.
type Rises []float64

// RiseOf is the logarithm of b over a, and copes with counts that are 0.
func RiseOf(a, b float64) float64 {
	switch {
	case a == b:
		return 0
	case a > 0 && b > 0:
		return min(max(math.Log(b/a), -largestRise), largestRise)
	case a < 0 && b < 0:
		return RiseOf(-b, -a)
	}
	return math.Copysign(largestRise, b-a)
}

// Above is the evidence that the true rise is more than some.
func (r Rises) Above(some float64) float64 { return r.bet(some, 1) }

// Below is the evidence that the true rise is less than some.
func (r Rises) Below(some float64) float64 { return r.bet(some, -1) }

func (r Rises) bet(from, side float64) float64 {
	weights := lists.Map(guesses, func(g guess) float64 { return g.weight })
	stake := 1.0
	for _, rise := range r {
		x := side * (rise - from)
		if x == 0 {
			continue
		}
		var seen, mirrored float64
		for i, g := range guesses {
			z, prior := x/g.noise, weights[i]/g.noise
			weights[i] = prior * density(z-g.rise)
			seen, mirrored = seen+weights[i], mirrored+prior*density(-z-g.rise)
		}
		for i := range weights {
			weights[i] /= seen
		}
		stake *= 2 * min(max(seen/(seen+mirrored), 1-mostSure), mostSure)
	}
	return stake
}

// Estimate is the Hodges-Lehmann centre: the median of the means of every two pairs.
func (r Rises) Estimate() float64 {
	if len(r) == 0 {
		return 0
	}
	means := make([]float64, 0, len(r)*(len(r)+1)/2)
	for i, a := range r {
		for _, b := range r[:i+1] {
			means = append(means, (a+b)/2)
		}
	}
	return lists.Median(means)
}

// Spread is the mean distance of a pair from the middle one.
func (r Rises) Spread() (spread float64) {
	middle := lists.Median(r)
	for _, rise := range r {
		spread += math.Abs(rise-middle) / float64(len(r))
	}
	return spread
}

// Bounds are the least and the greatest rise that the evidence does not rule
// out. Each is wrong at most once in 20, whenever it is read.
func (r Rises) Bounds() (low, high float64, ok bool) {
	if len(r) < FewestPairs {
		return 0, 0, false
	}
	centre := r.Estimate()
	edge := func(side float64) (float64, bool) {
		inside, outside := centre, centre-side*(2*(slices.Max(r)-slices.Min(r))+0.05)
		if r.bet(outside, side) < Convincing {
			return 0, false
		}
		for range 16 {
			if middle := (inside + outside) / 2; r.bet(middle, side) >= Convincing {
				outside = middle
			} else {
				inside = middle
			}
		}
		return outside, true
	}
	low, hasLow := edge(1)
	high, hasHigh := edge(-1)
	return low, high, hasLow && hasHigh
}

// Percent turns a rise into a percentage.
func Percent(rise float64) float64 { return 100 * math.Expm1(rise) }
