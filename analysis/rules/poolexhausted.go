package rules

import (
	"fmt"
	"math"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const rulePoolExhausted = "pool-exhausted"

var poolExhaustedRule = rule{
	id:        rulePoolExhausted,
	order:     orderPool,
	defaults:  func(s *Settings) { s.PoolExhausted = poolExhaustedSettings{WarmupS: new(0.0)} },
	stats:     []string{"pool/*/misses"},
	alsoReads: []string{"pool/*/active", "pool/*/free"},
	watch: func(e *Evaluator, stat watchedStat) watcher {
		prefix := "pool/" + stat.subject
		return &poolExhausted{pool: stat.subject, misses: stat.column, active: e.columns.get(prefix + "/active"), free: e.columns.get(prefix + "/free")}
	},
}

type poolExhaustedSettings struct {
	Switch  `yaml:",inline"`
	WarmupS *float64 `yaml:"warmup_s,omitempty" range:"0 3600"`
}

// Misses that never slowed a frame are only worth knowing of, until there are this many.
const manyMisses = 10

// poolHeadroom allows for a run that plays out differently, as one does once its misses no longer slow it.
const poolHeadroom = 1.2

// poolExhausted finds requests that a pool could not serve.
type poolExhausted struct {
	pool                 string
	misses, active, free *column
	// size is the pool's before its first miss, and peak the most objects out at once.
	size, peak     float64
	missed, slowed bool
	slowWithMisses association
}

func (*poolExhausted) reset() {}

func (r *poolExhausted) onFrame(e *Evaluator) {
	misses, active := e.value(r.misses), e.value(r.active)
	if !present(misses) {
		return
	}
	r.slowWithMisses.observe(e, misses)
	if active > r.peak {
		r.peak = active
	}
	if misses <= 0 || e.playMS < *e.settings.PoolExhausted.WarmupS*1000 {
		if size := active + e.value(r.free); !r.missed && size > 0 {
			r.size = size
		}
		return
	}
	// The worst frame must show what misses cost, so one that the machine disturbed counts for less.
	support, size := r.slowWithMisses.support(e), e.this.ms-2*e.this.machine.lostMS
	if support == byChance && e.spiked() {
		size = min(size, 0)
	}
	s := detection{rule: rulePoolExhausted, subject: r.pool, scope: acrossZones, recurs: true, excess: once(e.now, size)}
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
	if support > byChance {
		r.slowed = true
		e.attributeFrame(ep)
	}
	if worse {
		cost := e.costOfEvents(ep, support)
		// A miss is paid for where the object is made, which is never in a tier.
		if strings.HasPrefix(strings.ToLower(ep.costs.Name), "tier_ms/") {
			cost.unproven, ep.costs = true, analysis.Cause{}
		}
		r.describe(ep, cost)
	}
}

func (r *poolExhausted) describe(ep *episode, cost eventCost) {
	ep.causeNote = fmt.Sprintf("Pool %s was empty, so objects were made afresh.", r.pool)
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Pool %s ran out%s: %s", r.pool, in(f), plaintext.Counted(f.Count, "miss"))
		f.Evidence = []string{r.misses.info.Name}
		f.Advice = fmt.Sprintf("Enlarge pool %s. Record pool/%s/active to learn the size that would serve.", r.pool, r.pool)
		if r.peak > 0 {
			f.Title += fmt.Sprintf("; a size of %s would have served", plaintext.Rounded(r.peak))
			f.Evidence = append(f.Evidence, r.active.info.Name)
			f.Advice = fmt.Sprintf("Fill pool %s with at least %s objects while loading. No two runs peak alike, so %s is safer.",
				r.pool, plaintext.Rounded(r.peak), plaintext.Rounded(math.Ceil(poolHeadroom*r.peak)))
		}
		if r.size > 0 {
			f.Detail = fmt.Sprintf("It held %s before the first miss.", plaintext.Rounded(r.size))
		}
		f.Detail = sentences(f.Detail, fmt.Sprintf("The worst frame with a miss took %s.", cost), cost.explain(f))
		if !r.slowed && f.Count < manyMisses {
			f.Severity = analysis.SeverityInfo
		}
		cost.escalate(f)
	}
}
