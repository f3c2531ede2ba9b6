package rules

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/telemd/telemd/analysis"
)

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

// hibernationStalled finds agents that are due to sleep while none does.
type hibernationStalled struct {
	due, sleeps *column
	system      string
	stalledMS   float64
	unreported  excess
}

func (r *hibernationStalled) reset() { r.stalledMS, r.unreported = 0, excess{} }

func (r *hibernationStalled) onBlock(e *Evaluator) {
	limits, due := &e.settings.HibernationStalled, r.due.block.all.mean()
	if !(due >= *limits.MinAgents) || r.sleeps.block.all.sum > 0 {
		r.reset()
		return
	}
	r.unreported.merge(new(e.span(due)))
	r.stalledMS += e.block.lastedMS
	if r.stalledMS < *limits.ForS*1000 {
		return
	}
	// The cost is known for this block alone, so this block is the one to describe.
	r.unreported.worst, r.unreported.worstAt = due, e.now
	ep, worse := e.raise(&detection{rule: ruleHibernationStalled, subject: r.system, scope: acrossZones, excess: r.unreported})
	r.unreported = excess{}
	if !worse {
		return
	}
	x := r.cost(e, due)
	ep.costs, ep.causeNote = topCause(x), fmt.Sprintf("Some %s agents that should sleep stay awake.", r.system)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Up to %.0f %s agents stayed awake%s for %s, though due to sleep", due, r.system, in(f), lasting(f))
		f.Evidence = []string{r.due.info.Name}
		f.Detail = sentences("They met every condition for sleep, and not one slept.", explain(f, x))
		f.Advice = "Check the hibernation master switch, and that the pass that puts agents to sleep still runs."
	}
}

// cost prices the agents at the cheapest tier that holds them all, as they are far away.
func (r *hibernationStalled) cost(e *Evaluator, due float64) analysis.Explanation {
	cheapest := analysis.Cause{MS: math.Inf(1), Kind: analysis.CauseCount}
	e.eachTier(strings.ToLower(r.system)+"/", func(cost *column, agents, ms float64) {
		tier := cost.info.Name[strings.LastIndexByte(cost.info.Name, '/')+1:]
		if share := ms * min(due/agents, 1); agents >= due/2 && share < cheapest.MS && !listed(e.settings.TierViolation.SleepTiers, tier) {
			cheapest.Name, cheapest.MS = cost.info.Name, share
		}
	})
	if cheapest.Name == "" {
		return analysis.Explanation{}
	}
	return analysis.Explanation{AddedMS: cheapest.MS, Causes: []analysis.Cause{cheapest}}
}
