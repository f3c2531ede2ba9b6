package rules

import (
	"fmt"
	"math"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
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
	sleeps         *column
	system         string
	slowWithSleeps association
	cap            eventBudget
}

func (*hibernateSpike) reset() {}

func (r *hibernateSpike) onFrame(e *Evaluator) {
	sleeps := e.value(r.sleeps)
	if !present(sleeps) {
		return
	}
	r.slowWithSleeps.observe(e, sleeps)
	if sleeps <= 0 {
		return
	}
	limit, support := *e.settings.HibernateSpike.MaxSleeps, r.slowWithSleeps.support(e)
	if support > byChance && tiersGrew(e.explainGameThread()) {
		support = byChance
	}
	if sleeps <= limit && (support < repeatedly || e.this.ms <= standOutRatio*e.usualMS()) {
		return
	}
	ep, worse := e.raise(&detection{rule: ruleHibernateSpike, subject: r.system, recurs: true, excess: once(e.now, sleeps+e.this.ms/1e6)})
	if support > byChance {
		e.attributeFrame(ep)
		r.cap.add(e, sleeps, math.NaN())
	}
	if !worse {
		return
	}
	cost := e.costOfEvents(ep, support)
	ep.causeNote = fmt.Sprintf("Up to %s %s agents fell asleep in one frame.", plaintext.Rounded(sleeps), r.system)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s fell asleep in one frame%s (%s)%s", plaintext.WithNoun(plaintext.Rounded(sleeps), r.system+" agent"), in(f), cost, repeats(f))
		f.Evidence = []string{r.sleeps.info.Name}
		f.Detail = fmt.Sprintf("The limit is %s sleeps a frame.", plaintext.Rounded(limit))
		f.Advice = "Cap the sleeps in each pass, and leave the rest for the next one."
		if sleeps <= limit {
			f.Detail = "Frames with sleeps go over budget, while the frames between them do not."
			f.Advice = "Lower the cap on sleeps in each pass, or make putting an agent to sleep cheaper."
		}
		f.Detail, f.Advice = sentences(f.Detail, cost.explain(f)), sentences(f.Advice, r.cap.advice("sleep"))
		if r.cap.events > 0 {
			f.Advice += " Agents that wait their turn stay awake, so check the frames that follow."
		}
		cost.escalate(f)
	}
}

// tiersGrew reports whether a fair part of a frame's added time is that of more
// agents awake, as when a teleport wakes some and sends others to sleep.
func tiersGrew(x analysis.Explanation) bool {
	grownMS := 0.0
	for _, cause := range x.Causes {
		if cause.Kind == analysis.CauseCount {
			grownMS += cause.MS
		}
	}
	return grownMS > leastOwnShare*x.AddedMS
}
