package playtest

import "slices"

// isOfStrangers reports whether all that a stratum's machines share is that they name no GPU.
func (t *table) isOfStrangers(s stratum) bool { return t.gpus[s.gpu] == "" && s.likeness != itself }

// findStrangers reports whether machines that name no GPU may be of several kinds: because
// the others name theirs, or because they differ in speed as a row of consoles would not.
func (t *table) findStrangers() bool {
	// Scores are logarithms, so this is 35% between the fastest tenth and the slowest.
	const wide = 0.3
	for _, s := range t.match(nil, holdNothing).strata {
		if !t.isOfStrangers(s) {
			continue
		}
		if len(t.gpus) > 1 {
			return true
		}
		var sides [2][]float64
		for _, m := range s.machines {
			sides[m.side] = append(sides[m.side], m.score)
		}
		for _, scores := range sides {
			slices.Sort(scores)
			if tenth := len(scores) / 10; scores[len(scores)-1-tenth]-scores[tenth] > wide {
				return true
			}
		}
	}
	return false
}

// showsWithoutStrangers reports whether a change holds among the machines that are known to be alike.
func (t *table) showsWithoutStrangers(f finding) bool {
	strata := t.match(f.zones, holdNothing).strata
	if !slices.ContainsFunc(strata, func(s stratum) bool { return f.gpus[s.gpu] && t.isOfStrangers(s) }) {
		return true
	}
	rest := measure(slices.DeleteFunc(slices.Clone(strata), t.isOfStrangers), f.gpus, nil)
	return rest.known && rest.chance(f.sign) < 0.01 && f.sign*rest.change > f.sign*f.change/2
}
