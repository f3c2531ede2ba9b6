package hunt

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// Text writes the answer for a terminal.
func (r Result) Text() string {
	const mostListed, worthListing = 10, 0.02
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(plaintext.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("%s after %s: %s", strings.ToUpper(r.Verdict), plaintext.Counted(r.Runs, "run"), r.Headline)
	for _, step := range r.Steps {
		line("")
		for _, suspect := range step.Suspects {
			line("%s", describe(suspect))
		}
		s := step.Shift
		change := s.Metric + " " + s.Change()
		if c := step.Change; c != nil && s.Before > 0 && s.After > 0 {
			change += fmt.Sprintf(", 95%% interval %+.1f%% to %+.1f%%", c.LowPct, c.HighPct)
		}
		line("  %-9s %s", "Change", change)
		line("  %-9s %s, in %s", "Against", s.LastGood.Build, plaintext.Counted(step.Pairs, "pair"))
		if len(s.Causes) > 0 {
			line("  %-9s %s", "Causes", strings.Join(lists.Map(s.Causes, func(c analysis.Cause) string { return fmt.Sprintf("%s %+.2f ms", api.CauseLabel(c), c.MS) }), "; "))
		}
		if len(s.Differences) > 0 {
			line("  %-9s %s", "Changed", strings.Join(lists.Map(s.Differences, model.Difference.Text), "; "))
		}
	}
	if len(r.Steps) == 0 && r.Candidates[0].Probability > max(worthListing, 1.5/float64(len(r.Candidates))) {
		line("")
		line("Likeliest, but not confirmed")
		for _, candidate := range r.Candidates[:min(len(r.Candidates), mostListed)] {
			if candidate.Probability >= worthListing {
				line("  %3.0f%%  %s", min(100*candidate.Probability, 99), describe(candidate))
			}
		}
	}
	if len(r.Notes) > 0 {
		line("")
		line("Notes")
		for _, note := range r.Notes {
			line("  %s", note)
		}
	}
	return out.String()
}

func describe(r model.Revision) string {
	text := strings.TrimSpace(r.Revision + " " + r.Title)
	if r.Author != "" {
		text += " (" + r.Author + ")"
	}
	if r.Skipped != "" {
		text += "; skipped, since " + r.Skipped
	}
	return text
}
