// Package bench plays a matrix of settings through a user's command, or through the
// simulator on one seed and a pinned graphics profile, so that only the settings differ.
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

const (
	defaultWarmup, defaultCapture = 15, 30
	maxConfigs                    = 1000
)

// Matrix is what to play. Nil and empty fields take their defaults.
type Matrix struct {
	Scenario string   `yaml:"scenario"`
	Device   string   `yaml:"device"`
	Seed     *uint64  `yaml:"seed"`
	Warmup   *float64 `yaml:"warmup"`
	Capture  *float64 `yaml:"capture"`
	Tour     bool     `yaml:"tour"`
	Zones    []string `yaml:"zones"`
	// Set holds for every config.
	Set map[string]string `yaml:"set"`
	// Each of Configs is played with each combination of Vary's values.
	Configs []Config `yaml:"configs"`
	Vary    Axes     `yaml:"vary"`
}

// Config is some settings and faults under a name.
type Config struct {
	Name   string            `yaml:"name"`
	Set    map[string]string `yaml:"set"`
	Faults []string          `yaml:"faults"`
}

// Axes are the settings that vary, the last the fastest.
type Axes []Axis

// Axis is the values to try for one setting.
type Axis struct {
	Setting string
	Values  []string
}

// ParseAxis reads KEY=A,B,C. Values that hold commas are parted by semicolons.
func ParseAxis(text string) (Axis, error) {
	name, values, found := strings.Cut(text, "=")
	if !found || name == "" || values == "" {
		return Axis{}, fmt.Errorf("cannot vary %.80q; write it as KEY=A,B,C", text)
	}
	separator := ","
	if strings.Contains(values, ";") {
		separator = ";"
	}
	return Axis{Setting: strings.TrimSpace(name), Values: lists.Map(strings.Split(values, separator), strings.TrimSpace)}, nil
}

// Games returns a game for each config, all checked, so that none fails halfway through the matrix.
func (m Matrix) Games(run telemetry.Run, now time.Time) (games []sim.Options, err error) {
	configs, err := m.Expand()
	if err != nil {
		return nil, err
	}
	run.Kind = cmp.Or(run.Kind, telemetry.KindBench)
	device := cmp.Or(m.Device, sim.Devices()[0].Name)
	for i, config := range configs {
		game := sim.Options{
			Scenario: cmp.Or(m.Scenario, sim.Scenarios()[0].Name), Device: device, Seed: orDefault(m.Seed, 1),
			Warmup: orDefault(m.Warmup, defaultWarmup), Seconds: orDefault(m.Capture, defaultCapture),
			Tour: m.Tour || len(m.Zones) > 0, Zones: m.Zones,
			Set: merge(pinnedProfile(device), config.Set), Faults: config.Faults, Run: run,
		}
		if game.Seconds == 0 {
			return nil, errors.New("a capture of 0 s holds no frames; ask for at least 1 s")
		}
		game.Run.Config = config.label(run)
		if run.ID != "" && len(configs) > 1 {
			game.Run.ID += "-" + strconv.Itoa(i+1)
		}
		// Tables list configs as their runs started, so these start a millisecond apart.
		game.Run.Started = cmp.Or(run.Started, now.Add(-length(game)).Truncate(time.Second)).Add(time.Duration(i) * time.Millisecond)
		if err := game.Validate(); err != nil {
			return nil, err
		}
		games = append(games, game)
	}
	return games, nil
}

func length(game sim.Options) time.Duration {
	stops := max(len(game.Zones), 1)
	for _, scenario := range sim.Scenarios() {
		if game.Tour && len(game.Zones) == 0 && strings.EqualFold(scenario.Name, game.Scenario) {
			stops = len(scenario.Zones)
		}
	}
	return time.Duration(float64(stops) * (game.Warmup + game.Seconds) * float64(time.Second))
}

// label is the config's name as its runs carry it.
func (c Config) label(run telemetry.Run) string {
	return cmp.Or(strings.TrimSpace(run.Config+" "+c.Name), "default")
}

// Expand returns every config of the matrix, each with all its settings.
func (m Matrix) Expand() ([]Config, error) {
	configs := slices.Clone(m.Configs)
	if len(configs) == 0 {
		configs = []Config{{}}
	}
	for i := range configs {
		configs[i].Set = merge(m.Set, configs[i].Set)
	}
	for i, axis := range m.Vary {
		switch {
		case len(axis.Values) == 0:
			return nil, fmt.Errorf("%.80q is varied over no values; list at least one", axis.Setting)
		case slices.ContainsFunc(m.Vary[:i], func(other Axis) bool { return strings.EqualFold(other.Setting, axis.Setting) }):
			return nil, fmt.Errorf("%.80q is varied twice; list all its values together", axis.Setting)
		case len(configs)*len(axis.Values) > maxConfigs:
			return nil, fmt.Errorf("the matrix has over %d configs; vary fewer settings or values", maxConfigs)
		}
		var crossed []Config
		for _, config := range configs {
			for _, value := range axis.Values {
				// A comma would end the name in a selection such as config=NAME.
				name := config.Name + " " + axis.Setting + "=" + strings.ReplaceAll(strings.TrimSpace(value), ",", "/")
				crossed = append(crossed, Config{strings.TrimSpace(name), merge(config.Set, map[string]string{axis.Setting: value}), config.Faults})
			}
		}
		configs = crossed
	}
	named := map[string]bool{}
	for _, config := range configs {
		name := config.label(telemetry.Run{})
		if named[name] {
			return nil, fmt.Errorf("two configs are called %.80q; give each its own name, and each value once", name)
		}
		named[name] = true
	}
	return configs, nil
}

// pinnedProfile keeps the start-up benchmark from choosing the level.
func pinnedProfile(device string) map[string]string {
	if strings.EqualFold(device, "deck") || strings.EqualFold(device, "switch") {
		return map[string]string{"scalability_level": "low"}
	}
	return map[string]string{"scalability_level": "medium", "resolution_scale": "75"}
}

// merge returns the layers as one, later ones winning, whatever the case of their names.
func merge(layers ...map[string]string) map[string]string {
	merged, spelling := map[string]string{}, map[string]string{}
	for _, layer := range layers {
		for _, name := range slices.Sorted(maps.Keys(layer)) {
			// The first spelling stays, as a command's {KEY} must match one.
			key := cmp.Or(spelling[strings.ToLower(name)], name)
			spelling[strings.ToLower(name)], merged[key] = key, layer[name]
		}
	}
	return merged
}

func orDefault[T any](value *T, def T) T {
	if value == nil {
		return def
	}
	return *value
}

// Varied returns the config's value on each axis, under the axis's own spelling.
func (c Config) Varied(axes Axes) map[string]string {
	values := map[string]string{}
	for _, axis := range axes {
		for name, value := range c.Set {
			if strings.EqualFold(name, axis.Setting) {
				values[axis.Setting] = value
			}
		}
	}
	return values
}

// Identity is the same for matrices that play the same.
func (m Matrix) Identity() string {
	return fmt.Sprintln(m.Scenario, m.Device, orDefault(m.Seed, 1), orDefault(m.Warmup, defaultWarmup), orDefault(m.Capture, defaultCapture),
		m.Tour, m.Zones, m.Set, m.Configs, m.Vary)
}
