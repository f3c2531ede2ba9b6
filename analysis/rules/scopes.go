package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

// scopeFeed hands out a batch's scopes a frame at a time, and remembers those of normal frames.
type scopeFeed struct {
	// ahead are the batch's scopes from the frame in hand on, in order of frame.
	ahead   []telemetry.Scope
	history calltree.History
}

func (s *scopeFeed) bind(b *telemetry.Batch) {
	s.ahead = b.Scopes
	byFrame := func(x, y telemetry.Scope) int { return cmp.Compare(x.Frame, y.Frame) }
	if !slices.IsSortedFunc(s.ahead, byFrame) {
		s.ahead = slices.SortedStableFunc(slices.Values(s.ahead), byFrame)
	}
}

func (s *scopeFeed) release() { s.ahead = nil }

func (s *scopeFeed) of(frame uint64) []telemetry.Scope {
	for len(s.ahead) > 0 && s.ahead[0].Frame < frame {
		s.ahead = s.ahead[1:]
	}
	count := 0
	for count < len(s.ahead) && s.ahead[count].Frame == frame {
		count++
	}
	return s.ahead[:count]
}

func (s *scopeFeed) remember(frame uint64, ms float64) {
	if scopes := s.of(frame); len(scopes) > 0 {
		s.history.Add(calltree.Nest(scopes, ms))
	}
}

func (s *scopeFeed) tree(frame uint64, ms float64) *calltree.Tree {
	tree := calltree.Nest(s.of(frame), ms)
	tree.Frame = frame
	return tree
}

// blameScopes finds the scopes that made the frame in hand slow.
func (e *Evaluator) blameScopes() calltree.Blame {
	return e.scopes.history.Blame(e.scopes.tree(e.now.frame, e.this.ms), e.usualMS())
}

func scopeName(c analysis.Cause) string { return strings.TrimPrefix(c.Name, analysis.ScopePrefix) }

// countHitch notes the culprit, if there is one, of the hitch that the episode has just taken.
func (ep *episode) countHitch(cause analysis.Cause, frame uint64, isCulprit bool) {
	// Only the finding that gathers the rest of its rule has more than a few.
	const mostCulprits = 256
	f := &ep.finding
	hitches := f.Count - ep.counted
	ep.counted = f.Count
	if !isCulprit {
		return
	}
	hitch := analysis.Culprit{Name: scopeName(cause), ScopeDetail: cause.ScopeDetail, Hitches: hitches, TotalMS: cause.MS, WorstMS: cause.MS, WorstFrame: frame}
	if at := slices.IndexFunc(f.Culprits, func(c analysis.Culprit) bool { return c.Name == hitch.Name }); at >= 0 {
		f.Culprits[at].Add(hitch)
	} else if hitches > 0 && len(f.Culprits) < mostCulprits {
		f.Culprits = append(f.Culprits, hitch)
	}
}

// describeScopes goes on with the text of a hitch whose causes are scopes.
func describeScopes(f *analysis.Finding, b calltree.Blame, x analysis.Explanation) {
	f.Causes, f.Savings, f.UnexplainedMS, f.WaitingMS = x.Causes, x.Savings, x.UnexplainedMS, x.WaitingMS
	var parts []string
	for _, cause := range x.Causes[:min(namedCauses, len(x.Causes))] {
		parts = append(parts, scopeName(cause)+" +"+millis(cause.MS)+plaintext.CauseNote(cause.Name, cause.Kind, cause.MS))
	}
	text := "Self time above a normal frame's: " + strings.Join(parts, ", ")
	if b.NoNormal {
		text = "No normal frame before it had scopes, so these are estimates: " + strings.Join(parts, ", ")
	}
	if x.UnexplainedMS >= 0.05 {
		text += "; " + millis(x.UnexplainedMS) + " unexplained"
	}
	f.Detail = sentences(f.Detail, text+".")

	culprit, found := b.Culprit()
	switch {
	case found:
		f.Title += ", from " + scopeName(culprit)
		if culprit.Category != "" {
			f.Title += " (" + culprit.Category + ")"
		}
		f.Detail, f.Advice = sentences(f.Detail, "The scope is "+culprit.Place()+".", waitText(b.WaitedIn)), scopeAdvice(culprit, b.WaitedIn != "")
	case x.Causes[0].Name == analysis.Unmeasured:
		f.Title += ", in unmeasured time"
		f.Detail = sentences(f.Detail, "Unmeasured time is under no scope.")
		f.Advice = "Put scopes around what the flame chart leaves blank, and around every wait for another thread."
	default:
		f.Detail = sentences(f.Detail, "No scope accounts for most of it.")
		f.Advice = "Many scopes grew a little: look in the flame chart for one that holds them all, or for a busy machine."
	}
	if c := b.Bystander; c.Name != "" {
		f.Detail = sentences(f.Detail, fmt.Sprintf("On the thread %s, %s grew by %s, but nothing shows that the frame waited for it.", c.Thread, scopeName(c), millis(c.MS)))
	}
}

func waitText(waitedIn string) string {
	switch waitedIn {
	case "":
		return ""
	case analysis.Unmeasured:
		return "The game thread was under no scope until that ended, so it seems to have waited for it."
	}
	return "The game thread was in " + waitedIn + " until that ended."
}

func scopeAdvice(c analysis.Cause, awaited bool) string {
	switch name := scopeName(c); {
	case c.Category != "":
		return calltree.Cure(c.Category)
	case calltree.WaitsForDisplay(name):
		return name + " waits for the display, a frame cap or the GPU, so this may be none of the game's work. Record gpu_ms to tell which."
	case calltree.IsWait(name):
		return "Put scopes in whatever " + name + " waits for, to see what held it up."
	case awaited:
		return "Let the frame go on without the result of " + name + ", or cut its work into smaller jobs."
	case c.Kind == analysis.CauseCount:
		return "Cap the calls of " + name + " in one frame, and leave the rest to the next."
	default:
		return "The time is in " + name + " itself, under none of its scopes. Spread that work over several frames, or add scopes within it to see more."
	}
}
