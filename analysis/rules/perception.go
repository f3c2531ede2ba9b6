package rules

import (
	"cmp"
	"fmt"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const rulePerceptionStarved = "perception-starved"

var perceptionStarvedRule = rule{
	id:    rulePerceptionStarved,
	order: orderState,
	stats: []string{"perception/max_wait_ms"},
	watch: func(_ *Evaluator, stat watchedStat) watcher { return &perceptionStarved{wait: stat.column} },
}

type perceptionStarvedSettings struct {
	Switch `yaml:",inline"`
	// BoundMS beats the bound that the run declares.
	BoundMS *float64 `yaml:"bound_ms,omitempty" range:"1 600000"`
}

const defaultWaitBoundMS = 1000

// perceptionStarved finds perception passes that are deferred for too long.
type perceptionStarved struct {
	wait       *column
	declared   declaredNumber
	unreported excess
	boundMS    float64
}

func (*perceptionStarved) reset() {}

func (r *perceptionStarved) onFrame(e *Evaluator) {
	boundMS := cmp.Or(r.declared.read(&e.declared, keyWaitBound), defaultWaitBoundMS)
	if configured := e.settings.PerceptionStarved.BoundMS; configured != nil {
		boundMS = *configured
	}
	waitMS := e.value(r.wait)
	if !(waitMS > boundMS) {
		return
	}
	// No scheduler can run a pass during a long frame, without a CPU, or while the game is not playing.
	fairMS := min(waitMS-max(e.this.ms, e.block.longestMS, e.previous.longestMS), waitMS*(1-e.this.machine.recentShare))
	if e.resumedMS > e.firstMS {
		fairMS = min(fairMS, e.now.startMS-e.resumedMS)
	}
	if fairMS > boundMS {
		r.unreported.add(&e.now, waitMS)
		r.boundMS = boundMS
	}
}

func (r *perceptionStarved) onBlock(e *Evaluator) {
	if r.unreported.count == 0 {
		return
	}
	waitMS, boundMS := r.unreported.worst, r.boundMS
	ep, worse := e.raise(&detection{rule: rulePerceptionStarved, subject: "perception", scope: acrossZones, excess: r.unreported})
	r.unreported = excess{}
	if !worse {
		return
	}
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("A perception pass waited %.1f s%s, over its bound of %s s", waitMS/1000, in(f), plaintext.Rounded(boundMS/1000))
		f.Evidence = []string{r.wait.info.Name}
		f.Detail = fmt.Sprintf("Some agent was overdue in %s over %s, and could not notice anything meanwhile.",
			plaintext.Counted(f.Count, "frame"), lasting(f))
		f.Advice = "Rank deferred passes by how overdue they are as well as by significance, or raise the cap on passes a frame."
	}
}
