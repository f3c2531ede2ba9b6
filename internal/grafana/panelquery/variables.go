package panelquery

import (
	"fmt"
	"regexp"
	"strings"
)

// maxExpansion bounds the values that one text may stand for, as each variable in it multiplies them.
const maxExpansion = 5000

// Variables maps a dashboard variable's name to its selected values.
type Variables map[string][]string

// Reference is a use of a variable: $name, ${name} or ${name:format}.
type Reference struct {
	Name, Format string
	// Length is how many bytes it takes up.
	Length int
}

var referencePattern = regexp.MustCompile(`^\$(?:([A-Za-z_]\w*)|\{(\w+)(?::(\w+))?\})`)

// ReadReference reads the reference that text starts with, if there is one.
func ReadReference(text string) (Reference, bool) {
	if !strings.HasPrefix(text, "$") {
		return Reference{}, false
	}
	match := referencePattern.FindStringSubmatch(text)
	if match == nil {
		return Reference{}, false
	}
	return Reference{Name: match[1] + match[2], Format: match[3], Length: len(match[0])}, true
}

// Values returns a variable's values. With nothing selected it has one, the
// empty text, which keeps a filter on it from matching everything.
func (v Variables) Values(name string) ([]string, error) {
	values, known := v[name]
	if !known {
		return nil, fmt.Errorf("there is no variable $%s here; add it to the dashboard, or write its value in its place", name)
	}
	if len(values) == 0 {
		return []string{""}, nil
	}
	return values, nil
}

func (v Variables) expandEach(texts []string) ([]string, error) {
	var all []string
	for _, text := range texts {
		expanded, err := v.expand(text)
		if err != nil {
			return nil, err
		}
		all = append(all, expanded...)
	}
	return all, nil
}

// expand gives the text once for each combination of its variables' values.
// Values are never expanded in turn, and $$ stands for a dollar sign.
func (v Variables) expand(text string) ([]string, error) {
	before, after, found := strings.Cut(text, "$")
	if !found {
		return []string{text}, nil
	}
	values, rest := []string{"$"}, strings.TrimPrefix(after, "$")
	if ref, ok := ReadReference("$" + after); ok {
		var err error
		if values, err = v.Values(ref.Name); err != nil {
			return nil, err
		}
		rest = after[ref.Length-1:]
	}
	tails, err := v.expand(rest)
	if err != nil {
		return nil, err
	}
	if len(values)*len(tails) > maxExpansion {
		return nil, fmt.Errorf("%q stands for more than %d values; select fewer, or All", text, maxExpansion)
	}
	var expanded []string
	for _, value := range values {
		for _, tail := range tails {
			expanded = append(expanded, before+value+tail)
		}
	}
	return expanded, nil
}
