package analysis

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis/internal/signal"
	"github.com/telemd/telemd/telemetry"
)

// The two sides of a comparison.
const (
	beforeSide = iota
	afterSide
)

// costNode is one stat on both sides of a comparison.
type costNode struct {
	name, key, parent string
	ms                [2]float64
	present           [2]bool
	// reported is false for a parent that is known only through its children.
	reported bool
	children []*costNode
}

func (n *costNode) change() float64 { return n.ms[afterSide] - n.ms[beforeSide] }

// costTree arranges stats under the stats whose time includes theirs.
type costTree struct {
	nodes   map[string]*costNode
	threads []*costNode
	// absolute says that there is nothing before, so all time counts as added.
	absolute bool
	sides    [2]Means
	// spike says that the later side is one frame that stands out.
	spike bool
}

func newCostTree(before, after Means) *costTree {
	t := &costTree{nodes: make(map[string]*costNode, len(after.Stats)+1), absolute: before.FrameMS == 0 && len(before.Stats) == 0}
	t.sides = [...]Means{before, after}
	all := make([]*costNode, 0, len(after.Stats)+1)
	add := func(name, key string) *costNode {
		if t.nodes[key] == nil {
			t.nodes[key] = &costNode{name: name, key: key}
			all = append(all, t.nodes[key])
		}
		return t.nodes[key]
	}
	frame := add(telemetry.FrameStat, telemetry.FrameStat)
	for side, means := range t.sides {
		frame.set(side, means.FrameMS)
		for _, stat := range means.Stats {
			key := strings.ToLower(stat.Name)
			if key == "game_ms" && storedAsGameThread(means) {
				key = signal.CPUBusy
			}
			n := add(stat.Name, key)
			n.set(side, stat.Mean)
			if stat.Unit == "ms" || stat.Unit == "" {
				n.name, n.parent = stat.Name, cmp.Or(stat.Parent, n.parent)
			}
		}
	}
	// The list grows while it is walked, as missing parents are added.
	for i := 1; i < len(all); i++ {
		n := all[i]
		if n.parent == "" && !n.reported {
			n.parent = telemetry.Describe(n.name).Parent
		}
		if n.parent != "" && !t.descends(n.parent, n) {
			parent := add(n.parent, strings.ToLower(n.parent))
			parent.children = append(parent.children, n)
		} else {
			n.parent = ""
		}
	}
	for _, n := range all {
		if n.parent == "" {
			n.complete()
		}
	}
	for _, key := range [...]string{"game_ms", "render_ms", "rhi_ms", "gpu_ms"} {
		if n := t.nodes[key]; n != nil {
			t.threads = append(t.threads, n)
		}
	}
	return t
}

func (t *costTree) node(key string) *costNode { return t.nodes[key] }

// named returns the node that goes by a stat's name, or nil.
func (t *costTree) named(name string) *costNode {
	if n := t.node(signal.CPUBusy); n != nil && strings.EqualFold(n.name, name) {
		return n
	}
	return t.node(strings.ToLower(name))
}

func (n *costNode) set(side int, ms float64) {
	if !math.IsNaN(ms) && !math.IsInf(ms, 0) {
		n.ms[side], n.present[side], n.reported = ms, true, true
	}
}

// descends reports whether following parents from a name leads to n, as it
// does when stats declare each other as parents.
func (t *costTree) descends(name string, n *costNode) bool {
	for range len(t.nodes) {
		next := t.nodes[strings.ToLower(name)]
		if next == nil || next == n {
			return next == n
		}
		name = next.parent
	}
	return false
}

// complete gives a parent that was not reported the sum of its children, and
// orders them, so that no figure depends on the order in which stats came.
func (n *costNode) complete() {
	slices.SortFunc(n.children, func(a, b *costNode) int { return strings.Compare(a.key, b.key) })
	missing := [2]bool{!n.present[beforeSide], !n.present[afterSide]}
	for _, child := range n.children {
		child.complete()
		for side := range missing {
			if missing[side] && child.present[side] {
				n.ms[side], n.present[side] = n.ms[side]+child.ms[side], true
			}
		}
	}
}

// moved returns what best accounts for the change in frame time: the bound of
// the slower side, else the thread or wait that moved furthest the frame's way,
// else the frame itself.
func (t *costTree) moved() *costNode {
	frame := t.node(telemetry.FrameStat)
	slower, direction := afterSide, 1.0
	if frame.change() < 0 && !t.spike {
		slower, direction = beforeSide, -1
	}
	c := t.clues(slower)
	b, candidates := c.bound(), t.threads
	switch {
	case b.node != nil && t.comparable(b.node):
		return b.node
	case b.node == nil && b.kind != "" && !b.isLimiter():
		return frame
	case c.spike:
		candidates = append(slices.Clone(candidates), c.present.node, c.cpuBusy.node)
	}
	best, furthest := frame, 0.0
	for _, n := range candidates {
		if n != nil && t.comparable(n) && direction*n.change() > furthest {
			best, furthest = n, direction*n.change()
		}
	}
	return best
}

func (t *costTree) comparable(n *costNode) bool {
	return n.present[afterSide] && (n.present[beforeSide] || t.absolute)
}

// divisible reports whether both sides break n down. A capture made without
// GPU passes must not make every pass of the other side look new.
func (t *costTree) divisible(n *costNode) bool {
	var has [2]bool
	for _, child := range n.children {
		has = [2]bool{has[beforeSide] || child.present[beforeSide], has[afterSide] || child.present[afterSide]}
	}
	return (has[beforeSide] || !n.present[beforeSide] || t.absolute) && (has[afterSide] || !n.present[afterSide]) && len(n.children) > 0
}

// split shares out a stat's change. What its children leave of it is unexplained.
func (t *costTree) split(root *costNode) []Cause {
	switch {
	case !t.comparable(root):
		return nil
	case t.divisible(root):
		shares, _ := t.shareChildren(nil, root)
		return shares
	case root.key == telemetry.FrameStat:
		return nil
	}
	return t.share(nil, root)
}

func (t *costTree) shareChildren(shares []Cause, n *costNode) (_ []Cause, rest float64) {
	rest = n.change()
	for _, child := range n.children {
		shares, rest = t.share(shares, child), rest-child.change()
	}
	return shares, rest
}

func (t *costTree) share(shares []Cause, n *costNode) []Cause {
	if t.divisible(n) {
		shares, rest := t.shareChildren(shares, n)
		return append(shares, Cause{Name: n.name, MS: rest, Kind: CauseCost})
	}
	if more, ok := t.moreAgentsMS(n); ok {
		return append(shares, Cause{Name: n.name, MS: more, Kind: CauseCount}, Cause{Name: n.name, MS: n.change() - more, Kind: CauseCost})
	}
	return append(shares, Cause{Name: n.name, MS: n.change(), Kind: CauseCost})
}

// moreAgentsMS is what a tier's added agents would cost at the earlier price.
func (t *costTree) moreAgentsMS(n *costNode) (ms float64, ok bool) {
	tier, isTier := strings.CutPrefix(n.key, "tier_ms/")
	if !isTier || t.absolute {
		return 0, false
	}
	agents := t.node("tier/" + tier)
	if agents == nil || agents.present != n.present {
		return 0, false
	}
	// A tier that was nearly always empty gives no price to trust.
	const fewestAgents = 0.01
	if agents.ms[beforeSide] < fewestAgents {
		return n.change(), agents.ms[afterSide] >= fewestAgents
	}
	return agents.change() * n.ms[beforeSide] / agents.ms[beforeSide], true
}
