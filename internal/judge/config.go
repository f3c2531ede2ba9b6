package judge

import (
	"errors"
	"fmt"

	"github.com/telemd/telemd/analysis/gate"
)

// The ways in which the Deck verdict can count.
const (
	deckFails   = "fail"
	deckReports = "report"
)

// Config is the gate section of the config file. The zero value is the default.
type Config struct {
	// MinPercent and MinMS are the least changes that count, as in gate.Options.
	MinPercent float64 `yaml:"min_percent"`
	MinMS      float64 `yaml:"min_ms"`
	// Deck is fail, or report to show a failed Deck verdict without failing the gate.
	Deck string `yaml:"deck"`
}

// Validate reports the first value that cannot be meant.
func (c Config) Validate() error {
	switch {
	case !(c.MinPercent >= 0 && c.MinPercent <= 100):
		return errors.New("min_percent must be from 0 to 100; leave it out for 2")
	case !(c.MinMS >= 0 && c.MinMS <= 1000):
		return errors.New("min_ms must be from 0 to 1000; leave it out for 1% of the frame time")
	case c.Deck != "" && c.Deck != deckFails && c.Deck != deckReports:
		return fmt.Errorf("deck is %q; write %s or %s", c.Deck, deckFails, deckReports)
	}
	return nil
}

// Options is the config for one of a build's series.
func (c Config) Options(baseline gate.Baseline, series int) gate.Options {
	return gate.Options{Baseline: baseline, Series: series, MinPercent: c.MinPercent, MinMS: c.MinMS}
}
