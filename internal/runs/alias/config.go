package alias

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/telemetry"
)

// Config is the aliases section of the config file. The first rule that matches wins.
type Config struct {
	Stats  []StatRule  `json:"stats,omitempty"  yaml:"stats,omitempty"`
	Events []EventRule `json:"events,omitempty" yaml:"events,omitempty"`
}

// StatRule renames the stats that match From. A {placeholder} in From carries its text over to To.
type StatRule struct {
	// Game confines the rule to one game.
	Game string `json:"game,omitempty" yaml:"game,omitempty"`
	From string `json:"from"           yaml:"from"`
	To   string `json:"to"             yaml:"to"`
	// Scale multiplies the values, to change their unit. 0 leaves them alone.
	Scale float64 `json:"scale,omitempty" yaml:"scale,omitempty"`
}

// EventRule makes a capture's event that matches From start a zone, a phase or both.
type EventRule struct {
	Game  string `json:"game,omitempty"  yaml:"game,omitempty"`
	From  string `json:"from"            yaml:"from"`
	Zone  string `json:"zone,omitempty"  yaml:"zone,omitempty"`
	Phase string `json:"phase,omitempty" yaml:"phase,omitempty"`
}

// Validate reports the first rule that cannot work.
func (c Config) Validate() error {
	for i, rule := range c.Stats {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("aliases.stats[%d]: %w", i, err)
		}
	}
	for i, rule := range c.Events {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("aliases.events[%d]: %w", i, err)
		}
	}
	return nil
}

func (r StatRule) validate() error {
	if r.From == "" || r.To == "" {
		return errors.New("give both from, the game's name for the stat, and to, its new name")
	}
	from, err := compile(r.From, r.To)
	switch {
	case err != nil:
		return err
	case !usable(r.To):
		return fmt.Errorf("%.60q cannot name a stat; keep it under %d bytes, and leave frame_ms to the frame times", r.To, telemetry.MaxNameBytes)
	case math.IsNaN(r.Scale) || math.IsInf(r.Scale, 0):
		return fmt.Errorf("scale is %v; give a finite number", r.Scale)
	}
	if _, loops := from.Match(r.To); loops {
		return fmt.Errorf("%q matches its own result %q; choose a new name that from does not match", r.From, r.To)
	}
	return nil
}

func (r EventRule) validate() error {
	if r.From == "" || r.Zone+r.Phase == "" {
		return errors.New("give from, the event's text, and the zone or phase that it starts")
	}
	phases := []string{"", telemetry.PhasePlay, telemetry.PhaseLoading, telemetry.PhaseWarmup, telemetry.PhaseMenu}
	if !slices.Contains(phases, r.Phase) {
		return fmt.Errorf("phase is %q; use play, loading, warmup or menu", r.Phase)
	}
	_, err := compile(r.From, r.Zone)
	return err
}

// compile reads from, and checks that it supplies every placeholder of template.
func compile(from, template string) (*pattern.Pattern, error) {
	compiled, err := pattern.Text(from)
	if err != nil {
		return nil, err
	}
	for _, name := range pattern.Placeholders(template) {
		if !slices.Contains(pattern.Placeholders(from), name) {
			return nil, fmt.Errorf("%q uses {%s}, which %q lacks", template, name, from)
		}
	}
	return compiled, nil
}
