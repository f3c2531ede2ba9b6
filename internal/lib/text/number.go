package text

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxFastDigits is as many digits as always fit an int64.
const maxFastDigits = 18

var (
	// missing lists how tools, C runtimes and spreadsheets write "no value".
	missing = regexp.MustCompile(`(?i)^(|-|#?n/?a|null|none|[-+]?(nan(\(\w+\))?|inf(inity)?|1\.#\w+))$`)
	// spelled is a number whose whole part may be in groups of three, once its decimal mark is a dot.
	spelled = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?([eE][-+]?\d+)?$`)
	// eitherWay reads as a decimal and as a thousand alike.
	eitherWay = regexp.MustCompile(`^-?[1-9]\d{0,2}[.,]\d{3}$`)
	marked    = regexp.MustCompile(`^-?[\d.,]*[.,]\d+([eE][-+]?\d+)?$`)

	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2019", "'")
	swapMarks  = strings.NewReplacer(",", ".", ".", ",")
)

// Number reads a cell. A placeholder such as NA gives NaN; any other text that
// is not a number gives NaN and false.
func (d Dialect) Number(cell []byte) (float64, bool) {
	digits := cell
	negative := len(cell) > 0 && cell[0] == '-'
	if negative {
		digits = cell[1:]
	}
	if len(digits) == 0 || len(digits) > maxFastDigits {
		return d.unusual(cell)
	}
	var whole int64
	mark := -1
	for i, c := range digits {
		switch {
		case c-'0' <= 9:
			whole = whole*10 + int64(c-'0')
		case c == d.Decimal && mark < 0 && len(digits) > 1:
			mark = i
		default:
			return d.unusual(cell)
		}
	}
	v := float64(whole)
	if mark >= 0 {
		v /= math.Pow10(len(digits) - mark - 1)
	}
	if negative {
		v = -v
	}
	return v, true
}

func (d Dialect) unusual(cell []byte) (float64, bool) {
	if len(cell) == 0 || string(cell) == "NA" {
		return math.NaN(), true
	}
	if trimmed := bytes.TrimSpace(cell); len(trimmed) < len(cell) {
		return d.Number(trimmed)
	}
	s := typography.Replace(String(cell))
	if missing.MatchString(s) {
		return math.NaN(), true
	}
	if last := strings.LastIndexAny(s, ".,"); d.mixed && last >= 0 && strings.Count(s, s[last:last+1]) == 1 {
		d.Decimal = s[last]
	}
	if d.Decimal == ',' {
		s = swapMarks.Replace(s)
	}
	if !spelled.MatchString(s) {
		return math.NaN(), false
	}
	v, err := strconv.ParseFloat(strings.Map(dropGrouping, s), 64)
	if err != nil {
		return math.NaN(), false
	}
	return v, true
}

func dropGrouping(c rune) rune {
	if c == ',' || c == ' ' || c == '\'' {
		return -1
	}
	return c
}

// LearnDecimal sets the decimal mark from sample rows. It fails if they use
// both marks, and none of their numbers tells which is which.
func (d *Dialect) LearnDecimal(rows [][]byte) error {
	// Enough certain cells to outvote a version number in a text column.
	const enough = 200
	certain, doubtful := map[byte]int{}, map[byte][]byte{}
	var cells [][]byte
	for _, row := range rows {
		if certain['.']+certain[','] >= enough {
			break
		}
		cells = d.Split(row, cells)
		for _, cell := range cells {
			cell = bytes.TrimSpace(cell)
			last := bytes.LastIndexAny(cell, ".,")
			switch {
			case last < 0 || bytes.IndexByte(cell, cell[last]) != last || !marked.Match(cell):
			case eitherWay.Match(cell):
				doubtful[cell[last]] = cell
			default:
				certain[cell[last]]++
			}
		}
	}
	d.mixed = certain['.'] > 0 && certain[','] > 0
	switch dot, comma := doubtful['.'], doubtful[',']; {
	case certain['.'] > 0 && certain['.'] >= certain[',']:
		d.Decimal = '.'
	case certain[','] > 0, comma != nil && dot == nil:
		d.Decimal = ','
	case comma != nil:
		return fmt.Errorf("it has both %s and %s, so its decimal mark is unclear; save it without thousands separators", dot, comma)
	}
	return nil
}
