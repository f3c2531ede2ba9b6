package rules

import (
	"fmt"

	"github.com/telemd/telemd/analysis"
)

const ruleRunLost = "run-lost"

var runLostRule = rule{
	id:    ruleRunLost,
	order: orderSymptom,
	start: func() watcher { return runLost{} },
}

// runLost reports a run that fell silent with no last batch.
type runLost struct{}

func (runLost) reset() {}

func (runLost) onEnd(e *Evaluator, lost bool) {
	// A game in the background is stopped, and may be ended there, with no fault of its own.
	if !lost || e.phase == "hidden" {
		return
	}
	ep, _ := e.raise(&detection{rule: ruleRunLost, excess: once(e.now, 0)})
	if ep == nil {
		return
	}
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Run fell silent%s after %s", in(f), duration(f.EndMS))
		f.Detail = "No last batch came, so the game crashed, hung, was killed or lost its connection."
		if e.started {
			f.Detail += fmt.Sprintf(" The last frame to arrive was %d, in phase %s, and took %.1f ms.", f.LastFrame, e.phase, e.this.ms)
		}
		f.Advice = "Look for a crash report on the machine. If the game quit normally, close the recorder on exit."
	}
}
