package rules

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/telemetry"
)

const ruleHitch = "hitch"

var hitchRule = rule{
	id:    ruleHitch,
	order: orderSymptom,
	defaults: func(s *Settings) {
		s.Hitch = hitchSettings{
			MinMS: new(float64(hitch.DefaultMinMS)), Ratio: new(hitch.DefaultRatio), QuietMS: new(float64(hitch.DefaultQuietMS)),
		}
	},
	start: func() watcher { return hitches{} },
}

type hitchSettings struct {
	Switch  `yaml:",inline"`
	MinMS   *float64 `yaml:"min_ms,omitempty" range:"1 60000"`
	Ratio   *float64 `yaml:"ratio,omitempty" range:"1 100"`
	QuietMS *float64 `yaml:"quiet_ms,omitempty" range:"0 60000"`
}

const (
	// A cause names a hitch only if it is this share of it.
	leadingCauseShare = 1.0 / 3
	// Hitches are critical when one freezes the game, or when there are many.
	freezeMS    = 500
	manyHitches = 20
)

// hitches gathers the hitches of one cause in one zone.
type hitches struct{}

func (hitches) reset() {}

func (hitches) onFrame(e *Evaluator) {
	if !e.this.hitch || e.settings.Hitch.isOff() {
		return
	}
	cost := frameCost{ms: e.this.ms, budgetMS: e.budgetMS, Explanation: e.explainFrame()}
	subject := ""
	if top := topCause(cost.Explanation); top.MS >= leadingCauseShare*cost.AddedMS {
		subject = top.Name
	}
	ep, worse := e.raise(&detection{rule: ruleHitch, subject: subject, recurs: true, excess: once(e.now, cost.ms)})
	ep.noteCause(e.this.cause, worse)
	if !worse {
		return
	}
	usualMS := e.usualMS()
	ep.costs, ep.causeNote = topCause(cost.Explanation), "Many of these frames are hitches."
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("Hitch of %.0f ms%s", cost.ms, in(f))
		if f.Count > 1 {
			f.Title = fmt.Sprintf("%d hitches%s, the worst %.0f ms", f.Count, in(f), cost.ms)
		}
		if subject != "" {
			f.Title += ", from " + subject
		}
		f.Evidence = []string{telemetry.FrameStat}
		f.Detail = sentences(fmt.Sprintf("Frame %d took %.1f ms, against a usual %.1f.", f.WorstFrame, cost.ms, usualMS), explain(f, cost.Explanation))
		f.Advice = hitchAdvice(subject)
		if subject == "" {
			f.Detail = sentences(f.Detail, "No stat accounts for most of it.")
		}
		if cost.ms >= freezeMS || f.Count >= manyHitches {
			f.Severity = analysis.SeverityCritical
		}
	}
}

func hitchAdvice(cause string) string {
	switch strings.ToLower(cause) {
	case "":
		return "Look for shader compilation, a blocking load or garbage collection, and record stats for them."
	case "spawn/ms", "cpu/spawn":
		return "Take objects from a pool that is filled while loading, and spawn one a frame."
	case "game_ms", "render_ms", "rhi_ms", "gpu_ms":
		return "Record the stats within " + cause + " to see what takes the time."
	}
	return "Spread the work of " + cause + " over several frames, or do it while loading."
}
