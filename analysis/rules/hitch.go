package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/display"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/analysis/internal/signal"
	"github.com/telemd/telemd/internal/calltree"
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
	start: func() watcher { return &hitches{} },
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
	// Hitches are critical when one is a freeze, or when there are this many.
	manyHitches = 20
	// pipelineFrames is how far apart a long frame and its gap on screen can be.
	pipelineFrames = 3
)

// hitches gathers the hitches of one cause in one zone.
type hitches struct {
	// No hitch is counted in the wake of another, which lasts until wakeEndMS. worstMS is its longest frame.
	wakeEndMS, worstMS float64
	// gap is a hitch on screen that waits for its long frame, and unseen a long frame that waits for its gap.
	gap, unseen *longFrame
	// first is a long first frame with scopes, which waits for normal frames to be measured against.
	first *firstFrame
}

// longFrame is a frame that was long, or stayed long on screen.
type longFrame struct {
	at                   moment
	ms, shownMS, usualMS float64
	explanation          analysis.Explanation
	blame                calltree.Blame
	cause                *episode
	// count is 0 for a frame that only makes a hitch worse.
	count int
}

// fills reports whether the frame's own time accounts for a gap on screen.
func (l *longFrame) fills(shownMS float64) bool { return display.Tolerance*l.ms >= shownMS }

func (r *hitches) reset() { *r = hitches{} }

func (r *hitches) onPlayEnd(e *Evaluator) {
	r.reportFirst(e)
	r.reportGap(e)
}

func (r *hitches) reportGap(e *Evaluator) {
	if r.gap != nil {
		r.gap.report(e)
		r.gap = nil
	}
}

func (r *hitches) onFrame(e *Evaluator) {
	if r.first != nil && e.now.frame > r.first.at.frame+calltree.HistoryFrames {
		r.reportFirst(e)
	}
	if r.gap != nil && e.now.frame > r.gap.at.frame+pipelineFrames {
		r.reportGap(e)
	}
	if max(e.this.ms, e.this.shownMS) < *e.settings.Hitch.MinMS || e.run.Sampled || e.settings.Hitch.isOff() {
		return
	}
	if e.now.startMS == e.firstMS && r.takeFirst(e) {
		return
	}
	seen := r.playerSees(e)
	if !seen && (!e.standsOut(e.this.ms) || r.gap == nil && e.this.shownMS >= e.this.ms) {
		return
	}
	l := &longFrame{at: e.now, ms: e.this.ms, shownMS: e.this.shownMS, usualMS: e.usualMS(), explanation: e.explainFrame(), cause: e.this.cause}
	l.blame = e.blameScopes()
	if e.this.hitch {
		l.count = 1
	}
	switch {
	case r.gap != nil && l.fills(r.gap.shownMS) && l.fills(l.shownMS):
		l.shownMS, l.count, r.gap = max(l.shownMS, r.gap.shownMS), l.count+r.gap.count, nil
		l.report(e)
	case !seen:
		r.unseen = l
	case l.fills(l.shownMS):
		l.report(e)
	case r.unseen != nil && l.at.frame <= r.unseen.at.frame+pipelineFrames && r.unseen.fills(l.shownMS):
		r.unseen.shownMS, r.unseen.count = l.shownMS, l.count
		r.unseen.report(e)
		r.unseen = nil
	default:
		r.reportGap(e)
		r.gap = l
	}
}

// playerSees reports whether the frame in hand is a hitch, a freeze, or worse
// than the hitch just before it, which must not hide it.
func (r *hitches) playerSees(e *Evaluator) bool {
	ms := e.this.shownMS
	inWake := e.now.startMS <= r.wakeEndMS && r.worstMS > 0
	if !e.this.hitch && (!e.this.slow || !e.standsOut(ms) || ms < hitch.FreezeMS && (!inWake || ms <= r.worstMS)) {
		return false
	}
	r.wakeEndMS, r.worstMS = max(e.now.startMS+*e.settings.Hitch.QuietMS, e.now.endMS), ms
	return true
}

// standsOut reports whether a time is that of a hitch, against a usual frame rather than the one before.
func (e *Evaluator) standsOut(ms float64) bool {
	return ms >= *e.settings.Hitch.MinMS && ms > *e.settings.Hitch.Ratio*e.usualMS()
}

