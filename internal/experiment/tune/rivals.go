package tune

import "math"

const (
	// sureToKeep is the chance of keeping the limits that a leader needs.
	sureToKeep = 0.9
	// leastThreat is the chance of winning below which a candidate is dropped.
	leastThreat = 0.02
	// One run in twenty is taken to be slowed by something else, by up to about a third.
	slowChance, slowdown = 0.05, 0.3
)

// assess judges every candidate afresh from all the runs. So nothing is dropped
// for good: if the leader falls, or the noise proves larger, rivals come back.
func (s *search) assess() {
	s.costs = fitCosts(s.samples, len(s.entrants), s.isTimed(s.unit), s.alike)
	noises := s.limitNoises()
	s.leader = nil
	for _, e := range s.entrants {
		if len(e.samples) == 0 {
			continue
		}
		e.figures = s.figuresOf(e.samples)
		e.keepChance = s.chanceOfKeeping(e, noises)
		if e.eligible() && e.keepChance >= sureToKeep && (s.leader == nil || s.byCost(e, s.leader) < 0) {
			s.leader = e
		}
	}
	for _, e := range s.entrants {
		e.threat = s.threatOf(e)
	}
}

func (s *search) threatOf(e *entrant) float64 {
	switch {
	case e.failed() || e.rejected || e == s.leader:
		return 0
	case len(e.samples) == 0:
		return 1
	case s.leader == nil:
		return e.keepChance
	}
	cheaper := s.costs.chanceWithin(e.index, s.leader.index, -s.Tolerance)
	if s.isTimed(s.unit) {
		allSlow := math.Pow(slowChance, float64(len(e.samples)))
		cheaper += allSlow * (s.costs.ownChanceWithin(e.index, s.leader.index, slowdown-s.Tolerance) - cheaper)
	}
	return e.keepChance * cheaper
}

// challenger returns the candidate that another run would say most about, or nil if the race is settled.
func (s *search) challenger() (next *entrant) {
	most := 0.0
	for _, e := range s.entrants {
		// One that sits on a limit stays a threat for ever, and must not take every run.
		worth := e.threat / float64(1+e.played)
		if e.threat >= leastThreat && worth > most {
			next, most = e, worth
		}
	}
	return next
}
