// Package pattern matches names and paths against text with {placeholders}
// and * wildcards, in any letter case.
package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	placeholder = regexp.MustCompile(`\{(\w+)\}`)
	token       = regexp.MustCompile(`(?s)\{\w+\}|.`)
)

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct{ expr *regexp.Regexp }

// Text compiles a pattern that must match the whole of a text.
func Text(source string) (*Pattern, error) { return compile(source, `^`, `.`) }

// Path compiles a pattern that must match the last elements of a path written
// with forward slashes. Its placeholders and wildcards stay within one element.
func Path(source string) (*Pattern, error) { return compile(source, `(?:^|/)`, `[^/]`) }

func compile(source, start, char string) (*Pattern, error) {
	var expr strings.Builder
	var names []string
	for _, part := range token.FindAllString(source, -1) {
		switch {
		case part == "*":
			expr.WriteString(char + `*?`)
		case part == "{" || part == "}":
			return nil, fmt.Errorf("%q has a stray brace; write a placeholder as {name}", source)
		case part[0] != '{':
			expr.WriteString(regexp.QuoteMeta(part))
		case slices.Contains(names, part):
			return nil, fmt.Errorf("%q has %s twice; write * for one of them", source, part)
		default:
			names = append(names, part)
			expr.WriteString(`(?P<` + part[1:len(part)-1] + `>` + char + `+?)`)
		}
	}
	compiled, err := regexp.Compile(`(?is)` + start + expr.String() + `$`)
	if err != nil {
		return nil, fmt.Errorf("%q is not a pattern: %w", source, err)
	}
	return &Pattern{compiled}, nil
}

// Match returns the text that each placeholder stands for. Where there is a
// choice, the earlier placeholder takes the shorter text.
func (p *Pattern) Match(text string) (fields map[string]string, ok bool) {
	found := p.expr.FindStringSubmatch(text)
	if found == nil {
		return nil, false
	}
	fields = make(map[string]string, len(found)-1)
	for i, name := range p.expr.SubexpNames()[1:] {
		fields[name] = found[i+1]
	}
	return fields, true
}

// Placeholders lists the names in braces in a pattern or a template.
func Placeholders(source string) []string {
	var names []string
	for _, found := range placeholder.FindAllStringSubmatch(source, -1) {
		names = append(names, found[1])
	}
	return names
}

// Expand fills in a template's placeholders.
func Expand(template string, fields map[string]string) string {
	return placeholder.ReplaceAllStringFunc(template, func(name string) string { return fields[name[1:len(name)-1]] })
}