func (l *longFrame) report(e *Evaluator) {
	top, subject := topCause(l.explanation), ""
	if top.MS >= leadingCauseShare*l.explanation.AddedMS {
		subject = top.Name
	}
	culprit, hasCulprit := l.blame.Culprit()
	x, byScopes := l.blame.Refine(l.explanation)
	if byScopes && hasCulprit {
		subject = culprit.Name
	} else if byScopes && strings.HasPrefix(subject, analysis.ScopePrefix) {
		subject = ""
	}
	// The figure is the frame's own time where that will do, as pages show that.
	ms := l.ms
	if !l.fills(l.shownMS) {
		ms = l.shownMS
	}
	d := detection{rule: ruleHitch, subject: subject, recurs: true, excess: once(l.at, ms)}
	d.count = l.count
	ep, worse := e.raise(&d)
	if ep == nil {
		return
	}
	ep.noteCause(l.cause, worse)
	// A timer's scope may leave the finding to its stat, and is the culprit all the same.
	ep.countHitch(culprit, l.at.frame, hasCulprit && (byScopes || systemOf(subject) == systemOf(scopeName(culprit))))
	if worse {
		ep.costs, ep.causeNote = top, "Many of these frames are hitches."
		ep.describe = func(f *analysis.Finding) { l.describe(f, ms, subject, x, byScopes) }
	}
}

func (l *longFrame) describe(f *analysis.Finding, ms float64, subject string, x analysis.Explanation, byScopes bool) {
	figure := fmt.Sprintf("%.0f ms", ms)
	if ms != l.ms {
		figure += " on screen"
	}
	f.Title = "Hitch of " + figure + in(f)
	if f.Count > 1 {
		f.Title = fmt.Sprintf("%d hitches%s, the worst %s", f.Count, in(f), figure)
	}
	took := fmt.Sprintf("Frame %d took %.1f ms, against a usual %.1f.", f.WorstFrame, l.ms, l.usualMS)
	if x.Bound != analysis.BoundDisplay && (ms != l.ms || l.ms > display.Tolerance*l.shownMS) {
		took += fmt.Sprintf(" The gap on screen was %.1f ms.", l.shownMS)
	}
	f.Evidence = []string{telemetry.FrameStat}
	f.Detail = took
	if byScopes {
		describeScopes(f, l.blame, x)
	} else {
		describeStats(f, x, subject)
	}
	// The stats' chart still shows where the hitch is.
	if top := topCause(l.explanation).Name; byScopes && top != "" {
		f.Evidence = append(f.Evidence, top)
	}
	if max(ms, l.shownMS) >= hitch.FreezeMS || f.Count >= manyHitches {
		f.Severity = analysis.SeverityCritical
	}
}

func describeStats(f *analysis.Finding, x analysis.Explanation, subject string) {
	if subject != "" && x.Bound != analysis.BoundDisplay {
		f.Title += ", from " + subject
	}
	f.Detail, f.Advice = sentences(f.Detail, explain(f, x)), hitchAdvice(x, subject)
	if subject == "" {
		f.Detail = sentences(f.Detail, "No stat accounts for most of it.")
	}
}

func hitchAdvice(x analysis.Explanation, cause string) string {
	const unknown = "Look for shader compilation, a blocking load or garbage collection, and record stats for them."
	switch key := strings.ToLower(cause); {
	case key == "", key == signal.CPUBusy, x.Bound == analysis.BoundCPU:
		return unknown
	case x.Bound == analysis.BoundPresent, x.Bound == analysis.BoundDisplay:
		return x.BoundAdvice
	case key == signal.CPUWait, slices.Contains(signal.PresentTimes(), key):
		return "Part of the time is a wait in Present, and part is the game's. " + unknown
	case key == calltree.CollectorPause:
		return calltree.Cure(calltree.GarbageCollection)
	case key == "spawn/ms", key == "cpu/spawn":
		return "Take objects from a pool that is filled while loading, and spawn one a frame."
	case slices.Contains([]string{"game_ms", "render_ms", "rhi_ms", "gpu_ms"}, key):
		return "Record the stats within " + cause + " to see what takes the time."
	}
	return "Spread the work of " + cause + " over several frames, or do it while loading."
}
