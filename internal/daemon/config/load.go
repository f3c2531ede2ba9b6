package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/lib/yamlerr"
)

// Load reads and checks a file. With no path it returns the defaults.
func Load(path string) (*Config, error) {
	if path == "" {
		return Default(), nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file: %w", err)
	}
	cfg, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cfg, nil
}

// Parse reads and checks a file's text. Its errors name the line.
func Parse(text []byte) (*Config, error) {
	cfg, text := Default(), daysAsHours(text)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(cfg); err != nil && !errors.Is(err, io.EOF) {
		return nil, yamlerr.Restate(err, cfg)
	}
	if err := findFractions(text); err != nil {
		return nil, yamlerr.Restate(err, cfg)
	}
	var more yaml.Node
	if decoder.Decode(&more) == nil && more.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second YAML document starts here; remove the --- line", more.Line)
	}
	var wrong *keyError
	if err := cfg.validate(); errors.As(err, &wrong) {
		return nil, fmt.Errorf("line %d: %s: %s", lineOf(text, wrong.path), strings.Join(wrong.path, "."), wrong.message)
	}
	return cfg, nil
}

// findFractions refuses one where a whole number belongs. The YAML library
// would round it down, so that retention_days: 0.5 kept frames for good. As
// text, the library says which of them were bound for whole numbers.
func findFractions(text []byte) error {
	var document yaml.Node
	_ = yaml.Unmarshal(text, &document)
	for nodes := []*yaml.Node{&document}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		if number, err := strconv.ParseFloat(nodes[0].Value, 64); err == nil && number != math.Trunc(number) {
			nodes[0].Tag = "!!str"
		}
	}
	var wrong *yaml.TypeError
	if errors.As(document.Decode(Default()), &wrong) {
		wrong.Errors = slices.DeleteFunc(wrong.Errors, func(line string) bool { return !strings.Contains(line, " into int") })
		if len(wrong.Errors) > 0 {
			return wrong
		}
	}
	return nil
}

// keyError is a mistake in the value at a path of keys and list indexes.
type keyError struct {
	path    []string
	message string
}

func (e *keyError) Error() string { return e.message }

func mistake(message string, path ...string) error { return &keyError{path: path, message: message} }

// within places a section's own error in the file.
func within(section string, err error) error {
	var placed *rules.ConfigError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &placed):
		return mistake(placed.Message, append([]string{section}, placed.Path...)...)
	}
	return mistake(err.Error(), section)
}

// lineOf returns the line of the deepest part of path that the text spells out.
func lineOf(text []byte, path []string) int {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) == 0 {
		return 1
	}
	node, line := document.Content[0], 1
	for _, step := range path {
		var next *yaml.Node
		for i, child := range node.Content {
			if node.Kind == yaml.SequenceNode && strconv.Itoa(i) == step {
				next, line = child, child.Line
			} else if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step {
				next, line = node.Content[i+1], child.Line
			}
		}
		node = next
		if node == nil {
			break
		}
	}
	return line
}
