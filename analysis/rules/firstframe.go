package rules

import (
	"fmt"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/telemetry"
)

// firstFrame is a run's first frame, where that is long. It may be start-up, so it
// has no culprit, and gets a finding of its own, which hides no later one.
type firstFrame struct {
	at   moment
	tree *calltree.Tree
}

// takeFirst takes the first frame if it is a freeze, or has scopes to say what it did.
func (r *hitches) takeFirst(e *Evaluator) bool {
	tree := e.scopes.tree(e.now.frame, e.this.ms)
	if len(tree.Nodes) == 0 && e.this.ms < hitch.FreezeMS {
		return false
	}
	r.first = &firstFrame{at: e.now, tree: tree}
	if len(tree.Nodes) == 0 {
		r.reportFirst(e)
	}
	return true
}

func (r *hitches) reportFirst(e *Evaluator) {
	first := r.first
	r.first = nil
	if first == nil || first.tree.FrameMS < hitch.FreezeMS && !e.standsOut(first.tree.FrameMS) {
		return
	}
	ms, blame := first.tree.FrameMS, e.scopes.history.Blame(first.tree, e.usualMS())
	ep, worse := e.raise(&detection{rule: ruleHitch, subject: "(first frame)", recurs: true, excess: once(first.at, ms)})
	if !worse {
		return
	}
	ep.describe = func(f *analysis.Finding) {
		f.Title, f.Severity = fmt.Sprintf("The first frame took %.0f ms%s", ms, in(f)), analysis.SeverityInfo
		f.Detail, f.Evidence = "With no frame before it, the run cannot tell a freeze from start-up.", []string{telemetry.FrameStat}
		if x, byScopes := blame.Refine(analysis.Explanation{}); byScopes {
			describeScopes(f, blame, x)
		}
		f.Advice = "If it is start-up, give it the phase loading, or skip it as warm-up when you import it (--skip on the command line). Otherwise start recording sooner."
	}
}
