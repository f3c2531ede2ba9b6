package buildcsv

import (
	"fmt"
	"math"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
)

// largest keeps the squares of values finite.
const largest = 1e100

// readings returns a cell's value with a decimal point and with a decimal comma. Either may be NaN.
func readings(cell string) (point, comma float64) {
	point, _ = text.Dialect{Decimal: '.'}.Number([]byte(cell))
	comma, _ = text.Dialect{Decimal: ','}.Number([]byte(cell))
	return point, comma
}

func isAbsent(cell string) bool {
	v, ok := text.Dialect{Decimal: '.'}.Number([]byte(cell))
	return ok && math.IsNaN(v)
}

func looksNumeric(cell string) bool {
	point, comma := readings(cell)
	return !math.IsNaN(point) || !math.IsNaN(comma)
}

// parseNumbers reads a column with one decimal mark throughout. On an error,
// bad is the index of the cell to blame. Semicolons between cells settle a doubt:
// spreadsheets use them where the comma marks decimals.
func parseNumbers(cells []string, semicolons bool) (values []float64, bad int, err error) {
	var withPoint, withComma []float64
	onlyPoint, onlyComma, doubtful := -1, -1, -1
	for i, cell := range cells {
		point, comma := readings(cell)
		withPoint, withComma = append(withPoint, point), append(withComma, comma)
		switch {
		case math.IsNaN(point) && math.IsNaN(comma):
			return nil, i, fmt.Errorf("%.40q is not a number; write plain numbers with no unit, or leave the value empty", cell)
		case math.Abs(point) > largest || math.Abs(comma) > largest:
			return nil, i, fmt.Errorf("%.40q is not a number in range", cell)
		case math.IsNaN(comma):
			onlyPoint = i
		case math.IsNaN(point):
			onlyComma = i
		case strings.Contains(cell, ","):
			doubtful = i
		}
	}
	switch {
	case onlyPoint >= 0 && onlyComma >= 0:
		return nil, onlyComma, fmt.Errorf("%q has a decimal comma, but %q has a point; use one of them throughout", cells[onlyComma], cells[onlyPoint])
	case onlyComma >= 0, semicolons && onlyPoint < 0 && doubtful >= 0:
		return withComma, 0, nil
	case onlyPoint < 0 && doubtful >= 0:
		return nil, doubtful, fmt.Errorf("the comma in %q may mark decimals or thousands; write numbers with a decimal point and no grouping", cells[doubtful])
	}
	return withPoint, 0, nil
}
