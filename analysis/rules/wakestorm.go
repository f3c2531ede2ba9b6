package rules

import (
	"fmt"

	"github.com/telemd/telemd/analysis"
)

const ruleWakeStorm = "wake-storm"

var wakeStormRule = rule{
	id:       ruleWakeStorm,
	order:    orderWake,
	defaults: func(s *Settings) { s.WakeStorm = wakeStormSettings{MinWakes: new(10.0)} },
	stats:    []string{"wakes/*"},
	watch: func(_ *Evaluator, stat watchedStat) watcher {
		return &wakeStorm{wakes: stat.column, system: stat.subject}
	},
}

type wakeStormSettings struct {
	Switch   `yaml:",inline"`
	MinWakes *float64 `yaml:"min_wakes,omitempty" range:"1 1000000"`
}

// wakeStorm finds bursts of wakes that put the frames after them over budget.
type wakeStorm struct {
	wakes  *column
	system string
	// woken counts the wakes of the burst that began at burstAt.
	woken   float64
	burstAt moment
	// untilMS ends the time in which slow frames are attributed to the storm.
	untilMS float64
	storm   *storm
}

// storm is a burst that was large enough, with the bursts that closely follow it.
type storm struct {
	at             moment
	woken, usualMS float64
	slowInARow     int
	counted        bool
}

const (
	burstMS     = 250
	aftermathMS = 500
	// A storm shows as several slow frames in a row, or as one very slow one.
	fewestInARow  = 3
	verySlowRatio = 1.5
)

func (r *wakeStorm) reset() { r.woken, r.untilMS = 0, 0 }

func (r *wakeStorm) onFrame(e *Evaluator) {
	if wakes := e.value(r.wakes); wakes > 0 {
		r.noteWakes(e, wakes)
	}
	if e.now.startMS >= r.untilMS {
		return
	}
	storm := r.storm
	if !e.this.slow || !e.gameMayBound() || e.this.ms < standOutRatio*storm.usualMS && storm.usualMS > e.slowMS {
		storm.slowInARow = 0
		return
	}
	storm.slowInARow++
	if storm.slowInARow < fewestInARow && !storm.counted && e.this.ms < verySlowRatio*max(e.budgetMS, storm.usualMS) {
		return
	}
	s := detection{rule: ruleWakeStorm, subject: r.system, recurs: true, excess: once(e.now, e.this.ms)}
	if storm.at.zone == e.now.zone {
		s.first = storm.at
	}
	if storm.counted {
		s.count = 0
	}
	ep, worse := e.raise(&s)
	storm.counted = true
	e.this.attributeTo(ep)
	if worse {
		r.describe(ep, storm, e.costOfFrame(ep))
	}
}

func (r *wakeStorm) noteWakes(e *Evaluator, wakes float64) {
	if r.woken == 0 || e.now.startMS-r.burstAt.startMS > burstMS {
		r.woken, r.burstAt = 0, e.now
	}
	r.woken += wakes
	if r.woken < *e.settings.WakeStorm.MinWakes {
		return
	}
	if e.now.startMS >= r.untilMS || r.storm.at.zone != r.burstAt.zone {
		r.storm = &storm{at: r.burstAt, usualMS: e.usualMS()}
	}
	r.storm.woken, r.untilMS = max(r.storm.woken, r.woken), e.now.endMS+aftermathMS
}

func (r *wakeStorm) describe(ep *episode, storm *storm, cost frameCost) {
	ep.causeNote = fmt.Sprintf("Many %s agents woke at once.", r.system)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s %s agents woke at once%s (%s)%s", number(storm.woken), r.system, in(f), cost, repeats(f))
		f.Evidence = []string{r.wakes.info.Name}
		f.Detail = sentences("The frames after the burst went over budget.", explain(f, cost.Explanation))
		f.Advice = "Wake agents ahead of a teleport or behind a loading screen, and wake distant ones into a cheaper tier."
		cost.escalate(f)
	}
}
