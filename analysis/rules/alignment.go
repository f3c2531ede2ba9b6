package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
)

const ruleTickAlignment = "tick-alignment"

var tickAlignmentRule = rule{
	id:       ruleTickAlignment,
	order:    orderPeriod,
	defaults: func(s *Settings) { s.TickAlignment = tickAlignmentSettings{MinShare: new(0.15)} },
	// The game thread comes last, as it is used only where no stat counts updates.
	stats: []string{"perception/passes", "ticks/*", "game_ms"},
	watch: func(_ *Evaluator, stat watchedStat) watcher {
		if stat.key == "perception/passes" {
			stat.subject = "perception"
		}
		return &tickAlignment{signal: stat.column, system: stat.subject}
	},
}

type tickAlignmentSettings struct {
	Switch   `yaml:",inline"`
	MinShare *float64 `yaml:"min_share,omitempty" range:"0.01 10"`
}

const (
	// Bursts are periodic if this many of the last intervals are near their median.
	intervalsKept = 16
	fewestRegular = 13
	// A burst is twice the running mean, and this many updates.
	fewestUpdates = 5
	meanMemory    = 64
	// Without a count of updates, chance alone makes short periods look regular,
	// and long ones are more likely some other periodic task.
	shortestUncountedFrames = 4.5
	longestUncountedMS      = 1100
	// The cost is measured over this many bursts, and the frames between them.
	burstsMeasured = 12
	burstsCompared = 96
)

// tickAlignment finds updates that land on the same frame, again and again.
// Its signal is a system's count of updates or, if it has no system, the game
// thread's time, which serves a game that counts none.
type tickAlignment struct {
	signal *column
	system string

	mean, frames float64
	wasBurst     bool
	lastBurstMS  float64
	// intervals is a ring of the times between bursts; bursts counts those seen.
	intervals [intervalsKept]float64
	bursts    int

	periodMS    float64
	on, between totals
	unreported  excess
	slowBursts  int
	// Of the periodic bursts compared with the frame before them, which took lastMS, some were dearer.
	compared, dearer, lastMS float64
}

func (r *tickAlignment) reset() { *r = tickAlignment{signal: r.signal, system: r.system} }

func (r *tickAlignment) onFrame(e *Evaluator) {
	v := e.value(r.signal)
	if !present(v) || e.run.Sampled {
		return
	}
	burst := r.isBurst(e, v)
	r.frames = min(r.frames+1, meanMemory)
	r.mean += (v - r.mean) / r.frames
	switch begins := burst && !r.wasBurst; {
	case begins:
		r.noteBurst(e)
	case r.periodMS == 0 || burst:
	case e.now.startMS-r.lastBurstMS > 4*r.periodMS:
		r.forgetPeriod()
	case r.between.frameMS.n < 2*r.on.frameMS.n:
		// Two quiet frames to a burst are baseline enough, and adding one is dear.
		r.between.addFrame(e)
	}
	r.wasBurst, r.lastMS = burst, e.gameMS()
}

func (r *tickAlignment) isBurst(e *Evaluator, v float64) bool {
	if r.system != "" {
		e.watchers.countsUpdates = true
		return v >= fewestUpdates && v >= 2*r.mean
	}
	return e.this.slow && !e.this.machine.madeSlow && !e.watchers.countsUpdates && e.this.cause == nil &&
		v-r.mean >= *e.settings.TickAlignment.MinShare*e.budgetMS && e.spiked()
}

func (r *tickAlignment) forgetPeriod() {
	r.periodMS, r.on, r.between, r.unreported, r.slowBursts = 0, totals{}, totals{}, excess{}, 0
}

func (r *tickAlignment) noteBurst(e *Evaluator) {
	r.intervals[r.bursts%intervalsKept], r.lastBurstMS = e.now.startMS-r.lastBurstMS, e.now.startMS
	r.bursts++
	if r.bursts <= intervalsKept {
		return
	}
	periodMS := r.period(e.usualMS())
	if periodMS == 0 {
		r.forgetPeriod()
		return
	}
	r.periodMS = periodMS
	r.on.addFrame(e)
	r.compare(e)
	r.unreported.add(&e.now, e.this.ms)
	if e.this.slow && !e.this.machine.madeSlow {
		r.slowBursts++
		if e.gameMayBound() {
			e.attributeFrame(e.findings.open[episodeKey{rule: ruleTickAlignment}])
		}
	}
	if r.unreported.count >= burstsMeasured {
		r.judge(e)
		r.forgetPeriod()
		r.periodMS = periodMS
	}
}

