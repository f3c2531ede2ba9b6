package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

const ruleStatBudget = "stat-budget"

var statBudgetRule = rule{
	id:             ruleStatBudget,
	order:          orderBudget,
	configuredStat: func(e *Evaluator, key string) bool { return e.config.mayBudget(e.run, key) },
	watch:          newStatBudget,
}

// statBudget holds one stat to the budgets of the zone.
type statBudget struct {
	// column is nil for frame times.
	column       *column
	info         telemetry.StatInfo
	onGameThread bool
	limits       []*limit
	// limits were made from budgets, and those from settings.
	budgets  []Budget
	settings *Settings
}

// limit is one side of a budget. Values are multiplied by sign, so that a
// minimum is checked as a maximum is.
type limit struct {
	Budget
	// scope keeps zones apart only where they have budgets of their own.
	scope       scope
	sign, bound float64
	// allowed is the share of frames that may pass the bound, if the figure is not the mean.
	allowed float64
	open    limitNote
	window  window[limitNote]
}

type limitNote struct {
	values   tally
	beyond   excess
	reported bool
}

func newStatBudget(e *Evaluator, stat watchedStat) watcher {
	r := &statBudget{column: stat.column, info: telemetry.Describe(telemetry.FrameStat)}
	if r.column != nil {
		r.info = r.column.info
		r.onGameThread = strings.HasPrefix(systemOf(r.info.Name), "cpu/")
	}
	r.onZone(e)
	return r
}

func (r *statBudget) reset() {
	for _, l := range r.limits {
		l.window.reset()
	}
}

func (r *statBudget) onZone(e *Evaluator) {
	if r.settings == e.settings {
		return
	}
	budgets := budgetsFor(e.layers, r.info.Name)
	r.settings = e.settings
	if reflect.DeepEqual(budgets, r.budgets) {
		return
	}
	r.budgets, r.limits = budgets, nil
	everywhere := e.config.BudgetsFor(e.run, "", r.info.Name)
	for _, budget := range budgets {
		share, _ := quantileOf(budget.Of)
		scope := eachZone
		if slices.ContainsFunc(everywhere, func(other Budget) bool { return reflect.DeepEqual(budget, other) }) {
			scope = acrossZones
		}
		if budget.Max != nil {
			r.limits = append(r.limits, &limit{Budget: budget, scope: scope, sign: 1, bound: asStored(*budget.Max), allowed: 1 - share})
		}
		if budget.Min != nil {
			r.limits = append(r.limits, &limit{Budget: budget, scope: scope, sign: -1, bound: -asStored(*budget.Min), allowed: share})
		}
	}
}

func (r *statBudget) onFrame(e *Evaluator) {
	v := e.this.ms
	if r.column != nil {
		v = e.value(r.column)
		// A stall of the machine lands in any timer of the game thread, and is not its system's time.
		if !present(v) || r.onGameThread && v >= leastStallMS && e.this.machine.lostMS > v/2 {
			return
		}
	}
	for _, l := range r.limits {
		signed := l.sign * v
		l.open.values.add(signed)
		if signed > l.bound {
			l.open.beyond.add(&e.now, signed)
		}
	}
}

func (l *limit) broken(values tally, beyond int) bool {
	if l.Of == ofMean {
		return values.mean() > l.bound
	}
	return beyond > 0 && (float64(beyond) == values.n || float64(beyond) > l.allowed*values.n+1e-9)
}

func (r *statBudget) onBlock(e *Evaluator) {
	for _, l := range r.limits {
		if l.open.values.n == 0 && len(l.window.slots) == 0 {
			continue
		}
		// One frame past a limit on the extreme settles it, however short the window.
		settled := l.window.push(e.block.lastedMS, l.open, *l.WindowS) || l.Of != ofMean && l.allowed == 0
		l.open = limitNote{}
		if settled {
			r.judge(e, l)
		}
	}
}

func (r *statBudget) judge(e *Evaluator, l *limit) {
	var values tally
	beyond := 0
	for i := range l.window.slots {
		note := &l.window.slots[i].note
		values, beyond = values.plus(note.values), beyond+note.beyond.count
	}
	if !l.broken(values, beyond) {
		return
	}
	s := detection{rule: l.Name, subject: r.info.Name, scope: l.scope}
	for i := range l.window.slots {
		if note := &l.window.slots[i].note; !note.reported && l.broken(note.values, note.beyond.count) {
			s.merge(&note.beyond)
			note.reported = true
		}
	}
	if s.count == 0 {
		return
	}
	extreme, figure := s.worst, s.worst
	if l.Of == ofMean {
		figure = values.mean()
	}
	s.worst = figure - l.bound
	ep, worse := e.raise(&s)
	if ep != nil {
		ep.severity = cmp.Or(l.Severity, ep.severity)
	}
	if worse {
		r.describe(e, ep, l, l.sign*figure, l.sign*extreme, float64(beyond)/values.n)
	}
}

func (r *statBudget) describe(e *Evaluator, ep *episode, l *limit, figure, extreme, share float64) {
	unit, side := "", "over"
	if r.info.Unit != "" && r.info.Unit != "count" {
		unit = " " + r.info.Unit
	}
	if l.sign < 0 {
		side = "under"
	}
	bound, measured := plaintext.Rounded(l.sign*l.bound)+unit, "worst "+plaintext.Rounded(figure)+unit
	var x analysis.Explanation
	if l.Of == ofMean {
		measured = "mean " + plaintext.Rounded(figure) + unit
	}
	if r.info.Unit == "ms" && r.info.Better == telemetry.BetterLower && l.sign > 0 && r.column != nil {
		x.AddedMS = figure - l.bound
		x.Causes = []analysis.Cause{{Name: r.info.Name, MS: x.AddedMS, Kind: analysis.CauseCost}}
	}
	within := r.largestWithin(e)
	ep.costs, ep.causeNote = topCause(x), fmt.Sprintf("%s is %s its budget.", r.info.Name, side)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s %s its budget of %s%s for %s (%s)", r.info.Name, side, bound, in(f), lasting(f), measured)
		f.Evidence, f.Causes = []string{r.info.Name}, x.Causes
		f.Detail = sentences(fmt.Sprintf("The budget limits its %s over %s s. At worst, %.0f%% of frames were %s it, and one reached %s%s.",
			l.Of, plaintext.Rounded(*l.WindowS), 100*share, side, plaintext.Rounded(extreme), unit), within)
		f.Advice = cmp.Or(l.Advice, "Compare this run with one that kept the budget, to see what changed.")
	}
}

// largestWithin names the main part of a time that has parts.
func (r *statBudget) largestWithin(e *Evaluator) string {
	if r.info.Unit != "ms" {
		return ""
	}
	means := e.means(e.block.frameMS.all.mean(), func(col *column) float64 { return col.block.all.mean() })
	top := topCause(analysis.Explain(analysis.Means{}, means, analysis.ExplainOptions{Stat: r.info.Name}))
	if top.Name == "" || top.Name == r.info.Name {
		return ""
	}
	return fmt.Sprintf("Its largest part is %s, at %s.", top.Name, millis(top.MS))
}
