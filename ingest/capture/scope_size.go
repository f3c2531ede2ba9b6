package capture

import "github.com/telemd/telemd/telemetry"

// Where a file is cut hangs on these, so they can never change.
const (
	// scopeBytes is about what a scope takes on the wire, which holds each of its texts once.
	scopeBytes = 28
	// A name and a thread are charged enough that a batch stays within the limits on their number.
	scopeNameBytes, scopeThreadBytes = 101, 801
	mostScopeBytes                   = scopeBytes + scopeThreadBytes + 2*(telemetry.MaxNameBytes+4)
)

// scopeSize adds up what the scopes of a batch take.
type scopeSize struct {
	bytes                    int
	threads, names, subjects map[string]bool
}

// add returns the size with one more scope.
func (s *scopeSize) add(scope telemetry.Scope) int {
	if s.names == nil {
		s.threads, s.names, s.subjects = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	s.bytes += scopeBytes
	s.addText(s.threads, scope.Thread, scopeThreadBytes)
	s.addText(s.names, scope.Name, scopeNameBytes)
	if scope.Subject != "" {
		s.addText(s.subjects, scope.Subject, 0)
	}
	return s.bytes
}

func (s *scopeSize) addText(seen map[string]bool, text string, least int) {
	if !seen[text] {
		seen[text] = true
		s.bytes += max(len(text)+4, least)
	}
}

func (s *scopeSize) addAll(scopes []telemetry.Scope) {
	for _, scope := range scopes {
		s.add(scope)
	}
}