// compare keeps the count for a sign test: a few stalls can raise the mean of
// the bursts, but cannot make most of them dearer than the frame before.
func (r *tickAlignment) compare(e *Evaluator) {
	if r.compared >= burstsCompared {
		r.compared, r.dearer = r.compared/2, r.dearer/2
	}
	r.compared++
	if e.gameMS()-r.lastMS >= *e.settings.TickAlignment.MinShare*e.budgetMS/4 {
		r.dearer++
	}
}

// period returns the mean of the regular intervals, or 0 if too few are.
func (r *tickAlignment) period(frameMS float64) float64 {
	sorted := r.intervals
	slices.Sort(sorted[:])
	median := sorted[intervalsKept/2]
	if r.system == "" && (median < shortestUncountedFrames*frameMS || median > longestUncountedMS) {
		return 0
	}
	// An update that falls due between two frames waits for the later one.
	slack := max(1.25*frameMS, median/10)
	var regular tally
	for _, interval := range sorted {
		if math.Abs(interval-median) <= slack {
			regular.add(interval)
		}
	}
	if regular.n < fewestRegular {
		return 0
	}
	return regular.mean()
}

func (r *tickAlignment) judge(e *Evaluator) {
	addedMS, opts := r.on.frameMS.mean()-r.between.frameMS.mean(), analysis.ExplainOptions{}
	if gameMS := r.on.mean(e.columns.game) - r.between.mean(e.columns.game); present(gameMS) {
		addedMS, opts.Stat = gameMS, "game_ms"
	}
	if !(addedMS >= *e.settings.TickAlignment.MinShare*e.budgetMS) || chanceOfAtLeast(r.dearer, r.compared, 0.5) > repeatedChance {
		return
	}
	s := detection{rule: ruleTickAlignment, subject: r.system, scope: acrossZones, anySubject: true, recurs: true, excess: r.unreported}
	s.worst = addedMS
	ep, worse := e.raise(&s)
	if !worse {
		return
	}
	x := r.explain(e, opts)
	periodMS, harmless := r.periodMS, r.slowBursts == 0
	what, detail := "The game thread spikes", "The spikes are regular, as when many updates share a timer."
	if r.system != "" {
		what, detail = "Updates land on one frame", fmt.Sprintf("%s is %.0f in those frames and %.0f in the others.", r.signal.info.Name, r.on.mean(r.signal), r.between.mean(r.signal))
	}
	ep.costs, ep.causeNote = topCause(x), fmt.Sprintf("%s every %.0f ms.", what, periodMS)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s every %.0f ms%s, adding %s", what, periodMS, in(f), millis(addedMS))
		f.Evidence = []string{r.signal.info.Name}
		f.Detail = sentences(detail, explain(f, x))
		f.Advice = "Stagger the updates: start each agent, or each chunk, at its own share of the interval."
		if harmless {
			f.Detail, f.Severity = sentences(f.Detail, "The frames are still within budget."), analysis.SeverityInfo
		}
	}
}

// explain leaves out how many agents each tier has, which would make them look
// dearer in a burst. What grows is how many of them are updated.
func (r *tickAlignment) explain(e *Evaluator, opts analysis.ExplainOptions) analysis.Explanation {
	costs := func(t *totals) analysis.Means {
		m := t.means(e)
		m.Stats = slices.DeleteFunc(m.Stats, func(stat analysis.StatMean) bool { return !isCost(stat.StatInfo) })
		return m
	}
	x := analysis.Explain(costs(&r.between), costs(&r.on), opts)
	for i, cause := range x.Causes {
		if r.system != "" && systemOf(cause.Name) == "cpu/"+strings.ToLower(r.system) {
			x.Causes[i].Kind = analysis.CauseCount
		}
	}
	return x
}
