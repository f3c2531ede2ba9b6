// Package lists holds what the standard slices package lacks.
package lists

import "slices"

// Optional holds the value, or nothing if that is empty. As a filter's field, it then matches all.
func Optional(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}

// Allows reports whether a filter's field matches a value.
func Allows(values []string, value string) bool {
	return len(values) == 0 || slices.Contains(values, value)
}

// First is the first value, or empty.
func First(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// Map applies a function to each value.
func Map[From, To any](values []From, change func(From) To) []To {
	changed := make([]To, len(values))
	for i, value := range values {
		changed[i] = change(value)
	}
	return changed
}

// Median is the middle of at least one value, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
