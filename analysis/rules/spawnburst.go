package rules

import (
	"fmt"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const ruleSpawnBurst = "spawn-burst"

var spawnBurstRule = rule{
	id:        ruleSpawnBurst,
	order:     orderBurst,
	defaults:  func(s *Settings) { s.SpawnBurst = spawnBurstSettings{MaxSpawns: new(1.0)} },
	stats:     []string{"spawn/count"},
	alsoReads: []string{"spawn/ms"},
	watch: func(e *Evaluator, stat watchedStat) watcher {
		return &spawnBurst{spawns: stat.column, cost: e.columns.get("spawn/ms")}
	},
}

type spawnBurstSettings struct {
	Switch    `yaml:",inline"`
	MaxSpawns *float64 `yaml:"max_spawns,omitempty" range:"1 1000000"`
}

// spawnBurst finds frames that several spawns put over budget.
type spawnBurst struct {
	spawns, cost   *column
	slowWithSpawns association
	cap            eventBudget
}

func (*spawnBurst) reset() {}

func (r *spawnBurst) onFrame(e *Evaluator) {
	spawns, limit := e.value(r.spawns), *e.settings.SpawnBurst.MaxSpawns
	if !present(spawns) {
		return
	}
	r.slowWithSpawns.observe(e, spawns)
	if spawns <= limit || !e.spiked() {
		return
	}
	costMS := e.value(r.cost)
	if r.slowWithSpawns.support(e) == byChance || !e.accountsForFrame(costMS, e.usualGameMS()) {
		return
	}
	r.cap.add(e, spawns, costMS)
	ep, worse := e.raise(&detection{rule: ruleSpawnBurst, subject: "spawn", recurs: true, excess: once(e.now, e.this.ms)})
	e.attributeFrame(ep)
	if !worse {
		return
	}
	cost := e.costOfFrame(ep)
	ep.causeNote = fmt.Sprintf("%s spawns landed in one frame.", plaintext.Rounded(spawns))
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s spawns in one frame%s (%s)%s", plaintext.Rounded(spawns), in(f), cost, repeats(f))
		f.Evidence = []string{r.spawns.info.Name}
		f.Detail = sentences(fmt.Sprintf("The limit is %s a frame during play.", plaintext.Rounded(limit)), explain(f, cost.Explanation))
		f.Advice = sentences("Queue spawns and make one a frame.", r.cap.advice("spawn"))
		cost.escalate(f)
	}
}
