package pattern

import (
	"slices"
	"strings"
)

// Glob reports whether text fits a pattern in which * stands for any characters,
// slashes included, and all else, braces too, for itself. Case is ignored.
func Glob(pattern, text string) bool {
	parts, text := strings.Split(strings.ToLower(pattern), "*"), strings.ToLower(text)
	if len(parts) == 1 {
		return text == parts[0]
	}
	rest, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// AnyGlob reports whether text fits one of the patterns, as Glob reads them.
func AnyGlob(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Glob(pattern, text) })
}
