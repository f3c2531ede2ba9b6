package calltree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

const (
	// A share under either floor is noise.
	leastCauseMS    = 0.05
	leastCauseShare = 0.02
	maxCauses       = 8
	// leadingShare is how much of the added time a cause must be to stand for all of it.
	leadingShare = 1.0 / 3
)

// Blame says which scopes made a frame slow.
type Blame struct {
	// AddedMS is what the frame took beyond a usual one.
	AddedMS float64
	// Causes come largest first. One may be analysis.Unmeasured.
	Causes []analysis.Cause
	// WaitedIn names where the frame's own thread was while the first cause held it up from another thread: a scope, or analysis.Unmeasured.
	WaitedIn string
	// Bystander is work on another thread that grew as well, where there is no culprit. Nothing shows that the frame waited for it.
	Bystander analysis.Cause
	// NoNormal says that there was no normal frame to compare with.
	NoNormal bool
	// Rare says that there is a culprit, and that it does not run at all in frames of an ordinary length.
	Rare bool
}

// suspect is a cause in the making.
type suspect struct {
	analysis.Cause
	waitedIn string
}

// inquiry is a slow frame beside a normal one.
type inquiry struct {
	*Tree
	normal                    Normal
	main                      string
	usualMS, addedMS, floorMS float64
	// whole is the frame's groups, and charged those of other threads that are already suspects.
	whole   []group
	charged map[int]bool
}

// Blame finds the scopes whose self time grew in a frame that follows those
// added. A frame that is not well over usualMS has none.
func (h *History) Blame(t *Tree, usualMS float64) Blame {
	b := Blame{AddedMS: t.FrameMS - usualMS}
	if t.FrameMS <= usualMS*normalRatio {
		return b
	}
	t = h.whatRanIn(t, b.AddedMS)
	if len(t.Nodes) == 0 {
		return b
	}
	q := inquiry{
		Tree: t, normal: h.Normal(usualMS), main: t.MainThread(), whole: t.groups(t.stretch()), charged: map[int]bool{},
		usualMS: usualMS, addedMS: b.AddedMS, floorMS: max(leastCauseMS, leastCauseShare*b.AddedMS),
	}
	suspects := q.suspects()
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(b.MS, a.MS) })
	for i, s := range suspects[:min(len(suspects), maxCauses)] {
		b.Causes = append(b.Causes, s.Cause)
		if i == 0 {
			b.WaitedIn = s.waitedIn
		}
	}
	b.NoNormal = q.normal.Frames() == 0
	if culprit, found := b.Culprit(); found {
		b.Rare = h.lacks(strings.TrimPrefix(culprit.Name, analysis.ScopePrefix), usualMS+b.AddedMS/2)
	} else {
		b.Bystander = q.bystander()
	}
	return b
}

// suspects splits what the frame's own thread took beyond normal. What it spent waiting goes to the work that it waited for.
func (q *inquiry) suspects() (suspects []suspect) {
	stalledMS := 0.0
	for _, own := range q.delays() {
		grownMS := own.MS
		for _, s := range q.awaited(own.wait, grownMS) {
			// A thread that stood behind a greater stall of the game's own grew as much, and held the frame up by this wait at most.
			if stalledMS > grownMS {
				s.MS = min(s.MS, grownMS)
			}
			s.Category = cmp.Or(s.Category, own.Category)
			own.MS -= s.MS
			// Workers that take turns at one kind of job are one cause.
			if at := slices.IndexFunc(suspects, func(other suspect) bool { return other.Name == s.Name }); at >= 0 {
				suspects[at].MS += s.MS
			} else {
				suspects = append(suspects, s)
			}
		}
		if own.MS >= q.floorMS {
			suspects = append(suspects, suspect{Cause: own.Cause})
			if own.wait.sureness != waiting {
				stalledMS += own.MS
			}
		}
	}
	return suspects
}

// delay is time that the frame's own thread took beyond normal, and may have spent waiting.
type delay struct {
	analysis.Cause
	wait wait
}

// delays come largest first.
func (q *inquiry) delays() (delays []delay) {
	grown := slices.DeleteFunc(slices.Clone(q.whole), func(g group) bool { return g.Thread != q.main || q.growthOf(g) < q.floorMS })
	slices.SortStableFunc(grown, func(a, b group) int { return cmp.Compare(q.growthOf(b), q.growthOf(a)) })
	for _, g := range grown[:min(len(grown), maxCauses)] {
		delays = append(delays, delay{q.causeOf(g), q.waitIn(g)})
	}
	if ms := q.growth(q.UnmeasuredMS(), q.normal.UnmeasuredMS()); ms >= q.floorMS {
		delays = append(delays, delay{analysis.Cause{Name: analysis.Unmeasured, MS: ms, Kind: analysis.CauseCost}, q.waitUnderNoScope()})
	}
	slices.SortStableFunc(delays, func(a, b delay) int { return cmp.Compare(b.MS, a.MS) })
	return delays
}

