package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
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
	// sinceWakes counts the frames since the last with wakes.
	sinceWakes    int
	slowWithWakes association
}

// storm is a burst that was large enough, with the bursts that closely follow it.
type storm struct {
	at             moment
	woken, usualMS float64
	// timers hold the system's cost, which was usualCostMS of usualGameMS before the storm.
	timers                   []*column
	usualCostMS, usualGameMS float64
	slowInARow               int
	episode                  *episode
}

const (
	burstMS     = 250
	aftermathMS = 500
	// The cost of wakes shows at once: its slow frames begin within this many of them.
	leadFrames = 4
	// Slow frames that go on without a break are symptoms of the storm for this long.
	longestStormMS = 5000
	// A storm shows as several slow frames in a row, or as one very slow one.
	fewestInARow  = 3
	verySlowRatio = 1.5
)

func (r *wakeStorm) reset() { r.woken, r.untilMS, r.storm = 0, 0, nil }

func (r *wakeStorm) onFrame(e *Evaluator) {
	wakes := e.value(r.wakes)
	r.sinceWakes++
	if wakes > 0 {
		r.noteWakes(e, wakes)
	}
	storm := r.storm
	justWoken := 0.0
	if storm != nil && r.sinceWakes < leadFrames && e.now.startMS < r.untilMS {
		justWoken = r.woken
	}
	if present(wakes) || justWoken > 0 {
		r.slowWithWakes.observe(e, justWoken)
	}
	switch {
	case storm == nil:
	case !storm.slowsFrame(e) || storm.slowInARow == 0 && (justWoken == 0 || r.slowWithWakes.support(e) == byChance):
		storm.slowInARow = 0
		if e.now.startMS >= r.untilMS {
			r.storm = nil
		}
	case e.now.startMS < r.untilMS:
		r.noteSlowFrame(e, storm)
	case e.now.startMS-storm.at.startMS < longestStormMS:
		e.attributeFrame(storm.episode)
	}
}

// slowsFrame reports whether the frame in hand is over budget, with a fair part of its added time in the woken system.
func (s *storm) slowsFrame(e *Evaluator) bool {
	if !e.this.slow || e.this.machine.stretched || e.this.machine.slowedAlike || !e.gameMayBound() || e.this.ms < standOutRatio*s.usualMS && s.usualMS > e.slowMS {
		return false
	}
	// Sleeps that are shown to have slowed the frame may lie within the same timer.
	if cause := e.this.cause; cause != nil && cause.finding.Rule == ruleHibernateSpike {
		return false
	}
	return e.accountsForFrame(sumOf(s.timers, e.value)-s.usualCostMS, s.usualGameMS)
}

func (r *wakeStorm) noteSlowFrame(e *Evaluator, storm *storm) {
	storm.slowInARow++
	if storm.slowInARow < fewestInARow && storm.episode == nil && e.this.ms < verySlowRatio*max(e.budgetMS, storm.usualMS) {
		return
	}
	s := detection{rule: ruleWakeStorm, subject: r.system, recurs: true, excess: once(e.now, e.this.ms)}
	if storm.at.zone == e.now.zone {
		s.first = storm.at
	}
	if storm.episode != nil {
		s.count = 0
	}
	ep, worse := e.raise(&s)
	storm.episode = ep
	e.attributeFrame(ep)
	if worse {
		r.describe(ep, storm, e.costOfFrame(ep))
	}
}

// timers returns those that hold the system's cost: its own or that which its
// tiers lie within, or else its tiers; and that of moving agents between tiers.
func (r *wakeStorm) timers(e *Evaluator) []*column {
	timed := func(key string) *column {
		if col := e.columns.byKey[strings.ToLower(key)]; col != nil && present(e.value(col)) {
			return col
		}
		return nil
	}
	var timers []*column
	whole, prefix := timed("cpu/"+r.system), "tier_ms/"+strings.ToLower(r.system)+"/"
	for _, key := range sortedKeys(e.columns.byKey) {
		if strings.HasPrefix(key, prefix) && timed(key) != nil {
			tier := e.columns.byKey[key]
			timers, whole = append(timers, tier), cmp.Or(whole, timed(tier.info.Parent))
		}
	}
	if whole != nil && whole != e.columns.game {
		timers = []*column{whole}
	}
	if tiering := timed("cpu/tiering"); tiering != nil && len(timers) > 0 && tiering != whole {
		timers = append(timers, tiering)
	}
	return timers
}

// sumOf adds up the values that are present, and is absent if none is.
func sumOf(cols []*column, value func(*column) float64) float64 {
	var sum tally
	for _, col := range cols {
		if v := value(col); present(v) {
			sum.add(v)
		}
	}
	return sum.mean() * sum.n
}

func (r *wakeStorm) noteWakes(e *Evaluator, wakes float64) {
	if r.woken == 0 || e.now.startMS-r.burstAt.startMS > burstMS {
		r.woken, r.burstAt = 0, e.now
	}
	r.woken, r.sinceWakes = r.woken+wakes, 0
	if r.woken < *e.settings.WakeStorm.MinWakes {
		return
	}
	if r.storm == nil || e.now.startMS >= r.untilMS || r.storm.at.zone != r.burstAt.zone {
		timers := r.timers(e)
		r.storm = &storm{at: r.burstAt, usualMS: e.usualMS(), timers: timers, usualCostMS: sumOf(timers, e.usualOf), usualGameMS: e.usualGameMS()}
	}
	r.storm.woken, r.untilMS = max(r.storm.woken, r.woken), e.now.endMS+aftermathMS
}

func (r *wakeStorm) describe(ep *episode, storm *storm, cost frameCost) {
	ep.causeNote = fmt.Sprintf("Many %s agents woke at once.", r.system)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s %s agents woke at once%s (%s)%s", plaintext.Rounded(storm.woken), r.system, in(f), cost, repeats(f))
		f.Evidence = []string{r.wakes.info.Name}
		f.Detail = sentences("The frames after the burst went over budget.", explain(f, cost.Explanation))
		f.Advice = "Wake agents ahead of a teleport or behind a loading screen, and wake distant ones into a cheaper tier."
		cost.escalate(f)
	}
}
