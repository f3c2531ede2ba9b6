package batcher

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/telemetry"
)

// Upper bounds on the wire. A row has its framing, its frame and its two times.
const (
	scopeRowBytes  = 2 + 7 + 10
	scopeRefBytes  = 4
	scopeTextBytes = 3
	// LeastScopeBytes is the least that a scope adds to Scopes.Bytes.
	LeastScopeBytes = scopeRowBytes + scopeRefBytes
)

// Scopes are one frame's, ready for a batch.
type Scopes struct {
	All []telemetry.Scope
	scopeLoad
}

// scopeLoad counts scopes against a batch's limits. A sum over frames errs on the safe side.
type scopeLoad struct {
	Bytes                int
	rows, names, threads int
}

func (l scopeLoad) plus(m scopeLoad) scopeLoad {
	return scopeLoad{l.Bytes + m.Bytes, l.rows + m.rows, l.names + m.names, l.threads + m.threads}
}

// WithinLimits reports whether a batch may hold so many scopes, names and threads.
func (l scopeLoad) WithinLimits() bool {
	return l.rows <= telemetry.MaxBatchScopes && l.names <= telemetry.MaxScopeNames && l.threads <= telemetry.MaxScopeThreads
}

// NewScopes sorts all in place, makes its text acceptable, and leaves out what nests too deep.
func NewScopes(all []telemetry.Scope) Scopes {
	for i := range all {
		s := &all[i]
		s.Thread, s.Name, s.Subject = cmp.Or(Name(s.Thread), telemetry.GameThread), cmp.Or(Name(s.Name), "(unnamed)"), Name(s.Subject)
	}
	slices.SortStableFunc(all, telemetry.CompareScopes)
	scopes := Scopes{All: all[:0]}
	texts, names := map[string]bool{}, map[string]bool{}
	var thread string
	var openEnds []float64
	for _, s := range all {
		if s.Thread != thread {
			thread, openEnds = s.Thread, openEnds[:0]
			scopes.threads++
		}
		for len(openEnds) > 0 && openEnds[len(openEnds)-1] <= float64(s.StartMS) {
			openEnds = openEnds[:len(openEnds)-1]
		}
		if len(openEnds) == telemetry.MaxScopeDepth {
			continue
		}
		openEnds = append(openEnds, float64(s.StartMS)+float64(s.MS))
		scopes.All, names[s.Name] = append(scopes.All, s), true
		scopes.Bytes += scopeRowBytes
		for i, text := range [...]string{s.Thread, s.Name, s.Subject} {
			if text == "" || i == 0 && text == telemetry.GameThread {
				continue
			}
			scopes.Bytes += scopeRefBytes
			if !texts[text] {
				texts[text] = true
				scopes.Bytes += scopeTextBytes + len(text)
			}
		}
	}
	scopes.rows, scopes.names = len(scopes.All), len(names)
	return scopes
}
