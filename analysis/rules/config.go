package rules

import (
	"reflect"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/telemetry"
)

// Config is the targets, thresholds and budgets of every rule. The zero
// value, and nil, are the defaults. It must not change once it is in use.
type Config struct {
	Settings `yaml:",inline"`
	// Overrides apply in order, so a later one beats an earlier one.
	Overrides []Override `yaml:"overrides,omitempty"`
}

// Override changes settings for the runs and zones that it matches. Each of
// the four patterns may hold *, ignores case, and matches all if it is empty.
type Override struct {
	Game     string `yaml:"game,omitempty"`
	Device   string `yaml:"device,omitempty"`
	Scenario string `yaml:"scenario,omitempty"`
	Zone     string `yaml:"zone,omitempty"`
	Settings `yaml:",inline"`
}

// TargetFPS returns the target of a zone, or of the whole run for "": the
// configured one, else the run's own, else its device's.
func (c *Config) TargetFPS(run telemetry.Run, zone string) float64 {
	fps := analysis.TargetFPS(run)
	for _, layer := range c.layers(run, zone) {
		if layer.Target != nil {
			fps = *layer.Target
		}
	}
	return fps
}

// IsSlow reports whether the p95 of a zone, or of the whole run for "", is over a budget by more than the overrun rule's margin.
func (c *Config) IsSlow(run telemetry.Run, zone string, p95MS, budgetMS float64) bool {
	margin := analysis.BudgetMargin
	for _, layer := range c.layers(run, zone) {
		if layer.FrameOverrun.Margin != nil {
			margin = *layer.FrameOverrun.Margin
		}
	}
	return p95MS > (1+margin)*budgetMS
}

// layers returns the settings that apply, weakest first.
func (c *Config) layers(run telemetry.Run, zone string) []*Settings {
	if c == nil {
		return nil
	}
	layers := []*Settings{&c.Settings}
	for i := range c.Overrides {
		if o := &c.Overrides[i]; o.matchesRun(run) && (o.Zone == "" || zone != "" && pattern.Glob(o.Zone, zone)) {
			layers = append(layers, &o.Settings)
		}
	}
	return layers
}

func (o *Override) matchesRun(run telemetry.Run) bool {
	allows := func(glob, text string) bool { return glob == "" || pattern.Glob(glob, text) }
	return allows(o.Game, run.Game) && allows(o.Device, run.Device) && allows(o.Scenario, run.Scenario)
}

// resolve lays the layers over the defaults, which leaves no threshold nil.
func resolve(layers []*Settings) *Settings {
	resolved := defaults()
	for _, layer := range layers {
		overlay(reflect.ValueOf(resolved).Elem(), reflect.ValueOf(layer).Elem())
	}
	return resolved
}

func overlay(onto, layer reflect.Value) {
	for i := range layer.NumField() {
		switch field := layer.Field(i); {
		case field.Kind() == reflect.Struct:
			overlay(onto.Field(i), field)
		case !field.IsZero():
			onto.Field(i).Set(field)
		}
	}
}
