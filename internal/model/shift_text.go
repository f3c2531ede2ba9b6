package model

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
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
	return strings.TrimSpace(plaintext.Precise(value) + " " + unit)
}

// Change writes the figure as in "20.1 to 21.6 ms (+7.5%)".
func (f Figure) Change() string {
	text := plaintext.Precise(f.Before) + " to " + f.Amount(f.After)
	if percent, ok := f.Percent(); ok && math.Abs(percent) < 1000 {
		text += fmt.Sprintf(" (%+.1f%%)", percent)
	}
	return text
}

// Text writes the difference as in "r.Shadows: 2 to 4".
func (d Difference) Text() string {
	return d.Name + ": " + cmp.Or(d.Before, "unset") + " to " + cmp.Or(d.After, "unset")
}
