package store

import (
	"fmt"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/lists"
)

// where builds a condition from the parts that are set.
type where []string

// in matches any of values, or everything when there are none.
func (w *where) in(column string, values []string) {
	if len(values) > 0 {
		*w = append(*w, column+" IN "+quoteList(values))
	}
}

// compare adds "column operator t", unless t is zero.
func (w *where) compare(column, operator string, t time.Time) {
	if !t.IsZero() {
		*w = append(*w, fmt.Sprintf("%s %s fromUnixTimestamp64Micro(%d)", column, operator, t.UnixMicro()))
	}
}

func (w where) String() string {
	if len(w) == 0 {
		return "true"
	}
	return strings.Join(w, " AND ")
}

// page is a LIMIT clause, where a limit of 0 means none.
func page(limit, offset int) string {
	if limit <= 0 {
		return fmt.Sprintf("OFFSET %d ROWS", max(offset, 0))
	}
	return fmt.Sprintf("LIMIT %d OFFSET %d", limit, max(offset, 0))
}

// quote makes a string literal. Besides quotes, it escapes every character
// that the driver could take for a placeholder, so that the result is safe in
// a query that also has bound arguments.
func quote(text string) string {
	literal := append(make([]byte, 0, len(text)+2), '\'')
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte(`'\?$@{}`, c) >= 0 {
			literal = fmt.Appendf(literal, `\x%02X`, c)
		} else {
			literal = append(literal, c)
		}
	}
	return string(append(literal, '\''))
}

// quoteList makes the right side of an IN from at least one value.
func quoteList(values []string) string {
	return "(" + strings.Join(lists.Map(values, quote), ",") + ")"
}
