package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/internal/lib/when"
)

// lengthKeys are those whose value is a time.Duration.
var lengthKeys = []string{"run_timeout", "query_time", "group_wait", "resolve_after"}

// daysAsHours rewrites a length such as 7d, which flags take and the YAML library does not.
// It edits the text, since the library finds unknown keys only in text, and moves no line.
func daysAsHours(text []byte) []byte {
	var document yaml.Node
	_ = yaml.Unmarshal(text, &document)
	lines := strings.SplitAfter(string(text), "\n")
	var visit func(*yaml.Node)
	visit = func(parent *yaml.Node) {
		// Backwards, so that an edit moves no column that is yet to be used.
		for i, node := range slices.Backward(parent.Content) {
			visit(node)
			if parent.Kind != yaml.MappingNode || i%2 == 0 || !slices.Contains(lengthKeys, parent.Content[i-1].Value) {
				continue
			}
			length, err := when.Length(node.Value)
			if err != nil || !strings.ContainsAny(node.Value, "dw") || node.Line > len(lines) {
				continue
			}
			line := []rune(lines[node.Line-1])
			at := min(node.Column-1, len(line))
			lines[node.Line-1] = string(line[:at]) + strings.Replace(string(line[at:]), node.Value, length.String(), 1)
		}
	}
	visit(&document)
	return []byte(strings.Join(lines, ""))
}
