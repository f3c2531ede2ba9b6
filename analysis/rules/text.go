package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// namedCauses is how many causes a finding's text lists; Causes has the rest.
const namedCauses = 3

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// in returns " in crypt", or nothing for a finding with no zone.
func in(f *analysis.Finding) string {
	if f.Zone == "" {
		return ""
	}
	return " in " + f.Zone
}

// repeats returns ", 3 times", or nothing if it happened once.
func repeats(f *analysis.Finding) string {
	if f.Count <= 1 {
		return ""
	}
	return fmt.Sprintf(", %d times", f.Count)
}

func lasting(f *analysis.Finding) string { return duration(f.EndMS - f.StartMS) }

func duration(ms float64) string {
	switch seconds := ms / 1000; {
	case seconds < 0.95:
		return fmt.Sprintf("%.0f ms", ms)
	case seconds < 180:
		return fmt.Sprintf("%.0f s", seconds)
	default:
		return fmt.Sprintf("%.0f min", seconds/60)
	}
}

func millis(ms float64) string {
	if math.Abs(ms) < 0.995 {
		return fmt.Sprintf("%.2f ms", ms)
	}
	return fmt.Sprintf("%.1f ms", ms)
}

// boundBy names a bound at the start of a sentence.
func boundBy(bound string) string {
	label := analysis.BoundLabel(bound)
	return strings.ToUpper(label[:1]) + label[1:]
}

// explain gives a finding its causes, and returns them in words.
func explain(f *analysis.Finding, x analysis.Explanation) string {
	f.Causes, f.UnexplainedMS = x.Causes, x.UnexplainedMS
	if len(x.Causes) == 0 {
		f.UnexplainedMS = max(x.AddedMS, 0)
		return ""
	}
	f.Savings, f.WaitingMS = x.Savings, x.WaitingMS
	var parts []string
	for _, cause := range x.Causes[:min(namedCauses, len(x.Causes))] {
		parts = append(parts, cause.Name+" +"+millis(cause.MS)+plaintext.CauseNote(cause.Name, cause.Kind, cause.MS))
		if !slices.Contains(f.Evidence, cause.Name) {
			f.Evidence = append(f.Evidence, cause.Name)
		}
	}
	text := strings.Join(parts, ", ")
	if x.UnexplainedMS >= 0.05 {
		text += "; " + millis(x.UnexplainedMS) + " unexplained"
	}
	if x.Bound != "" && !isLimiter(x) && (x.BoundBasis != "" || strings.EqualFold(x.Bound, x.Stat)) {
		return sentences(boundBy(x.Bound)+": "+text+".", x.BoundBasis)
	}
	return "Added time: " + text + "."
}

func topCause(x analysis.Explanation) analysis.Cause {
	if len(x.Causes) == 0 {
		return analysis.Cause{}
	}
	return x.Causes[0]
}

// frameCost is a frame that shows some trouble at its worst.
type frameCost struct {
	ms, budgetMS float64
	analysis.Explanation
}

// costOfFrame notes on an episode what game code cost in the frame in hand.
func (e *Evaluator) costOfFrame(ep *episode) frameCost {
	cost := frameCost{ms: e.this.ms, budgetMS: e.budgetMS, Explanation: e.explainGameThread()}
	ep.costs = topCause(cost.Explanation)
	return cost
}

func (c frameCost) String() string { return fmt.Sprintf("%.1f of %.1f ms", c.ms, c.budgetMS) }

// escalate makes a finding critical if its worst frame took three budgets and it keeps happening.
func (c frameCost) escalate(f *analysis.Finding) {
	if c.ms >= 3*c.budgetMS && f.Count >= 3 {
		f.Severity = analysis.SeverityCritical
	}
}
