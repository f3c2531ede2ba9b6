package rules

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
)

const rulePoolLeak = "pool-leak"

var poolLeakRule = rule{
	id:        rulePoolLeak,
	order:     orderState,
	defaults:  func(s *Settings) { s.PoolLeak = poolLeakSettings{MinObjects: new(5.0), WindowS: new(20.0)} },
	stats:     []string{"pool/*/active"},
	alsoReads: []string{"pool/*/in_use", "spawn/count", "despawn/count"},
	watch: func(e *Evaluator, stat watchedStat) watcher {
		return &poolLeak{
			pool: stat.subject, active: stat.column, inUse: e.columns.get("pool/" + stat.subject + "/in_use"),
			spawns: e.columns.get("spawn/count"), despawns: e.columns.get("despawn/count"),
		}
	},
}

type poolLeakSettings struct {
	Switch     `yaml:",inline"`
	MinObjects *float64 `yaml:"min_objects,omitempty" range:"1 1000000"`
	WindowS    *float64 `yaml:"window_s,omitempty" range:"6 3600"`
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
