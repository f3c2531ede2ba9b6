package rules

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// Misses that never slowed a frame are only worth knowing of, until there are this many.
const manyMisses = 10

// poolExhausted finds requests that a pool could not serve.
type poolExhausted struct {
	pool                 string
	misses, active, free *column
	// size is the pool's before its first miss, and peak the most objects out at once.
	size, peak     float64
	missed, slowed bool
}

func (*poolExhausted) reset() {}

func (r *poolExhausted) onFrame(e *Evaluator) {
	misses, active := e.value(r.misses), e.value(r.active)
	if !present(misses) {
		return
	}
	if active > r.peak {
		r.peak = active
	}
	if misses <= 0 || e.playMS < *e.settings.PoolExhausted.WarmupS*1000 {
		if size := active + e.value(r.free); !r.missed && size > 0 {
			r.size = size
		}
		return
	}
	s := detection{rule: rulePoolExhausted, subject: r.pool, scope: acrossZones, recurs: true, excess: once(e.now, e.this.ms)}
	s.count = max(1, int(min(misses, 1e9)))
	ep, worse := e.raise(&s)
	if ep == nil {
		return
	}
	if !r.missed {
		ep.cause = e.this.cause
	}
	if leak := e.findings.open[episodeKey{rule: rulePoolLeak, subject: strings.ToLower(r.pool)}]; leak != nil {
		ep.cause = leak
	}
	// A game that leaves objects made on a miss out of active still needed them.
	r.missed = true
	if present(active) && active <= r.size {
		r.peak = max(r.peak, active+misses)
	}
	if e.gameMayBound() {
		r.slowed = r.slowed || e.this.slow
		e.this.attributeTo(ep)
	}
	if worse {
		r.describe(ep, e.costOfFrame(ep))
	}
}

func (r *poolExhausted) describe(ep *episode, cost frameCost) {
	ep.causeNote = fmt.Sprintf("Pool %s was empty, so objects were made afresh.", r.pool)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Pool %s ran out%s: %s", r.pool, in(f), counted(float64(f.Count), "miss", "misses"))
		f.Evidence = []string{r.misses.info.Name}
		f.Advice = fmt.Sprintf("Enlarge pool %s. Record pool/%s/active to learn the size that would serve.", r.pool, r.pool)
		if r.peak > 0 {
			f.Title += fmt.Sprintf("; a size of %s would have served", number(r.peak))
			f.Evidence = append(f.Evidence, r.active.info.Name)
			f.Advice = fmt.Sprintf("Fill pool %s with at least %s objects while loading.", r.pool, number(r.peak))
		}
		if r.size > 0 {
			f.Detail = fmt.Sprintf("It held %s before the first miss.", number(r.size))
		}
		f.Detail = sentences(f.Detail, fmt.Sprintf("The worst frame with a miss took %s.", cost), explain(f, cost.Explanation))
		if !r.slowed && f.Count < manyMisses {
			f.Severity = analysis.SeverityInfo
		}
		cost.escalate(f)
	}
}

// poolLeak finds objects that leave a pool for good.
type poolLeak struct {
	pool                            string
	active, inUse, spawns, despawns *column
	// population is spawns less despawns since play last began.
	population float64
	exact      bool
	floors     trend
}

const (
	leakSteps = 6
	// Without in_use, a growing crowd looks like a leak, so it takes longer to be sure.
	inexactWindows = 3
)

func (r *poolLeak) reset() {
	r.population = 0
	r.floors.reset()
}

func (r *poolLeak) onBlock(e *Evaluator) {
	active, inUse := r.active.block.all.mean(), r.inUse.block.all.mean()
	if exact := present(inUse); !present(active) || exact != r.exact {
		r.reset()
		r.exact = exact
		if !present(active) {
			return
		}
	}
	limits := &e.settings.PoolLeak
	r.population += r.spawns.block.all.sum - r.despawns.block.all.sum
	unreturned, seconds, fewestRises := active-inUse, *limits.WindowS, leakSteps/2
	if !r.exact {
		unreturned, seconds, fewestRises = active, seconds*inexactWindows, leakSteps
		if r.spawns.block.all.n > 0 && r.despawns.block.all.n > 0 {
			// A fall in the population may be another pool's, and proves nothing.
			unreturned -= max(r.population, 0)
		}
	}
	if !r.floors.add(e, unreturned, seconds, leakSteps) {
		return
	}
	const halfAnObject = 0.5
	growth, rises, falls := r.floors.shape(halfAnObject)
	if growth < *limits.MinObjects || rises < fewestRises || falls > 0 {
		return
	}
	s := detection{rule: rulePoolLeak, subject: r.pool, scope: wholeRun, recurs: true, excess: r.floors.span(e, r.floors.latest())}
	ep, worse := e.raise(&s)
	if !worse {
		return
	}
	if exhausted := e.findings.open[episodeKey{rule: rulePoolExhausted, subject: strings.ToLower(r.pool)}]; exhausted != nil {
		exhausted.cause, exhausted.dirty = ep, true
	}
	perMinute, lost, exact := r.floors.perMinute(growth), r.floors.latest(), r.exact
	ep.causeNote = fmt.Sprintf("Pool %s leaks.", r.pool)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Pool %s loses about %.0f objects a minute", r.pool, perMinute)
		f.Evidence = []string{r.active.info.Name}
		f.Detail = fmt.Sprintf("The number handed out rose for %s and never came back down, to %.0f.", lasting(f), active)
		if exact {
			f.Evidence = append(f.Evidence, r.inUse.info.Name)
			f.Detail = fmt.Sprintf("%.0f of the %.0f objects handed out are no longer in use, and were not returned.", lost, active)
		}
		f.Advice = "Check that every way an object can end, such as death, a forced despawn or a level unloading, returns it to the pool."
	}
}