// growth is a time above its normal. What a usual frame takes beyond the normal one may all be
// in this time, so only the rest is sure to have grown.
func (q *inquiry) growth(ms, normalMS float64) float64 {
	ms -= normalMS
	if doubtMS := q.normal.shortMS; doubtMS > 0 && ms-doubtMS >= leadingShare*q.addedMS {
		return min(ms, q.addedMS)
	}
	return ms - q.normal.shortMS
}

func (q *inquiry) normalOf(g group) cost { return q.normal.cost(work{g.Name, g.Thread == q.main}) }

func (q *inquiry) growthOf(g group) float64 {
	if g.MS < q.floorMS {
		return 0
	}
	return q.growth(g.MS, q.normal.SelfMS(g.Name, g.Thread == q.main))
}

func (q *inquiry) causeOf(g group) analysis.Cause {
	c := analysis.Cause{Name: analysis.ScopePrefix + g.Name, MS: q.growthOf(g), Kind: analysis.CauseCost}
	// It is a count if the further calls, at their normal price, are most of the growth.
	if normal := q.normalOf(g); normal.calls > 0 && (float64(g.Calls)-normal.calls)*normal.ms/normal.calls >= c.MS/2 {
		c.Kind = analysis.CauseCount
	}
	leader, subject := q.leader(g)
	c.Thread, c.Subject = g.Thread, subject
	var path []string
	for node := range q.lineage(leader) {
		path = append(path, node.Name)
		// A scope that lasts all of the frame, such as a main loop that loads levels too, says nothing of this part.
		if len(path) == 1 || node.Depth > 0 || float64(node.MS) < q.FrameMS-q.usualMS/4 {
			c.Category = cmp.Or(c.Category, categoryOf(node.Name))
		}
	}
	slices.Reverse(path)
	const mostLevels = 16
	if len(path) > mostLevels {
		path = slices.Replace(path, 2, len(path)-mostLevels+3, "…")
	}
	c.Path = strings.Join(path, " > ")
	return c
}

func (t *Tree) subjectOf(index int) string {
	for node := range t.lineage(index) {
		if node.Subject != "" {
			return node.Subject
		}
	}
	return ""
}

// leader returns the node that stands for a group, the heaviest of those with the subject that has
// most of the self time, and that subject. It names none where many subjects each have a little.
func (t *Tree) leader(g group) (index int, subject string) {
	self, msOf, heaviest := t.selfWithin(t.stretch()), map[string]float64{}, map[string]int{}
	for i := range t.Nodes {
		if t.Nodes[i].Name != g.Name || t.Nodes[i].Thread != g.Thread {
			continue
		}
		own := t.subjectOf(i)
		if before, known := heaviest[own]; !known || self[i] > self[before] {
			heaviest[own] = i
		}
		msOf[own] += self[i]
		if msOf[own] > msOf[subject] {
			subject = own
		}
	}
	if msOf[subject] < leadingShare*g.MS {
		return g.heaviest, ""
	}
	return heaviest[subject], subject
}

// Culprit returns the scope that stands for the added time, if one does.
func (b Blame) Culprit() (c analysis.Cause, found bool) {
	if len(b.Causes) == 0 || b.Causes[0].Name == analysis.Unmeasured || b.Causes[0].MS < leadingShare*b.AddedMS {
		return c, false
	}
	return b.Causes[0], true
}

// Refine puts the scopes in the place of an explanation's stats, and reports whether it did. It does not where the stats say more.
func (b Blame) Refine(x analysis.Explanation) (analysis.Explanation, bool) {
	if len(b.Causes) == 0 || b.yieldsTo(x) {
		return x, false
	}
	x.Causes, x.Savings, x.UnexplainedMS = b.Causes, nil, b.AddedMS
	for _, cause := range b.Causes {
		x.UnexplainedMS -= cause.MS
	}
	// A scope first uses up the time that its thread spent waiting.
	x.WaitingMS, x.UnexplainedMS = min(x.UnexplainedMS, 0), max(x.UnexplainedMS, 0)
	x.AddedMS = b.AddedMS - x.WaitingMS
	return x, true
}

func (b Blame) yieldsTo(x analysis.Explanation) bool {
	if len(x.Causes) == 0 || x.Causes[0].MS < leadingShare*x.AddedMS {
		return x.Bound == analysis.BoundDisplay
	}
	stat := x.Causes[0].Name
	culprit, found := b.Culprit()
	name := strings.TrimPrefix(culprit.Name, analysis.ScopePrefix)
	switch {
	case strings.HasPrefix(stat, analysis.ScopePrefix), culprit.Category != "":
		return false
	case strings.EqualFold(x.Bound, "gpu_ms"), x.Bound == analysis.BoundDisplay:
		// The CPU's threads then wait, under whatever names.
		return true
	case strings.EqualFold(stat, CollectorPause) && x.Causes[0].MS > x.AddedMS/2:
		// It lengthens whichever scope happens to be open.
		return true
	case strings.EqualFold(stat, "game_ms"):
		return false
	case !found, IsWait(name), b.WaitedIn == analysis.Unmeasured:
		return true
	}
	// A timer is both a scope and a stat, and the stats within it may be more specific.
	return strings.EqualFold(stat, name) || b.WaitedIn == "" && telemetry.Describe(name).Unit == "ms"
}
