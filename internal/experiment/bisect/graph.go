package bisect

import (
	"math/big"
	"slices"
)

// Revision is a commit, a changelist or an archived build.
type Revision struct {
	Name, Title, Author string
	// Parents are indexes of earlier revisions, the main line's first.
	Parents []int
	// Reverts are indexes of the earlier revisions that it says it undoes.
	Reverts []int
	// Outside marks what the good end already holds: itself, and where branches forked from its past.
	Outside bool
}

// graph is the revisions from the good end, which is first, to the bad end, which is last.
type graph struct {
	revisions []Revision
	// holds has, for each revision, a bit for itself and for each ancestor.
	holds []big.Int
	// mainLine marks the good end, and the bad end's first parents. The others are closed until their merge is suspected.
	mainLine, closed []bool
	// skipped says why a revision cannot be played.
	skipped []string
}

func newGraph(revisions []Revision) *graph {
	n := len(revisions)
	g := &graph{revisions: revisions, holds: make([]big.Int, n), mainLine: make([]bool, n), closed: make([]bool, n), skipped: make([]string, n)}
	for i, r := range revisions {
		g.holds[i].SetBit(&g.holds[i], i, 1)
		for _, parent := range r.Parents {
			g.holds[i].Or(&g.holds[i], &g.holds[parent])
		}
	}
	g.mainLine[0] = true
	for at := n - 1; !revisions[at].Outside; at = g.firstParent(at) {
		g.mainLine[at] = true
	}
	for i, r := range revisions {
		g.closed[i] = !g.mainLine[i] && !r.Outside
	}
	return g
}

// firstParent is the good end for a root, as of a merged repository.
func (g *graph) firstParent(revision int) int {
	if parents := g.revisions[revision].Parents; len(parents) > 0 {
		return parents[0]
	}
	return 0
}

func (g *graph) has(revision, change int) bool { return g.holds[revision].Bit(change) == 1 }

// revertOf returns the first revision that undoes a change, or the merge that brought it in.
func (g *graph) revertOf(change int) (revert int, ok bool) {
	revert = slices.IndexFunc(g.revisions, func(r Revision) bool {
		return slices.ContainsFunc(r.Reverts, func(undone int) bool { return g.has(undone, change) && !g.has(g.firstParent(undone), change) })
	})
	return revert, revert >= 0
}

// isBehind reports whether a revision lacks the good end.
func (g *graph) isBehind(revision int) bool { return !g.has(revision, 0) }

func (g *graph) playable(revision int) bool { return !g.closed[revision] && g.skipped[revision] == "" }

// slowChances returns, for each revision, the probability that it holds the culprit.
func (g *graph) slowChances(probability []float64) []float64 {
	chances := make([]float64, len(g.revisions))
	for i, r := range g.revisions {
		if len(r.Parents) == 1 {
			chances[i] = chances[r.Parents[0]] + probability[i]
			continue
		}
		for change, p := range probability[:i+1] {
			if g.has(i, change) {
				chances[i] += p
			}
		}
	}
	return chances
}

// suspects are the changes that a pair of playable revisions differ by.
type suspects struct {
	before, after int
	// members come oldest first, and likeliest is one of them.
	members     []int
	likeliest   int
	probability float64
}

// likeliest returns the suspects with the most probability between them.
func (g *graph) likeliest(probability []float64) suspects {
	// Each change belongs to the earliest playable revision that holds it.
	shownBy := slices.Repeat([]int{len(g.revisions) - 1}, len(g.revisions))
	sums := make([]float64, len(g.revisions))
	for i, r := range slices.Backward(g.revisions) {
		if g.playable(i) {
			shownBy[i] = i
		}
		for _, parent := range r.Parents {
			shownBy[parent] = min(shownBy[parent], shownBy[i])
		}
		sums[shownBy[i]] += probability[i]
	}
	s := suspects{probability: slices.Max(sums)}
	s.after = slices.Index(sums, s.probability)
	s.likeliest = s.after
	for i, by := range shownBy {
		if by == s.after && probability[i] > 0 {
			s.members = append(s.members, i)
			if probability[i] > probability[s.likeliest] {
				s.likeliest = i
			}
		}
	}
	for s.before = g.firstParent(s.after); !g.playable(s.before); {
		s.before = g.firstParent(s.before)
	}
	return s
}

// open lets the side branches among some suspects be played. It returns where the oldest of them forked.
func (g *graph) open(s suspects) (fork int, opened bool) {
	for _, member := range slices.Backward(s.members) {
		if g.closed[member] {
			fork, opened, g.closed[member] = g.firstParent(member), true, false
		}
	}
	return fork, opened
}

// Line returns revisions that follow one another, from the good end on.
func Line(names []string) []Revision {
	revisions := []Revision{{Name: names[0], Outside: true}}
	for i, name := range names[1:] {
		revisions = append(revisions, Revision{Name: name, Parents: []int{i}})
	}
	return revisions
}
