// Package calltree nests a frame's scopes, works out their self time, and finds
// the scope that made a frame slow. It does no I/O.
package calltree

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/spans"
	"github.com/telemd/telemd/telemetry"
)

// Node is a scope, with its times as they were sent, in its place in a tree.
type Node struct {
	telemetry.Scope
	// Parent is the index of the node that holds this one, or -1. Depth counts from 0.
	Parent, Depth int
	// EndMS is where it ends, cut short if need be so that a thread's nodes nest strictly.
	EndMS float64
	// SelfMS is its time up to EndMS, less its children's.
	SelfMS float64
}

// Tree is the scopes of one frame.
type Tree struct {
	Frame   uint64
	FrameMS float64
	// Nodes come by thread, the game's first, and each after its parent.
	Nodes []Node
	// Overlaps counts the nodes that were cut short.
	Overlaps int
}

// Nest makes a tree of one frame's scopes, which may come in any order.
func Nest(scopes []telemetry.Scope, frameMS float64) *Tree {
	t := &Tree{FrameMS: frameMS, Nodes: make([]Node, len(scopes))}
	lane := make([]spans.Span, len(scopes))
	for i, s := range inOrder(scopes) {
		s.Thread = cmp.Or(s.Thread, telemetry.GameThread)
		t.Frame, t.Nodes[i].Scope = s.Frame, s
		lane[i] = spans.Span{Start: float64(s.StartMS), End: float64(s.StartMS) + float64(s.MS)}
	}
	for from, to := range t.threads() {
		t.Overlaps += spans.Nest(lane[from:to])
		for i := from; i < to; i++ {
			node, span := &t.Nodes[i], lane[i]
			node.Parent, node.Depth, node.EndMS, node.SelfMS = -1, span.Depth, span.End, span.End-span.Start
			if span.Parent >= 0 {
				node.Parent = from + span.Parent
				parent := &t.Nodes[node.Parent]
				parent.SelfMS = max(parent.SelfMS-node.SelfMS, 0)
			}
		}
	}
	return t
}

// Trees yields the tree of each frame of a valid batch that has scopes, in order.
func Trees(b *telemetry.Batch) iter.Seq[*Tree] {
	return func(yield func(*Tree) bool) {
		for rest := inOrder(b.Scopes); len(rest) > 0; {
			frame, count := rest[0].Frame, 1
			for count < len(rest) && rest[count].Frame == frame {
				count++
			}
			if !yield(Nest(rest[:count], float64(b.FrameMS[frame-b.FirstFrame]))) {
				return
			}
			rest = rest[count:]
		}
	}
}

func inOrder(scopes []telemetry.Scope) []telemetry.Scope {
	if !slices.IsSortedFunc(scopes, telemetry.CompareScopes) {
		scopes = slices.Clone(scopes)
		slices.SortStableFunc(scopes, telemetry.CompareScopes)
	}
	return scopes
}

// threads yields the bounds of each thread's nodes.
func (t *Tree) threads() iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		from := 0
		for to := 1; to <= len(t.Nodes); to++ {
			if to < len(t.Nodes) && t.Nodes[to].Thread == t.Nodes[from].Thread {
				continue
			}
			if !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// MainThread returns the thread that runs the frame: game or, if that has no scopes, one named like it.
func (t *Tree) MainThread() string {
	for from := range t.threads() {
		switch thread := t.Nodes[from].Thread; strings.Join(words(thread), "") {
		case "game", "gamethread", "main", "mainthread":
			return thread
		}
	}
	return telemetry.GameThread
}

// lineage yields a node and then each that holds it, the nearest first.
func (t *Tree) lineage(index int) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for at := index; at >= 0 && yield(&t.Nodes[at]); {
			at = t.Nodes[at].Parent
		}
	}
}

// The warnings of scopes that do not fit.
const (
	overlapWarning = "Some scopes overlap on one thread without nesting. They are kept, and the time that two share counts toward one of them. " +
		"Give work that runs at the same time a thread name of its own."
	outlastWarning = "Some scopes outlast their frame. They are kept whole, and a frame is blamed only for the part within it. " +
		"Count start_ms from the start of the scope's own frame, and split a long scope where a frame ends."
	unendedWarning = "Some scopes seem never to end: the same one is open many times over, for whole frames. They hide the scopes that begin later, " +
		"and are blamed for those scopes' time. End each scope on the thread that began it, on every way out of its function."
)

// Warnings says in what ways the tree's scopes do not fit.
func (t *Tree) Warnings() (warnings []string) {
	if t.Overlaps > 0 {
		warnings = append(warnings, overlapWarning)
	}
	if slices.ContainsFunc(t.Nodes, t.isOutlasting) {
		warnings = append(warnings, outlastWarning)
	}
	if t.hasUnended() {
		warnings = append(warnings, unendedWarning)
	}
	return warnings
}

// hasUnended knows the stack that grows when a scope is begun again and again, and not ended.
func (t *Tree) hasUnended() bool {
	const fewestLevels = 32
	return slices.ContainsFunc(t.Nodes, func(n Node) bool {
		return n.Depth >= fewestLevels && n.StartMS <= 0 && n.EndMS >= t.FrameMS/normalRatio && n.Name == t.Nodes[n.Parent].Name
	})
}

// isOutlasting allows for a game that times its frames by another clock than its scopes.
func (t *Tree) isOutlasting(n Node) bool {
	const slackMS, slackShare = 1, 0.05
	return float64(n.StartMS+n.MS) > t.FrameMS*(1+slackShare)+slackMS
}

// AppendWarnings adds those warnings of a batch's trees that the list lacks.
func AppendWarnings(list []string, b *telemetry.Batch) []string {
	for tree := range Trees(b) {
		for _, warning := range tree.Warnings() {
			if !slices.Contains(list, warning) {
				list = append(list, warning)
			}
		}
	}
	return list
}
