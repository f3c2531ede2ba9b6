package rules

import (
	"fmt"
	"math/bits"

	"github.com/telemd/telemd/analysis"
)

const ruleHibernateSpike = "hibernate-spike"

var hibernateSpikeRule = rule{
	id:       ruleHibernateSpike,
	order:    orderSleep,
	defaults: func(s *Settings) { s.HibernateSpike = hibernateSpikeSettings{MaxSleeps: new(8.0)} },
	stats:    []string{"sleeps/*"},
	watch: func(_ *Evaluator, stat watchedStat) watcher {
		return &hibernateSpike{sleeps: stat.column, system: stat.subject}
	},
}

type hibernateSpikeSettings struct {
	Switch    `yaml:",inline"`
	MaxSleeps *float64 `yaml:"max_sleeps,omitempty" range:"1 1000000"`
}

// hibernateSpike finds frames that put too many agents to sleep, or that
// sleeping puts over budget.
type hibernateSpike struct {
	sleeps *column
	system string
	// recent has a bit for each frame with sleeps, latest lowest, set if it stood out.
	recent uint8
	// others is the recent share of frames with no sleeps that stood out too.
	others float64
}

const (
	// Of the last four frames with sleeps, three must stand out, while hardly
	// any other frame does. Less than that happens by chance.
	lastFour        = 0b1111
	fewestStandOuts = 3
	mostOthers      = 0.02
	othersMemory    = 200
)

func (r *hibernateSpike) reset() { r.recent = 0 }

func (r *hibernateSpike) onFrame(e *Evaluator) {
	sleeps := e.value(r.sleeps)
	if !present(sleeps) {
		return
	}
	var stoodOut uint8
	if e.spiked() && e.this.ms > standOutRatio*e.usualMS() {
		stoodOut = 1
	}
	if sleeps <= 0 {
		r.others += (float64(stoodOut) - r.others) / othersMemory
		return
	}
	r.recent = r.recent<<1 | stoodOut
	limit := *e.settings.HibernateSpike.MaxSleeps
	costly := stoodOut == 1 && bits.OnesCount8(r.recent&lastFour) >= fewestStandOuts && r.others < mostOthers
	if sleeps <= limit && !costly {
		return
	}
	ep, worse := e.raise(&detection{rule: ruleHibernateSpike, subject: r.system, recurs: true, excess: once(e.now, sleeps+e.this.ms/1e6)})
	if e.gameMayBound() {
		e.this.attributeTo(ep)
	}
	if !worse {
		return
	}
	cost := e.costOfFrame(ep)
	ep.causeNote = fmt.Sprintf("Up to %s %s agents fell asleep in one frame.", number(sleeps), r.system)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s fell asleep in one frame%s (%s)%s", counted(sleeps, r.system+" agent", r.system+" agents"), in(f), cost, repeats(f))
		f.Evidence = []string{r.sleeps.info.Name}
		f.Detail = fmt.Sprintf("The limit is %s sleeps a frame.", number(limit))
		f.Advice = "Cap the sleeps in each pass, and leave the rest for the next one."
		if sleeps <= limit {
			f.Detail = "Frames with sleeps go over budget, while the frames between them do not."
			f.Advice = "Lower the cap on sleeps in each pass, or make putting an agent to sleep cheaper."
		}
		f.Detail = sentences(f.Detail, explain(f, cost.Explanation))
		cost.escalate(f)
	}
}
