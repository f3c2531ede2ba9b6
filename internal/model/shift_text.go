package model

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Percent is the change as a share of Before, which has none if it is 0.
func (f Figure) Percent() (percent float64, ok bool) {
	if math.Abs(f.Before) < 1e-9 {
		return 0, false
	}
	return 100 * (f.After - f.Before) / math.Abs(f.Before), true
}

// Amount writes a value of the figure's metric with its unit.
func (f Figure) Amount(value float64) string {
	unit := f.Unit
	if unit == "count" {
		unit = "per frame"
	}
	return strings.TrimSpace(FigureNumber(value) + " " + unit)
}

// Change writes the figure as in "20.1 to 21.6 ms (+7.5%)".
func (f Figure) Change() string {
	text := FigureNumber(f.Before) + " to " + f.Amount(f.After)
	if percent, ok := f.Percent(); ok && math.Abs(percent) < 1000 {
		text += fmt.Sprintf(" (%+.1f%%)", percent)
	}
	return text
}

// FigureNumber writes a value to the precision that runs can be told apart by.
func FigureNumber(value float64) string {
	switch size := math.Abs(value); {
	case size < 1e-9:
		return "0"
	case size >= 1000:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case size >= 100:
		return strconv.FormatFloat(value, 'f', 1, 64)
	case size >= 0.1:
		return strconv.FormatFloat(value, 'f', 2, 64)
	}
	return strconv.FormatFloat(value, 'g', 2, 64)
}

// Text writes the difference as in "r.Shadows: 2 to 4".
func (d Difference) Text() string {
	return d.Name + ": " + cmp.Or(d.Before, "unset") + " to " + cmp.Or(d.After, "unset")
}
