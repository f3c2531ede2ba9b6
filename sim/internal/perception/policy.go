// Package perception decides how often each guard looks and listens, and
// counts the traces that it takes.
package perception

// Suspended is the last tier, which does not perceive.
const Suspended = 4

// GuardState is what a Policy knows of a guard.
type GuardState struct {
	// Distance is to the nearest player, in units.
	Distance float64
	Engaged  bool
	// Awareness runs from 0, idle, to 1, alerted.
	Awareness float64
	Captain   bool
}

// Policy scores a guard's significance from 0 to 1.
type Policy func(GuardState) float64

// policyReach is the distance at which nearness stops counting.
const policyReach = 30_000

// Balanced weighs nearness, engagement and alertness. An idle guard is at best
// tier 1 and is suspended past 225 m; an alerted one is tier 0 out to 260 m.
func Balanced(s GuardState) float64 {
	score := 0.4*nearness(s) + 0.547*s.Awareness
	if s.Engaged {
		score += 0.6
	}
	return min(score, 1)
}

// ByDistance pays no heed to what a guard is doing.
func ByDistance(s GuardState) float64 { return 0.7 * nearness(s) * nearness(s) }

// CaptainsFirst is Balanced, except that a captain never slows down.
func CaptainsFirst(s GuardState) float64 {
	if s.Captain {
		return 1
	}
	return Balanced(s)
}

// Untiered keeps every guard at the full rate.
func Untiered(GuardState) float64 { return 1 }

func nearness(s GuardState) float64 { return max(1-s.Distance/policyReach, 0) }

// TierOf returns the tier for a significance.
func TierOf(significance float64) int {
	for tier, least := range [Suspended]float64{0.6, 0.34, 0.24, 0.1} {
		if significance >= least {
			return tier
		}
	}
	return Suspended
}
