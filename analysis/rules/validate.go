package rules

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
)

var ruleNamePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// unreservedNames are built-in rules whose name a budget may take. Configs older than the last three may use theirs.
var unreservedNames = []string{ruleStatBudget, ruleBusyMachine, rulePoolOversized, ruleThrottled}

// ConfigError is a value that Validate refuses.
type ConfigError struct {
	// Path leads to the value by YAML keys and list indexes from 0, so that
	// whoever read the file can find its line.
	Path    []string
	Message string
}

func (e *ConfigError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Message }

// configPath is where in the file a check is looking.
type configPath []string

func (p configPath) to(steps ...string) configPath { return slices.Concat(p, steps) }

func (p configPath) refuse(format string, args ...any) error {
	return &ConfigError{Path: p, Message: fmt.Sprintf(format, args...)}
}

// Validate returns a *ConfigError for the first value that makes no sense.
func (c *Config) Validate() error {
	if c == nil {
		return nil
	}
	if err := c.validate(nil); err != nil {
		return err
	}
	for i, o := range c.Overrides {
		path := configPath{"overrides", strconv.Itoa(i)}
		if o.Game+o.Device+o.Scenario+o.Zone == "" {
			return path.refuse("an override needs a game, device, scenario or zone; settings for every run go outside overrides")
		}
		if err := o.validate(path); err != nil {
			return err
		}
	}
	return nil
}

func (s *Settings) validate(path configPath) error {
	if err := validateFields(reflect.ValueOf(s).Elem(), path); err != nil {
		return err
	}
	for i, b := range s.Budgets {
		at := path.to("budgets", strconv.Itoa(i))
		if err := b.validate(at); err != nil {
			return err
		}
		if slices.ContainsFunc(s.Budgets[:i], func(earlier Budget) bool {
			return strings.EqualFold(earlier.Stat, b.Stat) && cmp.Or(earlier.Name, ruleStatBudget) == cmp.Or(b.Name, ruleStatBudget)
		}) {
			return at.refuse("this would replace the earlier budget for %q; give it a name of its own to keep both", b.Stat)
		}
	}
	return nil
}

// validateFields checks every severity, and every number that has a range tag.
func validateFields(v reflect.Value, path configPath) error {
	for field, value := range v.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		at := path
		if key != "" {
			at = path.to(key)
		}
		var err error
		switch limits := field.Tag.Get("range"); {
		case value.Kind() == reflect.Struct:
			err = validateFields(value, at)
		case key == "severity":
			err = validateSeverity(value.String(), at)
		case limits != "" && !value.IsNil():
			err = validateRange(value.Elem().Float(), limits, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func validateSeverity(severity string, path configPath) error {
	if slices.Contains([]string{"", analysis.SeverityInfo, analysis.SeverityWarning, analysis.SeverityCritical}, severity) {
		return nil
	}
	return path.refuse("%q is not a severity; use info, warning or critical", severity)
}

func validateRange(value float64, limits string, path configPath) error {
	from, to, _ := strings.Cut(limits, " ")
	least, _ := strconv.ParseFloat(from, 64)
	most, _ := strconv.ParseFloat(to, 64)
	if value >= least && value <= most {
		return nil
	}
	return path.refuse("%v is out of range; use %s to %s", value, from, to)
}

func (b Budget) validate(path configPath) error {
	_, isQuantile := quantileOf(b.Of)
	unusable := func(limit *float64) bool { return limit != nil && !(math.Abs(*limit) <= math.MaxFloat32) }
	switch {
	case b.Stat == "":
		return path.refuse("a budget needs a stat, such as gpu/ShadowDepths or mem/*")
	case b.Name != "" && !ruleNamePattern.MatchString(b.Name):
		return path.to("name").refuse("%q cannot name a rule; use up to 64 lower-case letters, digits, - or _", b.Name)
	case b.Name == "regression" || !slices.Contains(unreservedNames, b.Name) && new(Settings).switchOf(b.Name) != nil:
		return path.to("name").refuse("%q is a built-in rule; choose another name", b.Name)
	case b.Of != "" && b.Of != ofMean && !isQuantile:
		return path.to("of").refuse("%q is not a figure; use mean, min, p50, p95, p99 or max", b.Of)
	case b.Max == nil && b.Min == nil && !b.isOff():
		return path.refuse("the budget for %q needs a max or a min", b.Stat)
	case unusable(b.Max):
		return path.to("max").refuse("%v is no limit; give a finite number", *b.Max)
	case unusable(b.Min):
		return path.to("min").refuse("%v is no limit; give a finite number", *b.Min)
	case b.Max != nil && b.Min != nil && *b.Min > *b.Max:
		return path.to("min").refuse("%v is above the max of %v, so every value would break the budget", *b.Min, *b.Max)
	}
	return validateFields(reflect.ValueOf(b), path)
}
