package calltree

import (
	"cmp"
	"slices"
)

// SelfTime adds up the scopes of one name on one thread, as far as they lie within their frame.
type SelfTime struct {
	Thread, Name string
	Calls        int
	MS           float64
}

// stretch is a time within a frame.
type stretch struct{ from, to float64 }

func (s stretch) ms() float64 { return max(s.to-s.from, 0) }

func (s stretch) within(other stretch) stretch {
	return stretch{max(s.from, other.from), min(s.to, other.to)}
}

func (n *Node) stretch() stretch { return stretch{float64(n.StartMS), n.EndMS} }

func (t *Tree) stretch() stretch { return stretch{0, t.FrameMS} }

// selfWithin returns each node's self time during a stretch.
func (t *Tree) selfWithin(s stretch) []float64 {
	self := make([]float64, len(t.Nodes))
	for i := range t.Nodes {
		node := &t.Nodes[i]
		self[i] = node.stretch().within(s).ms()
		if node.Parent >= 0 {
			self[node.Parent] = max(self[node.Parent]-self[i], 0)
		}
	}
	return self
}

// group is the nodes of one name on one thread.
type group struct {
	SelfTime
	// heaviest is the node with the most self time, and busy runs from the first to the last that has any.
	heaviest int
	busy     stretch
}

// groups adds up the self time during a stretch, in the order of the nodes.
func (t *Tree) groups(s stretch) (groups []group) {
	self, index := t.selfWithin(s), map[string]int{}
	for from, to := range t.threads() {
		clear(index)
		for i := from; i < to; i++ {
			node := &t.Nodes[i]
			at, known := index[node.Name]
			if !known {
				at, index[node.Name] = len(groups), len(groups)
				groups = append(groups, group{SelfTime: SelfTime{Thread: node.Thread, Name: node.Name}, heaviest: i})
			}
			g := &groups[at]
			if g.MS == 0 {
				g.busy = node.stretch()
			} else if self[i] > 0 {
				g.busy.to = max(g.busy.to, node.EndMS)
			}
			if self[i] > self[g.heaviest] {
				g.heaviest = i
			}
			g.Calls, g.MS = g.Calls+1, g.MS+self[i]
		}
	}
	return groups
}

// SelfTimes returns the self time of each name on each thread, the most first.
func (t *Tree) SelfTimes() []SelfTime {
	groups := t.groups(t.stretch())
	times := make([]SelfTime, len(groups))
	for i := range groups {
		times[i] = groups[i].SelfTime
	}
	slices.SortStableFunc(times, func(a, b SelfTime) int { return cmp.Compare(b.MS, a.MS) })
	return times
}

// UnmeasuredMS is the time that the frame's own thread spent under no scope.
func (t *Tree) UnmeasuredMS() (ms float64) {
	for _, gap := range t.gaps(t.MainThread(), -1) {
		ms += gap.ms()
	}
	return ms
}

// gaps returns the stretches of the frame that are a node's own or, for -1, those of a thread under no scope.
func (t *Tree) gaps(thread string, parent int) (gaps []stretch) {
	rest := t.stretch()
	if parent >= 0 {
		rest = rest.within(t.Nodes[parent].stretch())
	}
	for i := parent + 1; i < len(t.Nodes); i++ {
		if node := &t.Nodes[i]; node.Parent == parent && node.Thread == thread {
			gaps = append(gaps, stretch{rest.from, min(float64(node.StartMS), rest.to)})
			rest.from = max(rest.from, node.EndMS)
		}
	}
	return append(gaps, rest)
}

// work is a name on the frame's own thread, or on any other: jobs move between workers.
type work struct {
	name   string
	onMain bool
}

type cost struct{ ms, calls float64 }

// profile is what is kept of a frame. Work on other threads costs what it did on the one that spent most.
type profile struct {
	frameMS, unmeasuredMS float64
	costs                 map[work]cost
}

func (t *Tree) profile() profile {
	groups, main := t.groups(t.stretch()), t.MainThread()
	p := profile{frameMS: t.FrameMS, unmeasuredMS: t.FrameMS, costs: make(map[work]cost, len(groups))}
	for _, g := range groups {
		key := work{g.Name, g.Thread == main}
		if key.onMain {
			p.unmeasuredMS = max(p.unmeasuredMS-g.MS, 0)
		}
		if g.MS >= p.costs[key].ms {
			p.costs[key] = cost{g.MS, float64(g.Calls)}
		}
	}
	return p
}
