package rules

import (
	"fmt"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const ruleDespawnChurn = "despawn-churn"

var despawnChurnRule = rule{
	id:    ruleDespawnChurn,
	order: orderState,
	defaults: func(s *Settings) {
		s.DespawnChurn = despawnChurnSettings{MinPerS: new(3.0), Ratio: new(3.0), WindowS: new(5.0)}
	},
	stats:     []string{"despawn/forced"},
	alsoReads: []string{"spawn/count", "spawn/ms"},
	watch: func(e *Evaluator, stat watchedStat) watcher {
		return &despawnChurn{forced: stat.column, spawns: e.columns.get("spawn/count"), cost: e.columns.get("spawn/ms")}
	},
}

type despawnChurnSettings struct {
	Switch  `yaml:",inline"`
	MinPerS *float64 `yaml:"min_per_s,omitempty" range:"0.1 1000000"`
	Ratio   *float64 `yaml:"ratio,omitempty" range:"1 1000"`
	WindowS *float64 `yaml:"window_s,omitempty" range:"1 120"`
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
		norm, addedMS = fmt.Sprintf("against %s a second earlier in the run", plaintext.Rounded(normRate)), min(addedMS, recent.cost.mean()-r.norm.cost.mean())
	}
	var x analysis.Explanation
	if addedMS > 0 {
		x.AddedMS, x.Causes = addedMS, []analysis.Cause{{Name: r.cost.info.Name, MS: addedMS, Kind: analysis.CauseCount}}
	}
	ep.costs, ep.causeNote = topCause(x), "Agents are being forced out and spawned again."
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Up to %s forced despawns a second%s for %s", plaintext.Rounded(rate), in(f), lasting(f))
		f.Evidence = []string{r.forced.info.Name, r.spawns.info.Name}
		f.Detail = sentences(fmt.Sprintf("%d agents were forced out while others were spawned, %s.", f.Count, norm), explain(f, x))
		f.Advice = "Enlarge the significance buckets for this platform, or stop spawning while they are full."
	}
}
