package bench

import (
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/internal/lib/yamlerr"
)

// Load reads a matrix from a YAML file. An unknown key is an error that names its line.
func Load(path string) (m Matrix, err error) {
	file, err := os.Open(path)
	if err != nil {
		return m, err
	}
	defer func() { _ = file.Close() }()
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	switch err := decoder.Decode(&m); {
	case errors.Is(err, io.EOF):
		return m, fmt.Errorf("%s is empty; give it some configs, or settings to vary", path)
	case err != nil:
		return m, fmt.Errorf("%s: %w", path, yamlerr.Restate(err, m))
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return m, fmt.Errorf("%s holds more than one YAML document; keep one matrix to a file", path)
	}
	return m, nil
}

// UnmarshalYAML reads a mapping of settings to lists of values, and keeps its order.
func (a *Axes) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: vary maps each setting to its values, as in `enemy.sleep_distance: [6000, 7000]`", node.Line)
	}
	for i := 0; i < len(node.Content); i += 2 {
		axis := Axis{Setting: node.Content[i].Value}
		if values := node.Content[i+1]; values.Decode(&axis.Values) != nil {
			return fmt.Errorf("line %d: give the values of %.80q as a list, as in [1, 2]; quote a value that holds commas", values.Line, axis.Setting)
		}
		*a = append(*a, axis)
	}
	return nil
}
