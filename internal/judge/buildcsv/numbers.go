package buildcsv

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	withPoint = regexp.MustCompile(`^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?$`)
	withComma = regexp.MustCompile(`^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$`)
)

// largest keeps the squares of values finite.
const largest = 1e100

func isAbsent(text string) bool {
	return slices.Contains([]string{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}, strings.ToLower(text))
}

// tidy removes the spaces and apostrophes that group digits, and mends a typeset minus.
func tidy(text string) string {
	return strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "\u2019", "", "\u2212", "-").Replace(text)
}

func looksNumeric(text string) bool {
	text = tidy(text)
	return strings.ContainsAny(text, "0123456789") && (withPoint.MatchString(text) || withComma.MatchString(text))
}

// parseNumbers reads a column with one decimal mark throughout. On an error,
// bad is the index of the text to blame.
func parseNumbers(texts []string) (values []float64, bad int, err error) {
	onlyPoint, onlyComma, doubtful := -1, -1, -1
	for i, text := range texts {
		if !looksNumeric(text) {
			return nil, i, fmt.Errorf("%.40q is not a number; write plain numbers with no unit, or leave the value empty", text)
		}
		switch text = tidy(text); {
		case !withComma.MatchString(text):
			onlyPoint = i
		case !withPoint.MatchString(text):
			onlyComma = i
		case strings.Contains(text, ","):
			doubtful = i
		}
	}
	marks := strings.NewReplacer(",", "")
	switch {
	case onlyPoint >= 0 && onlyComma >= 0:
		return nil, onlyComma, fmt.Errorf("%q has a decimal comma, but %q has a point; use one of them throughout", texts[onlyComma], texts[onlyPoint])
	case onlyComma >= 0:
		marks = strings.NewReplacer(".", "", ",", ".")
	case onlyPoint < 0 && doubtful >= 0:
		return nil, doubtful, fmt.Errorf("the comma in %q may mark decimals or thousands; write numbers with a decimal point and no grouping", texts[doubtful])
	}
	values = make([]float64, len(texts))
	for i, text := range texts {
		if values[i], err = strconv.ParseFloat(marks.Replace(tidy(text)), 64); err != nil || math.Abs(values[i]) > largest {
			return nil, i, fmt.Errorf("%.40q is not a number in range", text)
		}
	}
	return values, 0, nil
}
