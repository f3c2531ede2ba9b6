package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// mostCommented keeps a report within the 65,536 characters of a GitHub comment.
const mostCommented = 60_000

// Markdown writes a verdict for a pull request.
func Markdown(w io.Writer, v api.Verdict, opts Options) error {
	var out bytes.Buffer
	fmt.Fprintf(&out, "## %s\n", escape(heading(v)))
	if v.Verdict == api.VerdictPass {
		fmt.Fprintf(&out, "\n%s\n", escape(v.Headline))
	}
	for _, section := range sectionsOf(v) {
		fmt.Fprintf(&out, "\n### %s\n", section.Heading)
		for _, s := range section.Shifts {
			fmt.Fprintf(&out, "\n**%s**\n\n", escape(s.Title))
			for _, d := range detailsOf(s, section.Improved) {
				fmt.Fprintf(&out, "- %s: %s\n", d.Label, escape(d.Text))
			}
			if url := findingURL(opts, s); url != "" && section.Fails {
				fmt.Fprintf(&out, "- [Open the finding](<%s>). If it is intended: `%s`\n", url, acceptCommand(s))
			}
		}
	}
	list := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&out, "\n### %s\n\n- %s\n", title, strings.Join(each(items, escape), "\n- "))
		}
	}
	list("Not settled", gapMessages(v.Gaps))
	list("Notes", v.Notes)
	for _, t := range tablesOf(v, opts) {
		fmt.Fprintf(&out, "\n### %s\n\n| %s |\n|%s\n", escape(t.Title), strings.Join(t.Head, " | "), strings.Repeat("---|", len(t.Head)))
		for _, row := range t.Rows {
			fmt.Fprintf(&out, "| %s |\n", strings.Join(each(row, escape), " | "))
		}
	}
	if out.Len() > mostCommented {
		out.Truncate(bytes.LastIndexByte(out.Bytes()[:mostCommented], '\n') + 1)
		out.WriteString("\nThe rest is too long for a comment; the HTML and JSON reports have it.\n")
	}
	_, err := out.WriteTo(w)
	return err
}

// escape keeps text from being read as markup, a link, a mention or an issue's number.
func escape(text string) string {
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
