package gate

import (
	"math"
	"slices"
)

// A fix need not be proved as a regression must, since its size is known: it is
// enough that the old level is the likelier. These are logarithms of those odds.
const (
	// A fix is believed from fixOdds, and stays so until the odds are as far against it.
	fixOdds = 2
	// Above doubtOdds, a build is not failed for a rise that it may have fixed.
	doubtOdds = -1
)

func (c *cell) standing() []*event {
	return slices.DeleteFunc(slices.Clone(c.events), func(e *event) bool { return e.rise < 0 || e.undone > 0 })
}

// takeBack sets a fall against the standing rises, the nearest in size first,
// and reports whether they account for all of it.
func (c *cell) takeBack(fall *event) bool {
	fall.took = map[*event]float64{}
	rest := -fall.rise
	slack := func(stderr float64) float64 {
		return max(c.floor(fall.after)/c.perScore(fall.after), doubtSigmas*math.Hypot(stderr, fall.stderr))
	}
	for {
		var nearest *event
		for _, e := range c.standing() {
			if nearest == nil || math.Abs(e.left-rest) <= math.Abs(nearest.left-rest) {
				nearest = e
			}
		}
		if nearest == nil {
			return false
		}
		taken := min(rest, nearest.left)
		fall.took[nearest] += taken
		nearest.left, rest = nearest.left-taken, rest-taken
		if nearest.left <= min(slack(nearest.stderr), nearest.rise/2) {
			nearest.undone = fall.reached
		}
		if rest <= slack(nearest.stderr) {
			return true
		}
	}
}

// rejoin adds the nights from before a rise to the level that has just fixed
// it, if they agree, so that the next rise is not judged against one night.
func (c *cell) rejoin(level []night) []night {
	for _, e := range c.events {
		if e.undone > 0 && e.undone == level[0].build && c.step(e.earlier, level).sigmas() < doubtSigmas {
			return slices.Concat(e.earlier, level)
		}
	}
	return level
}

// oddsOfFix is how much likelier a night is if a rise has been taken off a level.
func (c *cell) oddsOfFix(rise *event, level []night, n night) float64 {
	return rise.left * (c.meanScore(level) - n.score - rise.left/2) / c.variance(n)
}

// findFixes looks within a level for a fix that is too faint to be proposed as a
// change, and returns the level that follows it.
func (c *cell) findFixes(level []night) []night {
	for _, rise := range slices.Backward(c.standing()) {
		for first := 1; first < len(level); first++ {
			if level[first].build > rise.reached && c.staysFixed(rise, level[:first], level[first:]) {
				rise.undone = level[first].build
				c.levels = append(c.levels, level[:first])
				level = c.rejoin(level[first:])
				break
			}
		}
	}
	return level
}

func (c *cell) staysFixed(rise *event, raised, later []night) (fixed bool) {
	odds := 0.0
	for _, n := range later {
		odds += c.oddsOfFix(rise, raised, n)
		fixed = fixed || odds > fixOdds
		if odds < -fixOdds || odds < 0 && !fixed {
			return false
		}
	}
	return fixed
}

func (c *cell) doubtStanding(level []night, last night) {
	for _, rise := range c.standing() {
		rise.mayBeFixed = !rise.isDrift() && c.oddsOfFix(rise, level, last) > doubtOdds
	}
}
