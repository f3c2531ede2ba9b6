package calltree

import (
	"slices"

	"github.com/telemd/telemd/telemetry"
)

const (
	// HistoryFrames is how many frames a History holds.
	HistoryFrames = 24
	// normalRatio is how far a normal frame's time may be from the usual.
	normalRatio = 1.25
)

// History holds the latest frames of play that had scopes. Its zero value has seen none.
type History struct {
	profiles []profile
	// outlasting is the latest frame, if a scope of it ran on past its end.
	outlasting *Tree
}

// Add takes the next frame that has scopes.
func (h *History) Add(t *Tree) {
	if len(h.profiles) == HistoryFrames {
		h.profiles = slices.Delete(h.profiles, 0, 1)
	}
	h.profiles, h.outlasting = append(h.profiles, t.profile()), nil
	if slices.ContainsFunc(t.Nodes, t.isOutlasting) {
		h.outlasting = t
	}
}

// Normal is a normal frame: the median of some that took the usual time.
type Normal struct {
	profiles []profile
	// shortMS is how far they fall short of the usual time, where none took it.
	shortMS float64
}

// Normal picks the frames that took about usualMS or, if there are none, those that took less.
func (h *History) Normal(usualMS float64) Normal {
	notSlow := slices.DeleteFunc(slices.Clone(h.profiles), func(p profile) bool { return p.frameMS > usualMS*normalRatio })
	alike := slices.DeleteFunc(slices.Clone(notSlow), func(p profile) bool { return p.frameMS < usualMS/normalRatio })
	if len(alike) > 0 {
		return Normal{profiles: alike}
	}
	n := Normal{profiles: notSlow}
	n.shortMS = usualMS - n.median(func(p profile) float64 { return p.frameMS })
	return n
}

// Frames is how many frames it is drawn from. With none, its figures are 0.
func (n Normal) Frames() int { return len(n.profiles) }

// SelfMS is a name's self time on the frame's own thread, or else on whichever other spent most on it.
func (n Normal) SelfMS(name string, onMainThread bool) float64 {
	return n.median(func(p profile) float64 { return p.costs[work{name, onMainThread}].ms })
}

// UnmeasuredMS is the time that the frame's own thread spends under no scope.
func (n Normal) UnmeasuredMS() float64 {
	return n.median(func(p profile) float64 { return p.unmeasuredMS })
}

func (n Normal) cost(w work) cost {
	return cost{n.SelfMS(w.name, w.onMain), n.median(func(p profile) float64 { return p.costs[w].calls })}
}

// median takes the lower of two middles, as noise only adds time.
func (n Normal) median(figure func(profile) float64) float64 {
	if len(n.profiles) == 0 {
		return 0
	}
	values := make([]float64, len(n.profiles))
	for i, p := range n.profiles {
		values[i] = figure(p)
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// lacks reports whether a name is in none of the frames under some length, if there are enough of those to tell.
func (h *History) lacks(name string, underMS float64) bool {
	const fewestFrames = 4
	frames := 0
	for _, p := range h.profiles {
		if p.frameMS >= underMS {
			continue
		}
		if p.costs[work{name, true}].calls+p.costs[work{name, false}].calls > 0 {
			return false
		}
		frames++
	}
	return frames >= fewestFrames
}

// whatRanIn returns the scopes that ran in a slow frame, where those of the frame before outlast their own.
func (h *History) whatRanIn(t *Tree, addedMS float64) *Tree {
	before := h.outlasting
	if before == nil || before.Frame+1 != t.Frame {
		return t
	}
	main := before.MainThread()
	var scopes []telemetry.Scope
	for _, node := range before.Nodes {
		switch {
		case node.Thread == main && node.EndMS-before.FrameMS >= addedMS/2 && t.UnmeasuredMS() >= addedMS/2:
			// The game reports each frame's time one frame late, as its delta time.
			late := *before
			late.FrameMS = t.FrameMS
			return &late
		case node.Thread != main && before.isOutlasting(node):
			node.Frame, node.StartMS = t.Frame, node.StartMS-float32(before.FrameMS)
			scopes = append(scopes, node.Scope)
		}
	}
	for _, node := range t.Nodes {
		scopes = append(scopes, node.Scope)
	}
	return Nest(scopes, t.FrameMS)
}
