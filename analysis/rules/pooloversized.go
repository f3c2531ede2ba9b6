package rules

import (
	"fmt"
	"math"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const rulePoolOversized = "pool-oversized"

var poolOversizedRule = rule{
	id:        rulePoolOversized,
	order:     orderState,
	defaults:  func(s *Settings) { s.PoolOversized = poolOversizedSettings{MinObjects: new(64.0), Ratio: new(2.0)} },
	stats:     []string{"pool/*/free"},
	alsoReads: []string{"pool/*/active"},
	watch: func(e *Evaluator, stat watchedStat) watcher {
		return &poolOversized{pool: stat.subject, free: stat.column, active: e.columns.get("pool/" + stat.subject + "/active")}
	},
}

type poolOversizedSettings struct {
	Switch     `yaml:",inline"`
	MinObjects *float64 `yaml:"min_objects,omitempty" range:"1 1000000"`
	Ratio      *float64 `yaml:"ratio,omitempty" range:"1 1000"`
}

// A shorter run says little of what a pool must hold.
const fewestPoolFrames = 600

// poolOversized finds a pool of which a whole run used only a small part.
type poolOversized struct {
	pool         string
	free, active *column
	frames       int
	// used has the most objects out at once, and spare is the fewest left free.
	used  excess
	spare float64
}

func (*poolOversized) reset() {}

func (r *poolOversized) onFrame(e *Evaluator) {
	free, active := e.value(r.free), e.value(r.active)
	if !present(free) || !present(active) {
		return
	}
	if r.frames == 0 || free < r.spare {
		r.spare = free
	}
	if r.frames == 0 || active > r.used.worst {
		r.used.add(&e.now, active)
	}
	r.frames++
}

func (r *poolOversized) onEnd(e *Evaluator, lost bool) {
	limits, peak := &e.settings.PoolOversized, r.used.worst
	size := peak + r.spare
	if lost || r.frames < fewestPoolFrames || peak < 1 || r.spare < *limits.MinObjects || size < *limits.Ratio*peak {
		return
	}
	whole := r.used
	whole.last, whole.count = e.now, 1
	ep, worse := e.raise(&detection{rule: rulePoolOversized, subject: r.pool, scope: wholeRun, excess: whole})
	if !worse {
		return
	}
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Pool %s holds %s objects; a size of %s would have served", r.pool, plaintext.Rounded(size), plaintext.Rounded(peak))
		f.Detail = fmt.Sprintf("At most %s were out at once in %s of play, so %s were never needed.", plaintext.Rounded(peak), duration(e.playMS), plaintext.Rounded(r.spare))
		f.Advice = fmt.Sprintf("If this run covers the busiest scene, shrink pool %s to about %s, to save memory and loading time.",
			r.pool, plaintext.Rounded(math.Ceil(poolHeadroom*peak)))
		f.Evidence, f.Severity = []string{r.active.info.Name, r.free.info.Name}, analysis.SeverityInfo
	}
}
