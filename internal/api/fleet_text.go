package api

import (
	"fmt"

	"github.com/telemd/telemd/internal/lib/plaintext"
)

// Headline counts the fleet's runs, machines and slow runs in a sentence.
func (f Fleet) Headline() string {
	runs := plaintext.WithNoun(plaintext.Thousands(f.Runs), "run")
	if f.Machines > 0 {
		runs += " on " + plaintext.WithNoun(plaintext.Thousands(f.Machines), "machine")
	}
	return fmt.Sprintf("Slow, with a p95 over budget: %s of %s.", plaintext.Thousands(f.SlowRuns), runs)
}

// CauseLabels writes the largest causes of the group's slow runs, and then the commonest of its hitches.
func (g FleetGroup) CauseLabels(most int) (labels []string) {
	format := map[bool]string{false: "%s %+.1f ms", true: "%s %.1f ms"}[g.WholeCosts]
	for _, cause := range g.Causes[:min(len(g.Causes), most)] {
		labels = append(labels, fmt.Sprintf(format, CauseLabel(cause), cause.MS))
	}
	if len(g.HitchCauses) > 0 {
		labels = append(labels, fmt.Sprintf("hitches from %s in %s", g.HitchCauses[0].Name, plaintext.Counted(g.HitchCauses[0].Runs, "run")))
	}
	return labels
}

// Likely writes the bounds of the group's share of slow runs.
func (g FleetGroup) Likely() string { return fmt.Sprintf("%.0f-%.0f%%", 100*g.SlowLow, 100*g.SlowHigh) }
