package calltree

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
)

// Nothing records who waited for whom, so it is told from names and times. In a long frame every
// idle worker's wait grows, and so does any job in the background; neither ends when the wait does.

// sureness is how well it is known that a thread was waiting.
type sureness int

const (
	// working is a scope with the name of work. It waited only for what began within it and ended just before it.
	working sureness = iota
	// perhaps is a scope with a name such as Sync or Sleep. It waited only for what ended just before it.
	perhaps
	// unmeasured is time under no scope, of which the end may be other work.
	unmeasured
	// waiting is a scope with a name such as Wait.
	waiting
)

// wait is a stretch in which the frame's own thread may have waited for another.
type wait struct {
	stretch
	sureness sureness
	name     string
	// sinceMS is when its scope began, and slackMS how long before its end the awaited work may end.
	sinceMS, slackMS float64
}

// sameMS is the least difference between two times that tells which came first.
const sameMS = 0.002

func longest(stretches []stretch) stretch {
	return slices.MaxFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.ms(), b.ms()) })
}

func (q *inquiry) waitIn(g group) wait {
	node := &q.Nodes[g.heaviest]
	w := wait{stretch: longest(q.gaps(g.Thread, g.heaviest)), name: g.Name, sinceMS: float64(node.StartMS)}
	w.slackMS = wakeMS(w.stretch)
	switch {
	case IsWait(g.Name) && !waitsForNoThread(g.Name):
		// The awaited thread may go on with its normal work after the stall.
		w.stretch, w.sureness, w.slackMS = node.stretch().within(q.stretch()), waiting, w.slackMS+q.usualMS
	case IsWait(g.Name), mayWait(g.Name):
		w.sureness = perhaps
	}
	w.slackMS += q.normalOf(g).ms
	return w
}

func (q *inquiry) waitUnderNoScope() wait {
	gap := longest(q.gaps(q.main, -1))
	// After the wait, the thread may do all the work that it normally does under no scope.
	restMS := q.usualMS
	if q.normal.Frames() > 0 {
		restMS = q.normal.UnmeasuredMS()
	}
	return wait{stretch: gap, sureness: unmeasured, name: analysis.Unmeasured, slackMS: restMS + wakeMS(gap)}
}

// wakeMS is how long a thread may take to go on after a wait.
func wakeMS(s stretch) float64 { return max(1, 0.05*s.ms()) }

// awaited returns the work on other threads that a wait grew by, going back from its end as a critical path does.
func (q *inquiry) awaited(w wait, grownMS float64) (suspects []suspect) {
	during, leastMS := q.groups(w.stretch), max(grownMS/5, q.floorMS)
	charged, restMS := maps.Clone(q.charged), grownMS
	for restMS >= leastMS {
		at, found := q.lastAwaited(w, during, charged, leastMS)
		if !found {
			break
		}
		s := suspect{Cause: q.causeOf(q.whole[at]), waitedIn: w.name}
		suspects, charged[at] = append(suspects, s), true
		restMS, w.slackMS = restMS-min(s.MS, during[at].MS), w.slackMS+during[at].MS
	}
	// Work that fills only part of what may not be a wait at all is as likely to have run beside it.
	if w.sureness != waiting && restMS > grownMS/3 {
		return nil
	}
	q.charged = charged
	return suspects
}

// lastAwaited returns the index of the group whose end best explains that of a wait.
func (q *inquiry) lastAwaited(w wait, during []group, charged map[int]bool, leastMS float64) (index int, found bool) {
	best := math.Inf(1)
	for at, g := range during {
		whole := q.whole[at]
		if g.Thread == q.main || charged[at] || g.MS < leastMS || q.growthOf(whole) < leastMS || q.runsBeside(whole, w.sureness) {
			continue
		}
		if w.sureness != waiting {
			g.busy = whole.busy
		}
		if distance, fits := q.distance(g, w); fits && distance < best {
			best, index, found = distance, at, true
		}
	}
	return index, found
}

// bystander returns the work on another thread that grew most, if by much, though no wait is seen for it.
func (q *inquiry) bystander() (c analysis.Cause) {
	for at, g := range q.whole {
		if g.Thread != q.main && !q.charged[at] && q.growthOf(g) > max(c.MS, leadingShare*q.addedMS) && !IsWait(g.Name) && !q.runsBeside(g, unmeasured) {
			c = q.causeOf(g)
		}
	}
	return c
}

// runsBeside reports whether a thread did more of some work only because the frame went on for longer.
func (q *inquiry) runsBeside(g group, of sureness) bool {
	if g.busy.from <= sameMS && g.busy.to >= q.FrameMS-sameMS {
		return true
	}
	normal := q.normalOf(g)
	sameShare := g.MS/q.FrameMS <= normalRatio*normal.ms/q.usualMS
	return sameShare && (of != waiting || float64(g.Calls) >= 2*normal.calls)
}

// distance says how far some work's end is from that of a wait, and whether the wait can have been for it.
func (q *inquiry) distance(g group, w wait) (ms float64, fits bool) {
	earlyMS := w.to - g.busy.to
	if IsWait(g.Name) {
		// A job may itself be held up, as by a disk. An idle worker's wait ends after that of the thread which wakes it.
		node := &q.Nodes[g.heaviest]
		inJob := node.Parent >= 0 && q.Nodes[node.Parent].EndMS <= w.to+sameMS && q.Nodes[node.Parent].EndMS < q.FrameMS-sameMS
		return q.FrameMS + earlyMS, inJob && w.sureness >= unmeasured && earlyMS <= w.slackMS
	}
	if earlyMS < -sameMS {
		// A job may wake the thread just before its own scope ends. One that lasts to the frame's end did not.
		const lateWeight = 4
		return -earlyMS * lateWeight, w.sureness == waiting && -earlyMS <= wakeMS(w.stretch) && g.busy.to < q.FrameMS-sameMS
	}
	switch w.sureness {
	case working:
		fits = earlyMS > sameMS && g.busy.from >= w.sinceMS
	case perhaps, unmeasured:
		fits = g.busy.to < q.FrameMS-sameMS
	case waiting:
		fits = true
	}
	return earlyMS, fits && earlyMS <= w.slackMS
}
