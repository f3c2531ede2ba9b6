package paired

import (
	"cmp"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/experiment/speed"
)

const (
	// steadier is the most of the clock's spread that a gauge may leave, to be used.
	steadier = 0.7
	// leaning is evidence enough to keep a gauge from passing a build.
	leaning = 3
	// gaugedPairs give the clock its chance to show what a gauge would put down to the machine.
	gaugedPairs = 12
	// spreadPairs are the fewest that tell a steady gauge from a lucky one.
	spreadPairs = 4
)

// Outcome is what some pairs show.
type Outcome int

// The outcomes. Worse is a rise that is shown, and Within rules out one above the tolerance.
const (
	Undecided Outcome = iota
	Worse
	Within
)

// Pair is the indexes of a run of each side, played back to back.
type Pair struct{ A, B int }

// BFirst says whether B opens the pair with this number, counted from 0. In the
// order AB, BA, a steady drift adds to one pair what it takes from the next.
func BFirst(pair int) bool { return pair%2 == 1 }

// Question is what is asked of the pairs. Its sizes are logarithms.
type Question struct {
	// Tolerance is the rise to rule out, and Least the smallest estimate that counts as worse.
	Tolerance, Least float64
	// Enough is the evidence that shows a rise, if a later test lets it be less than Convincing.
	Enough float64
}

// Tolerating asks whether B is worse by more than a tolerance. A smaller rise passes, however sure it is.
func Tolerating(tolerance float64) Question { return Question{Tolerance: tolerance, Least: tolerance} }

// Answer is the belief after some pairs.
type Answer struct {
	Outcome Outcome
	// Gauge is what the runs were adjusted by, and Rises the pairs so adjusted; above 0 is worse.
	Gauge speed.Gauge
	Rises Rises
	// PairsLeft guesses at how many more will settle it.
	PairsLeft int
}

// Rises returns some pairs by a gauge, with worse above 0.
func (s *Series) Rises(pairs []Pair, g speed.Gauge) Rises {
	rises := make(Rises, len(pairs))
	for i, p := range pairs {
		rises[i] = s.Worse() * RiseOf(g.Adjust(p.A, s.Runs[p.A].Value), g.Adjust(p.B, s.Runs[p.B].Value))
	}
	return rises
}

// Judge reads some pairs by the clock and, if one is much steadier, by a gauge of the machine's speed.
func (s *Series) Judge(q Question, pairs []Pair) Answer {
	gauges := speed.Gauges(s.Runs)
	clock := Answer{Gauge: gauges[0], Rises: s.Rises(pairs, gauges[0])}
	if len(pairs) < spreadPairs {
		clock.PairsLeft = FewestPairs + 2 - len(pairs)
		return clock
	}
	best, bestSpread := clock, steadier*clock.Rises.Spread()
	for _, g := range gauges[1:] {
		if rises := s.Rises(pairs, g); rises.Spread() < bestSpread {
			best, bestSpread = Answer{Gauge: g, Rises: rises}, rises.Spread()
		}
	}

	enough, gauged := cmp.Or(q.Enough, Convincing), best.Gauge.Name != ""
	if gauged {
		// Choosing among gauges is a second chance, so it takes twice the evidence.
		enough *= 2
	}
	rose, within, estimate := clock.Rises.Above(0), clock.Rises.Below(q.Tolerance), clock.Rises.Estimate()
	bestRose, bestEstimate := best.Rises.Above(0), best.Rises.Estimate()
	// If the clock rules out the rise that a gauge sees, it is the gauge that moved. To pass, it must do so firmly.
	gaugeSeesRise, denial := gauged && bestEstimate >= q.Least, clock.Rises.Below(bestEstimate/2)
	switch {
	case gaugeSeesRise && bestRose >= enough && denial < Convincing:
		best.Outcome = Worse
	case rose >= enough && estimate >= q.Least:
		clock.Outcome = Worse
		return clock
	case within >= Convincing && estimate < q.Least && (!gaugeSeesRise || denial >= 5*Convincing):
		clock.Outcome = Within
		return clock
	case gauged && len(pairs) >= gaugedPairs && rose < leaning && bestEstimate < q.Least && s.rulesOut(q, pairs, best.Gauge):
		best.Outcome = Within
	default:
		best.PairsLeft = pairsLeft(len(pairs), max(rose, within, bestRose/2))
	}
	return best
}

// rulesOut asks each rival too, since a gauge that counts the system which grew would hide its growth.
func (s *Series) rulesOut(q Question, pairs []Pair, g speed.Gauge) bool {
	return s.Rises(pairs, g).Below(q.Tolerance) >= 2*Convincing &&
		!slices.ContainsFunc(g.Rivals, func(rival speed.Gauge) bool { return s.Rises(pairs, rival).Below(q.Tolerance) < Convincing })
}

// pairsLeft supposes that evidence goes on growing as it has.
func pairsLeft(played int, evidence float64) int {
	const slowestGrowth = 0.1
	growth := max(math.Log(evidence)/float64(played), slowestGrowth)
	return max(int(math.Ceil(math.Log(Convincing/evidence)/growth)), 1)
}
