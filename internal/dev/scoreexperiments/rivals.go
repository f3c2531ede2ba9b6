package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/telemd/telemd/internal/dev/desk"
	"github.com/telemd/telemd/internal/lib/lists"
)

// halving is git bisect run with a threshold midway between the ends, on the
// median of some runs. It names nobody if the ends are within the tolerance.
func halving(runs int) func(history, desk.Play) answer {
	return func(h history, play desk.Play) (a answer) {
		measure := func(revision int) float64 {
			values := make([]float64, runs)
			for i := range values {
				values[i] = math.Log(play(h.cost(revision)).Value)
			}
			a.runs += runs
			return lists.Median(values)
		}
		good, bad := 0, commits
		low, high := measure(good), measure(bad)
		if high-low < tolerance {
			return a
		}
		for bad-good > 1 {
			if middle := (good + bad) / 2; measure(middle) > (low+high)/2 {
				bad = middle
			} else {
				good = middle
			}
		}
		a.named = [][]int{{bad}}
		return a
	}
}

const (
	fewestAttempts, mostAttempts = 10, 160
	differentBelow               = 0.01
	// sought is a step of 10% in deviations of 3% noise, which a user would have to guess.
	sought = 3.2
)

// pinpoint compares neighbours among the commits tested: it tests the midpoint of two that
// differ, and doubles the runs where it cannot tell. Runs that are due are played in turn.
func pinpoint(h history, play desk.Play) (a answer) {
	values, due := map[int][]float64{}, map[int]int{0: fewestAttempts, commits: fewestAttempts}
	for len(due) > 0 {
		for len(due) > 0 {
			for _, revision := range slices.Sorted(maps.Keys(due)) {
				values[revision], a.runs = append(values[revision], play(h.cost(revision)).Value), a.runs+1
				if due[revision]--; due[revision] == 0 {
					delete(due, revision)
				}
			}
		}
		a.named = nil
		tested := slices.Sorted(maps.Keys(values))
		for i, after := range tested[1:] {
			before, fewer := tested[i], after
			if len(values[before]) <= len(values[after]) {
				fewer = before
			}
			switch p, attempts := pValue(values[before], values[after]), len(values[fewer]); {
			case p <= differentBelow && after == before+1:
				// A reader would not blame a commit that made it faster.
				if lists.Median(values[after]) > lists.Median(values[before]) {
					a.named = append(a.named, []int{after})
				}
			case p <= differentBelow:
				due[(before+after)/2] = fewestAttempts
			case p <= sameAbove()[attempts] && attempts < mostAttempts:
				due[fewer] = attempts
			}
		}
	}
	return a
}

// sameAbove stands in for Pinpoint's table of high thresholds: by the number of
// runs, the p that a step of the size sought stays under 99 times in 100.
var sameAbove = sync.OnceValue(func() map[int]float64 {
	const draws = 500
	random, thresholds := rand.New(rand.NewPCG(1, 3)), map[int]float64{}
	for n := fewestAttempts; n <= mostAttempts; n *= 2 {
		ps, a, b := make([]float64, draws), make([]float64, n), make([]float64, n)
		for draw := range ps {
			for i := range a {
				a[i], b[i] = random.NormFloat64(), random.NormFloat64()+sought
			}
			ps[draw] = pValue(a, b)
		}
		slices.Sort(ps)
		thresholds[n] = ps[draws*99/100]
	}
	return thresholds
})

// pValue is the smaller of Mann-Whitney's and Kolmogorov-Smirnov's, each by its usual approximation.
func pValue(a, b []float64) float64 {
	a, b = slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))
	n, m, u := float64(len(a)), float64(len(b)), 0.0
	for _, value := range b {
		below, _ := slices.BinarySearch(a, value)
		u += float64(below)
	}
	z := max(math.Abs(u-n*m/2)-0.5, 0) / math.Sqrt(n*m*(n+m+1)/12)

	size := math.Sqrt(n * m / (n + m))
	lambda, kolmogorov := (size+0.12+0.11/size)*stat.KolmogorovSmirnov(a, nil, b, nil), 0.0
	for k, sign := 1.0, 2.0; k <= 50; k, sign = k+1, -sign {
		kolmogorov += sign * math.Exp(-2*k*k*lambda*lambda)
	}
	return min(math.Erfc(z/math.Sqrt2), kolmogorov)
}
