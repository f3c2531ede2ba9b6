package judge

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/telemd/telemd/analysis/gate"
)

// The ways in which the Deck verdict can count.
const (
	deckFails   = "fail"
	deckReports = "report"
)

const (
	defaultMinPercent      = 2
	defaultMaxBlindPercent = 10
)

// Config is the gate section of the config file. The zero value is the default.
type Config struct {
	// MinPercent and MinMS are the least changes that count, as in gate.Options.
	MinPercent float64 `yaml:"min_percent"`
	MinMS      float64 `yaml:"min_ms"`
	// MinLoadS is the least change of a load that counts, in seconds.
	MinLoadS float64 `yaml:"min_load_s"`
	// MaxBlindPercent is the rise in mean frame time that a pass must rule out.
	MaxBlindPercent float64 `yaml:"max_blind_percent"`
	// PassOnSystems passes a series that cannot, if its systems can be judged against one another and none grew.
	PassOnSystems bool `yaml:"pass_on_systems"`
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
	case !(c.MinLoadS >= 0 && c.MinLoadS <= 3600):
		return errors.New("min_load_s must be from 0 to 3600; leave it out for 1")
	case !(c.MaxBlindPercent >= 0) || math.IsInf(c.MaxBlindPercent, 0):
		return errors.New("max_blind_percent must be above 0; leave it out for 10")
	case c.MaxBlindPercent > 0 && c.MaxBlindPercent <= cmp.Or(c.MinPercent, defaultMinPercent):
		return errors.New("max_blind_percent must be above min_percent, or no build could pass")
	case c.Deck != "" && c.Deck != deckFails && c.Deck != deckReports:
		return fmt.Errorf("deck is %q; write %s or %s", c.Deck, deckFails, deckReports)
	}
	return nil
}

// Options is the config for one of a build's series.
func (c Config) Options(baseline gate.Baseline, series int) gate.Options {
	return gate.Options{Baseline: baseline, Series: series, MinPercent: c.MinPercent, MinMS: c.MinMS, MinLoadSeconds: c.MinLoadS}
}

// maxBlindPercent keeps its distance from a raised min_percent, since a team that ignores a rise need not see it.
func (c Config) maxBlindPercent() float64 {
	return cmp.Or(c.MaxBlindPercent, defaultMaxBlindPercent+max(c.MinPercent-defaultMinPercent, 0))
}
