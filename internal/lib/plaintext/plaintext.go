// Package plaintext writes numbers, labels and tables for people, and keeps
// users' text as text in terminals and spreadsheets.
package plaintext

import (
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Line spells out control characters, so that a name cannot move a terminal's
// cursor, break a table or reorder the line around it.
func Line(text string) string {
	if !strings.ContainsFunc(text, IsControl) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if IsControl(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// IsControl reports whether a character moves the cursor or reorders text.
func IsControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// CSVCell puts an apostrophe before text that a spreadsheet would run as a formula.
func CSVCell(text string) string {
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}

// Table writes rows under a header, in aligned columns.
func Table(out io.Writer, header []string, rows [][]string) error {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(strings.ToValidUTF8(cell, "\uFFFD"))
		}
		_, _ = io.WriteString(aligned, strings.Join(cells, "\t")+"\n")
	}
	_ = aligned.Flush()
	for line := range strings.Lines(text.String()) {
		if _, err := io.WriteString(out, strings.TrimRight(line, " \n")+"\n"); err != nil {
			return err
		}
	}
	return nil
}
