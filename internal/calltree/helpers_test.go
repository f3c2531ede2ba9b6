package calltree

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// frame makes a tree from a text such as "Tick 0 14; io:Load@crypt.pak 2 9", which gives each scope's start and length.
func frame(ms float64, text string) *Tree {
	var scopes []telemetry.Scope
	for part := range strings.SplitSeq(text, ";") {
		var s telemetry.Scope
		if _, err := fmt.Sscan(part, &s.Name, &s.StartMS, &s.MS); err != nil {
			panic(fmt.Sprintf("%q: %v", part, err))
		}
		if thread, name, found := strings.Cut(s.Name, ":"); found && name[0] != ':' {
			s.Thread, s.Name = thread, name
		}
		s.Name, s.Subject, _ = strings.Cut(s.Name, "@")
		scopes = append(scopes, s)
	}
	return Nest(scopes, ms)
}

// blame judges a slow frame after five normal ones of 16 ms, or none if their text is empty.
func blame(normal string, ms float64, slow string) Blame {
	var h History
	for i := 0; i < 5 && normal != ""; i++ {
		h.Add(frame(16, normal))
	}
	return h.Blame(frame(ms, slow), 16)
}

func (b Blame) text() string {
	var parts []string
	for _, c := range b.Causes {
		parts = append(parts, fmt.Sprintf("%s %.0f", strings.TrimPrefix(c.Name, "scope/"), c.MS))
	}
	return strings.Join(parts, ", ")
}
