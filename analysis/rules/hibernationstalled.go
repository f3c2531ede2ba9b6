package rules

import (
	"fmt"
	"math"
	"strings"

	"github.com/telemd/telemd/analysis"
)

const ruleHibernationStalled = "hibernation-stalled"

var hibernationStalledRule = rule{
	id:    ruleHibernationStalled,
	order: orderState,
	defaults: func(s *Settings) {
		s.HibernationStalled = hibernationStalledSettings{MinAgents: new(3.0), ForS: new(5.0)}
	},
	stats:     []string{"sleep_due/*"},
	alsoReads: []string{"sleeps/*", "tier/*"},
	watch: func(e *Evaluator, stat watchedStat) watcher {
		return &hibernationStalled{due: stat.column, sleeps: e.columns.get("sleeps/" + stat.subject), system: stat.subject}
	},
}

type hibernationStalledSettings struct {
	Switch    `yaml:",inline"`
	MinAgents *float64 `yaml:"min_agents,omitempty" range:"1 1000000"`
	ForS      *float64 `yaml:"for_s,omitempty" range:"1 3600"`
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
