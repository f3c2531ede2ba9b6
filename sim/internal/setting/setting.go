// Package setting declares and reads the simulator's settings in one step, so
// that each one's name, default, range and unit are written once.
package setting

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Definition describes one setting.
type Definition struct {
	Name, Default, Unit, Allowed, About string
}

// Range is the values that a number may take, ends included, and its unit.
type Range struct {
	Min, Max float64
	Unit     string
}

// Units is the range of a distance. A unit is a centimetre.
func Units() Range { return Range{0, 1e6, "units"} }

// Seconds is the range of a duration in the game.
func Seconds() Range { return Range{0, 3600, "s"} }

// Cost is the range of one piece of work on the reference device.
func Cost() Range { return Range{0, 100, "ms"} }

// Share is the range of a chance or a fraction.
func Share() Range { return Range{0, 1, "share"} }

// Factor is the range of a multiplier.
func Factor() Range { return Range{0, 20, "times"} }

// Count is the range of a number of things.
func Count(lowest, highest float64) Range { return Range{lowest, highest, "count"} }

// Set holds what the user asked for, and gathers what the systems declare.
// A bad value reads as the default; Err reports it.
type Set struct {
	given       map[string]string
	definitions []Definition
	values      map[string]string
	errs        []error
}

// New returns a Set in which later layers beat earlier ones. Names match whatever their case.
func New(layers ...map[string]string) *Set {
	s := &Set{given: map[string]string{}, values: map[string]string{}}
	for _, layer := range layers {
		for _, name := range slices.Sorted(maps.Keys(layer)) {
			s.given[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(layer[name])
		}
	}
	return s
}

// Given reports whether a value was asked for.
func (s *Set) Given(name string) bool {
	_, given := s.given[strings.ToLower(name)]
	return given
}

// Number declares a real number and returns its value.
func (s *Set) Number(name string, def float64, r Range, about string) float64 {
	d := Definition{Name: name, Unit: r.Unit, Allowed: Format(r.Min) + " to " + Format(r.Max), About: about}
	return declare(s, d, def, Format, func(text string) (float64, bool) {
		v, err := strconv.ParseFloat(text, 64)
		return v, err == nil && v >= r.Min && v <= r.Max
	})
}

// Int declares a whole number and returns its value.
func (s *Set) Int(name string, def int, r Range, about string) int {
	d := Definition{Name: name, Unit: r.Unit, Allowed: "a whole number, " + Format(r.Min) + " to " + Format(r.Max), About: about}
	return declare(s, d, def, strconv.Itoa, r.parseInt)
}

// Numbers declares a list as long as def, and returns its value.
func (s *Set) Numbers(name string, def []float64, r Range, about string) []float64 {
	allowed := fmt.Sprintf("%d numbers with commas between, each %s to %s", len(def), Format(r.Min), Format(r.Max))
	return declare(s, Definition{name, "", r.Unit, allowed, about}, def, formatList, func(text string) ([]float64, bool) {
		var list []float64
		for part := range strings.SplitSeq(text, ",") {
			v, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
			if err != nil || !(v >= r.Min && v <= r.Max) {
				return nil, false
			}
			list = append(list, v)
		}
		return list, len(list) == len(def)
	})
}

// Switch declares something that is on or off and returns its value.
func (s *Set) Switch(name string, def bool, about string) bool {
	return declare(s, Definition{Name: name, Allowed: "true or false", About: about}, def, strconv.FormatBool, func(text string) (bool, bool) {
		text = strings.ToLower(text)
		on := slices.Contains([]string{"true", "on", "yes", "1"}, text)
		return on, on || slices.Contains([]string{"false", "off", "no", "0"}, text)
	})
}

// Choice declares one of some words and returns its value, spelled as in choices.
func (s *Set) Choice(name, def string, choices []string, about string) string {
	d := Definition{Name: name, Allowed: "one of " + strings.Join(choices, ", "), About: about}
	return declare(s, d, def, func(v string) string { return v }, func(text string) (string, bool) {
		i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, text) })
		return choices[max(i, 0)], i >= 0
	})
}

func declare[T any](s *Set, d Definition, def T, format func(T) string, parse func(string) (T, bool)) T {
	d.Default = format(def)
	s.definitions = append(s.definitions, d)
	value := def
	if text, given := s.given[strings.ToLower(d.Name)]; given {
		if parsed, ok := parse(text); ok {
			value = parsed
		} else {
			s.Refuse("setting %s is %.60q; use %s (the default is %s)", d.Name, text, d.Allowed, d.Default)
		}
	}
	s.values[d.Name] = format(value)
	return value
}

// Record adds a value that follows from the settings to those that a run reports.
func (s *Set) Record(name, value string) { s.values[name] = value }

// Refuse adds a reason why the settings cannot be played.
func (s *Set) Refuse(format string, args ...any) {
	s.errs = append(s.errs, fmt.Errorf(format, args...))
}

// Definitions returns what has been declared, in that order.
func (s *Set) Definitions() []Definition { return s.definitions }

// Values returns every setting as it was played.
func (s *Set) Values() map[string]string { return maps.Clone(s.values) }

// Unknown returns the names that were asked for and never declared, sorted.
func (s *Set) Unknown() []string {
	unknown := maps.Clone(s.given)
	for _, d := range s.definitions {
		delete(unknown, strings.ToLower(d.Name))
	}
	return slices.Sorted(maps.Keys(unknown))
}

// Err reports every value that was refused.
func (s *Set) Err() error { return errors.Join(s.errs...) }

// Format writes a number as a setting's value.
func Format(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func formatList(list []float64) string {
	parts := make([]string, len(list))
	for i, v := range list {
		parts[i] = Format(v)
	}
	return strings.Join(parts, ",")
}

func (r Range) parseInt(text string) (int, bool) {
	v, err := strconv.Atoi(text)
	return v, err == nil && float64(v) >= r.Min && float64(v) <= r.Max
}
