package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/present"
)

// mostCommented keeps a report within the 65,536 characters of a GitHub comment.
const mostCommented = 60_000

// Markdown writes a verdict for a pull request.
func Markdown(w io.Writer, v api.Verdict, opts Options) error {
	var out bytes.Buffer
	escape := present.EscapeMarkdown
	fmt.Fprintf(&out, "## %s\n", escape(heading(v)))
	if v.Verdict == api.VerdictPass {
		fmt.Fprintf(&out, "\n%s\n", escape(v.Headline))
	}
	for _, section := range sectionsOf(v) {
		fmt.Fprintf(&out, "\n### %s\n", section.Heading)
		for _, s := range section.Shifts {
			fmt.Fprintf(&out, "\n**%s**\n\n", escape(s.Title))
			for _, d := range detailsOf(s, section.Blames) {
				fmt.Fprintf(&out, "- %s: %s\n", d.Label, escape(d.Text))
			}
			if bisect := s.BisectCommand(); section.Fails && bisect != "" {
				fmt.Fprintf(&out, "- Which commit: `%s`\n", bisect)
			}
			if url := findingURL(opts, s); url != "" && section.Fails {
				fmt.Fprintf(&out, "- [Open the finding](<%s>). If it is intended: `%s`\n", url, acceptCommand(s))
			}
		}
	}
	list := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&out, "\n### %s\n\n- %s\n", title, strings.Join(lists.Map(items, escape), "\n- "))
		}
	}
	list("New culprits", culpritLines(v.NewCulprits))
	list("Not settled", gapMessages(v.Gaps))
	list("Notes", v.Notes)
	if opts.Page != "" {
		fmt.Fprintf(&out, "\n[Open its page](<%s>)\n", opts.Page)
	}
	for _, t := range tablesOf(v, opts) {
		fmt.Fprintf(&out, "\n### %s\n\n%s", escape(t.Title), present.MarkdownTable(t.Head, t.Rows))
	}
	if out.Len() > mostCommented {
		out.Truncate(bytes.LastIndexByte(out.Bytes()[:mostCommented], '\n') + 1)
		out.WriteString("\nThe rest is too long for a comment; the HTML and JSON reports have it.\n")
	}
	_, err := out.WriteTo(w)
	return err
}
