package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// Text writes a verdict for a terminal or a build log.
func Text(w io.Writer, v api.Verdict, opts Options) error {
	var out bytes.Buffer
	fmt.Fprintln(&out, plaintext.Line(heading(v)))
	if v.Verdict == api.VerdictPass {
		fmt.Fprintln(&out, plaintext.Line(v.Headline))
	}
	for _, section := range sectionsOf(v) {
		fmt.Fprintf(&out, "\n%s\n", section.Heading)
		for i, s := range section.Shifts {
			if i > 0 {
				out.WriteByte('\n')
			}
			out.WriteString(shiftText(s, section.Blames))
			if section.Fails && s.Finding != "" {
				out.WriteString(bisectLine(s))
				fmt.Fprintf(&out, "    %-12s %s\n", "If intended", acceptCommand(s))
			}
		}
	}
	writeList(&out, "New culprits", culpritLines(v.NewCulprits))
	writeList(&out, "Not settled", gapLines(v.Gaps))
	writeList(&out, "Notes", v.Notes)
	writeList(&out, "Its page", lists.Optional(opts.Page))
	for _, t := range tablesOf(v, opts) {
		fmt.Fprintf(&out, "\n%s\n", plaintext.Line(t.Title))
		columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, row := range append([][]string{t.Head}, t.Rows...) {
			_, _ = fmt.Fprintln(columns, "  "+strings.Join(lists.Map(row, plaintext.Line), "\t"))
		}
		if err := columns.Flush(); err != nil {
			return err
		}
	}
	_, err := out.WriteTo(w)
	return err
}

func acceptCommand(s model.Shift) string { return "telemd triage " + s.Finding + " --status expected" }

func shiftText(s model.Shift, blames bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "  %s\n", plaintext.Line(s.Title))
	for _, d := range detailsOf(s, blames) {
		fmt.Fprintf(&text, "    %-12s %s\n", d.Label, plaintext.Line(d.Text))
	}
	return text.String()
}

func writeList(out *bytes.Buffer, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n%s\n  %s\n", title, strings.Join(lists.Map(items, plaintext.Line), "\n  "))
	}
}

// gapLines gives each sentence that follows a gap's summary a line of its own.
func gapLines(gaps []api.Gap) (lines []string) {
	for _, gap := range gaps {
		rest, isLong := strings.CutPrefix(gap.Message, gap.Summary+". ")
		if !isLong {
			lines = append(lines, gap.Message)
			continue
		}
		lines = append(lines, gap.Summary)
		for sentence := range strings.SplitAfterSeq(rest, ". ") {
			lines = append(lines, "- "+strings.TrimSpace(sentence))
		}
	}
	return lines
}

func culpritLines(culprits []api.NewCulprit) []string {
	return lists.Map(culprits, func(c api.NewCulprit) string { return c.Summary })
}

func gapMessages(gaps []api.Gap) []string {
	messages := make([]string, len(gaps))
	for i, gap := range gaps {
		messages[i] = gap.Message
	}
	return messages
}

func bisectLine(s model.Shift) string {
	if s.BisectCommand() == "" {
		return ""
	}
	return fmt.Sprintf("    %-12s %s\n", "Which commit", s.BisectCommand())
}
