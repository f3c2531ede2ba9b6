package fleet

import "math"

// draw is the taking of some things at random from a number of which some are
// marked. How many marked ones it gets is hypergeometric. Chances are logarithms,
// as those of a large fleet are too small for a float.
type draw struct{ from, marked, taken int }

func (d draw) least() int { return max(0, d.taken+d.marked-d.from) }

func (d draw) most() int { return min(d.taken, d.marked) }

func (d draw) mean() float64 { return float64(d.taken) * float64(d.marked) / float64(d.from) }

func (d draw) variance() float64 {
	return d.mean() * float64(d.from-d.marked) / float64(d.from) * float64(d.from-d.taken) / float64(d.from-1)
}

func (d draw) logChance(got int) float64 {
	return logChoose(d.marked, got) + logChoose(d.from-d.marked, d.taken-got) - logChoose(d.from, d.taken)
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// logTail is the chance of getting so many or more: Fisher's exact test. It is 1 for no more than the mean.
func (d draw) logTail(got int) float64 {
	got = min(got, d.most())
	if float64(got) <= d.mean() {
		return 0
	}
	first, sum := d.logChance(got), 0.0
	for term := 1.0; term > 1e-9 && got <= d.most(); got++ {
		term = math.Exp(d.logChance(got) - first)
		sum += term
	}
	return first + math.Log(sum)
}

// logTailOfSum is logTail for the total of independent draws.
func logTailOfSum(draws []draw, got int) float64 {
	// Above this variance the total is near enough to normal.
	const wide = 50
	var mean, variance float64
	for _, d := range draws {
		mean, variance = mean+d.mean(), variance+d.variance()
	}
	if float64(got)-0.5 <= mean {
		return 0
	}
	if variance > wide {
		z := (float64(got) - 0.5 - mean) / math.Sqrt(variance)
		return min(0, -z*z/2-math.Log(z*math.Sqrt(2*math.Pi)))
	}
	chances := []float64{1}
	for _, d := range draws {
		next := make([]float64, len(chances)+d.most()-d.least())
		for k := d.least(); k <= d.most(); k++ {
			chance := math.Exp(d.logChance(k))
			for total, sofar := range chances {
				next[total+k-d.least()] += sofar * chance
			}
		}
		chances, got = next, got-d.least()
	}
	tail := math.SmallestNonzeroFloat64
	for _, chance := range chances[got:] {
		tail += chance
	}
	return math.Log(tail)
}
