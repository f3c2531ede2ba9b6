package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const ruleDensityOverflow = "density-overflow"

var densityOverflowRule = rule{
	id:        ruleDensityOverflow,
	order:     orderState,
	stats:     []string{"spawn/environment_alive"},
	alsoReads: []string{"tier/*"},
	watch:     func(_ *Evaluator, stat watchedStat) watcher { return &densityOverflow{alive: stat.column} },
}

// densityOverflow finds more environment spawns than the run's own cap.
type densityOverflow struct {
	alive      *column
	limit      declaredNumber
	unreported excess
	// passed is the cap as it stood in the worst frame.
	passed float64
}

func (r *densityOverflow) reset() {}

func (r *densityOverflow) onFrame(e *Evaluator) {
	if alive, limit := e.value(r.alive), r.limit.read(&e.declared, keyEnvironmentCap); limit > 0 && alive > limit {
		r.unreported.add(&e.now, alive-limit)
		if r.unreported.worstAt.frame == e.now.frame {
			r.passed = limit
		}
	}
}

func (r *densityOverflow) onBlock(e *Evaluator) {
	if r.unreported.count == 0 {
		return
	}
	extra, limit := r.unreported.worst, r.passed
	ep, worse := e.raise(&detection{rule: ruleDensityOverflow, subject: "spawn", scope: acrossZones, excess: r.unreported})
	r.unreported = excess{}
	if !worse {
		return
	}
	x := costOfExtraAgents(e, extra)
	ep.costs, ep.causeNote = topCause(x), "Environment spawns are over their cap."
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s environment spawns alive%s, over the cap of %s, for %s", plaintext.Rounded(limit+extra), in(f), plaintext.Rounded(limit), lasting(f))
		f.Evidence = []string{r.alive.info.Name}
		f.Detail = sentences(fmt.Sprintf("That is %s more than %s allows.", plaintext.Rounded(extra), keyEnvironmentCap), explain(f, x))
		f.Advice = "Check that every environment spawner goes through the density policy, and that the cap is read before they fire."
	}
}

// costOfExtraAgents takes the extra agents to be spread over tiers as the others are.
func costOfExtraAgents(e *Evaluator, extra float64) (x analysis.Explanation) {
	all := 0.0
	e.eachTier("", func(cost *column, agents, ms float64) {
		x.Causes = append(x.Causes, analysis.Cause{Name: cost.info.Name, MS: ms, Kind: analysis.CauseCount})
	})
	for _, key := range sortedKeys(e.columns.byKey) {
		if agents := e.columns.byKey[key].block.all.mean(); strings.HasPrefix(key, "tier/") && agents > 0 {
			all += agents
		}
	}
	slices.SortStableFunc(x.Causes, func(a, b analysis.Cause) int { return cmp.Compare(b.MS, a.MS) })
	x.Causes = x.Causes[:min(namedCauses, len(x.Causes))]
	for i := range x.Causes {
		x.Causes[i].MS *= min(extra/all, 1)
		x.AddedMS += x.Causes[i].MS
	}
	return x
}
