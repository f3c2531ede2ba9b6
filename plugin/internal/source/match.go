package source

import (
	"slices"
	"strings"
)

// matchesAny selects stats as telemd does, in any letter case.
func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(strings.ToLower(pattern), strings.ToLower(name)) })
}

func hasPattern(stats []string) bool {
	return slices.ContainsFunc(stats, func(stat string) bool { return strings.Contains(stat, "*") })
}

// matches treats * as any text, and every other character as itself.
func matches(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	if len(parts) == 1 {
		return pattern == name
	}
	name, found := strings.CutPrefix(name, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if found {
			_, name, found = strings.Cut(name, part)
		}
	}
	return found && strings.HasSuffix(name, parts[len(parts)-1])
}
