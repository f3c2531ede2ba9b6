package plaintext

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Number writes a figure for a page, with about as many digits as can be taken in at a glance.
func Number(v float64) string {
	switch size := math.Abs(v); {
	case size >= 1e15 || math.IsNaN(v):
		return Rounded(v)
	case size >= 1000:
		return Thousands(int64(math.Round(v)))
	case size >= 9.995:
		return decimals(v, 1)
	case size < 0.005:
		return "0"
	}
	return decimals(v, 2)
}

// Reading is Number for what may be a count: a whole number has no decimals.
// The pages' scripts write numbers so too, and share testdata/readings.json.
func Reading(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1000 {
		return strconv.Itoa(int(v))
	}
	return Number(v)
}

// Precise writes a figure of a verdict, to the precision that runs can be told apart by.
func Precise(v float64) string {
	switch size := math.Abs(v); {
	case size < 1e-9:
		return "0"
	case size >= 1000:
		return decimals(v, 0)
	case size >= 100:
		return decimals(v, 1)
	case size >= 0.1:
		return decimals(v, 2)
	}
	return strconv.FormatFloat(v, 'g', 2, 64)
}

// Rounded writes a figure in a sentence: three significant digits, and all of a larger number's whole ones.
func Rounded(v float64) string {
	if math.Abs(v) >= 100 && math.Abs(v) < 1e15 {
		return decimals(v, 0)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func decimals(v float64, places int) string { return strconv.FormatFloat(v, 'f', places, 64) }

// Thousands writes any integer with commas between its thousands.
func Thousands(n any) string {
	digits := fmt.Sprint(n)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted writes a count with its noun, as in "1 run" and "3 misses".
func Counted(count int, noun string) string { return WithNoun(strconv.Itoa(count), noun) }

// WithNoun is Counted for a count that is already written. The noun's plural must be regular.
func WithNoun(count, noun string) string {
	switch {
	case count == "1":
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return count + " " + noun
}
