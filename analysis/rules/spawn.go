package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// spawnBurst finds frames that several spawns put over budget.
type spawnBurst struct{ spawns *column }

func (spawnBurst) reset() {}

func (r spawnBurst) onFrame(e *Evaluator) {
	spawns, limit := e.value(r.spawns), *e.settings.SpawnBurst.MaxSpawns
	if !(spawns > limit) || !e.spiked() {
		return
	}
	ep, worse := e.raise(&detection{rule: ruleSpawnBurst, subject: "spawn", recurs: true, excess: once(e.now, e.this.ms)})
	e.this.attributeTo(ep)
	if !worse {
		return
	}
	cost := e.costOfFrame(ep)
	ep.causeNote = fmt.Sprintf("%s spawns landed in one frame.", number(spawns))
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s spawns in one frame%s (%s)%s", number(spawns), in(f), cost, repeats(f))
		f.Evidence = []string{r.spawns.info.Name}
		f.Detail = sentences(fmt.Sprintf("The limit is %s a frame during play.", number(limit)), explain(f, cost.Explanation))
		f.Advice = "Queue spawns and make one a frame."
		cost.escalate(f)
	}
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
		f.Title = fmt.Sprintf("%s environment spawns alive%s, over the cap of %s, for %s", number(limit+extra), in(f), number(limit), lasting(f))
		f.Evidence = []string{r.alive.info.Name}
		f.Detail = sentences(fmt.Sprintf("That is %s more than %s allows.", number(extra), keyEnvironmentCap), explain(f, x))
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

// despawnChurn finds agents being forced out only to be spawned again.
type despawnChurn struct {
	forced, spawns, cost *column
	window               window[churnNote]
	// norm adds up the blocks that left the window without being part of a finding.
	norm   churnNote
	normMS float64
}

type churnNote struct {
	forced, spawns float64
	cost           tally
	span           excess
	reported       bool
}

func (n *churnNote) add(more *churnNote) {
	n.forced, n.spawns, n.cost = n.forced+more.forced, n.spawns+more.spawns, n.cost.plus(more.cost)
}

func (r *despawnChurn) reset() { r.window.reset() }

func (r *despawnChurn) onBlock(e *Evaluator) {
	if r.forced.block.all.n == 0 {
		r.reset()
		return
	}
	limits := &e.settings.DespawnChurn
	if r.window.lastedMS >= *limits.WindowS*1000 && !r.window.slots[0].note.reported {
		r.norm.add(&r.window.slots[0].note)
		r.normMS += r.window.slots[0].lastedMS
	}
	note := churnNote{forced: r.forced.block.all.sum, spawns: r.spawns.block.all.sum, span: e.span(0)}
	note.cost = tally{r.cost.block.all.sum, e.block.frameMS.all.n}
	if !r.window.push(e.block.lastedMS, note, *limits.WindowS) {
		return
	}
	var recent churnNote
	busy := 0
	for i := range r.window.slots {
		recent.add(&r.window.slots[i].note)
		if r.window.slots[i].note.forced > 0 {
			busy++
		}
	}
	rate, normRate := 1000*recent.forced/r.window.lastedMS, 1000*r.norm.forced/max(r.normMS, 1)
	// One sharp turn despawns many at once. Churn keeps on, and spawns follow it.
	if rate < max(*limits.MinPerS, *limits.Ratio*normRate) || 4*busy < 3*len(r.window.slots) || recent.spawns < recent.forced/2 {
		return
	}
	s := detection{rule: ruleDespawnChurn, subject: "spawn", scope: acrossZones}
	for i := range r.window.slots {
		note := &r.window.slots[i].note
		if !note.reported && note.forced > 0 {
			note.span.worst, note.span.count = rate, max(1, int(min(note.forced, 1e9)))
			s.merge(&note.span)
		}
		note.reported = true
	}
	if s.count == 0 {
		return
	}
	if ep, worse := e.raise(&s); worse {
		r.describe(ep, rate, normRate, recent)
	}
}

func (r *despawnChurn) describe(ep *episode, rate, normRate float64, recent churnNote) {
	norm, addedMS := "from the start of play", recent.cost.mean()*min(recent.forced/recent.spawns, 1)
	if r.normMS > 0 {
		norm, addedMS = fmt.Sprintf("against %s a second earlier in the run", number(normRate)), min(addedMS, recent.cost.mean()-r.norm.cost.mean())
	}
	var x analysis.Explanation
	if addedMS > 0 {
		x.AddedMS, x.Causes = addedMS, []analysis.Cause{{Name: r.cost.info.Name, MS: addedMS, Kind: analysis.CauseCount}}
	}
	ep.costs, ep.causeNote = topCause(x), "Agents are being forced out and spawned again."
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Up to %s forced despawns a second%s for %s", number(rate), in(f), lasting(f))
		f.Evidence = []string{r.forced.info.Name, r.spawns.info.Name}
		f.Detail = sentences(fmt.Sprintf("%d agents were forced out while others were spawned, %s.", f.Count, norm), explain(f, x))
		f.Advice = "Enlarge the significance buckets for this platform, or stop spawning while they are full."
	}
}
