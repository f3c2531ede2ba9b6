// Package present holds what reports and pages share: Markdown, and the geometry of charts.
package present

import (
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
)

// MarkdownTable writes rows of plain text under a header.
func MarkdownTable(header []string, rows [][]string) string {
	line := func(cells []string) (text string) {
		for _, cell := range cells {
			text += "| " + EscapeMarkdown(cell) + " "
		}
		return text + "|\n"
	}
	var table strings.Builder
	table.WriteString(line(header) + strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		table.WriteString(line(row))
	}
	return table.String()
}

// EscapeMarkdown keeps text from being read as markup, a link, a mention or an issue's number.
func EscapeMarkdown(text string) string {
	var out strings.Builder
	runes := []rune(strings.TrimSpace(plaintext.Line(text)))
	isWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (runes[i] >= '0' && runes[i] <= '9' || runes[i]|0x20 >= 'a' && runes[i]|0x20 <= 'z')
	}
	for i, r := range runes {
		switch {
		case r == '_' && isWord(i-1) && isWord(i+1):
			// Within a word it is no emphasis, and most stats have one.
		case strings.ContainsRune("\\`*_[]<>|~&$!#", r), i == 0 && strings.ContainsRune("+-=", r) && len(runes) > 1 && !isWord(1):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		// GitHub finds these after Markdown's escapes are gone, so they need breaking up.
		if before := string(runes[max(i-3, 0):i]); r == '@' || r == '#' || r == ':' && i+1 < len(runes) && runes[i+1] == '/' || r == '.' && before == "www" {
			out.WriteString("&#8203;")
		}
	}
	return out.String()
}
