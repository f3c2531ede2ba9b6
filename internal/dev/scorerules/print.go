package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// tables returns the scores as Markdown.
func (card *scorecard) tables() string {
	var out strings.Builder
	out.WriteString("| Fault | Played on | Rule | Caught | True cause | Top cause right | Findings a run | Root causes a run |\n|---|---|---|---|---|---|---|---|\n")
	for _, s := range card.faults {
		all, roots, runs := 0, 0, len(s.trials)
		for _, t := range s.trials {
			all, roots = all+len(t.findings), roots+t.rootCauses()
		}
		for _, c := range s.checks() {
			caught, explained := c.count(s.trials)
			stat, right := "", ""
			if c.stat != "" {
				stat, right = "`"+c.stat+"`", fmt.Sprintf("%d/%d", explained, runs)
			}
			fmt.Fprintf(&out, "| `%s` | %s, %s | `%s` | %d/%d | %s | %s | %.1f | %.1f |\n", s.Name, s.Scenario, s.Device, c.rule,
				caught, runs, stat, right, float64(all)/float64(max(runs, 1)), float64(roots)/float64(max(runs, 1)))
		}
	}
	fmt.Fprintf(&out, "\n%d healthy runs of %d s, over every scenario and device, raised %d findings.\n", len(card.healthy), healthySeconds, card.falseAlarms())
	return out.String()
}

// findings lists those of the runs that went wrong, or of every run.
func (card *scorecard) findings(all bool) string {
	var out strings.Builder
	list := func(t *trial) { listFindings(&out, t.String(), t.findings) }
	for _, s := range card.faults {
		for _, t := range s.trials {
			if all || slices.ContainsFunc(s.checks(), func(c check) bool { _, explained := c.judge(t); return !explained }) {
				list(t)
			}
		}
	}
	for _, t := range card.healthy {
		if len(t.findings) > 0 {
			list(t)
		}
	}
	return out.String()
}

func listFindings(out *strings.Builder, run string, findings []analysis.Finding) {
	fmt.Fprintf(out, "\n%s\n", run)
	for _, f := range findings {
		fmt.Fprintf(out, "  %s, %s, frames %d-%d: %s\n    %s\n    %s\n", f.Rule, f.Severity, f.FirstFrame, f.LastFrame, f.Title, f.Detail, f.Advice)
	}
}
