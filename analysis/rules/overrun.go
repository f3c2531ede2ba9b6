package rules

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

const ruleFrameOverrun = "frame-overrun"

var frameOverrunRule = rule{
	id:    ruleFrameOverrun,
	order: orderSymptom,
	defaults: func(s *Settings) {
		s.FrameOverrun = frameOverrunSettings{Share: new(0.10), WindowS: new(5.0), Margin: new(analysis.BudgetMargin)}
	},
	start: func() watcher { return &frameOverrun{} },
}

type frameOverrunSettings struct {
	Switch  `yaml:",inline"`
	Share   *float64 `yaml:"share,omitempty" range:"0 0.99"`
	WindowS *float64 `yaml:"window_s,omitempty" range:"1 120"`
	// Margin also decides what every other rule calls over budget.
	Margin *float64 `yaml:"margin,omitempty" range:"0 1"`
}

const (
	// A few long frames can fill a window by themselves, and those are hitches.
	fewestSlowFrames = 5
	// A zone must be over budget for this long itself, rather than inherit the one before.
	leastZoneMS = 2000
	// A baseline needs this many frames within budget, and this share of those over.
	fewestInBudget     = 30
	leastInBudgetShare = 0.05
	// criticalRatio is the mean of the slow frames, in budgets, that makes a long overrun critical.
	criticalRatio = 1.5
	maxStretches  = 16
)

// frameOverrun finds stretches in which too many frames are over budget.
type frameOverrun struct {
	window    window[overrunNote]
	stretches []*stretch
}

type overrunNote struct {
	zone               string
	weight, slowWeight float64
	slowFrames         int
}

// stretch runs from one block with too many slow frames to the latest such
// block in its zone. It starts before it is known to deserve a finding.
type stretch struct {
	zone            string
	budgetMS        float64
	startMS, lastMS float64
	episode         *episode
	unreported      excess

	frames, lastedMS float64
	slow             totals
	// histogram holds slow frames by their leading bits: bins under 1% wide.
	histogram map[uint16]tally
	// Pending are the better blocks since, which count only if a bad one follows.
	pendingFrames, pendingMS float64
	pendingSlowMS            []float32
}

func (r *frameOverrun) reset() {
	r.window.reset()
	r.stretches = slices.DeleteFunc(r.stretches, func(s *stretch) bool { return s.episode == nil })
}

func (r *frameOverrun) onBlock(e *Evaluator) {
	b, limits := &e.block, &e.settings.FrameOverrun
	full := r.window.push(b.lastedMS, overrunNote{b.first.zone, b.weight, b.slowWeight, b.slow.count}, *limits.WindowS)
	s := r.follow(e, b.slowWeight > *limits.Share*b.weight)
	if s == nil || s.unreported.count == 0 || !full || !r.overruns(b.first.zone, *limits.Share) {
		return
	}
	ep, _ := e.raise(&detection{rule: ruleFrameOverrun, excess: s.unreported})
	s.episode, s.unreported = ep, excess{}
	if ep == nil {
		return
	}
	// A finding that gathers several stretches describes the one with most slow frames.
	if s.slow.frameMS.n > ep.described {
		ep.described, ep.describe = s.slow.frameMS.n, func(f *analysis.Finding) { s.describe(e, f) }
	}
}

// overruns judges the whole window, and then the zone's part of it.
func (r *frameOverrun) overruns(zone string, share float64) bool {
	var all, here overrunNote
	hereMS := 0.0
	for _, slot := range r.window.slots {
		note := slot.note
		all.weight, all.slowWeight = all.weight+note.weight, all.slowWeight+note.slowWeight
		if note.zone == zone {
			here.weight, here.slowWeight, here.slowFrames = here.weight+note.weight, here.slowWeight+note.slowWeight, here.slowFrames+note.slowFrames
			hereMS += slot.lastedMS
		}
	}
	return all.slowWeight > share*all.weight && here.slowWeight > share*here.weight &&
		here.slowFrames >= fewestSlowFrames && hereMS >= min(leastZoneMS, r.window.lastedMS/2)
}

// follow adds the block to its zone's stretch, starting one if the block is bad.
func (r *frameOverrun) follow(e *Evaluator, bad bool) *stretch {
	b, windowMS := &e.block, *e.settings.FrameOverrun.WindowS*1000
	r.stretches = slices.DeleteFunc(r.stretches, func(s *stretch) bool {
		if s.episode != nil {
			return s.episode.closed() || b.first.startMS-s.lastMS > max(windowMS, *e.settings.CloseAfterS*1000)
		}
		// Near misses must not backdate the finding that comes long after them.
		return b.first.startMS-s.lastMS > windowMS || s.pendingMS > 0 && b.first.startMS-s.startMS > 2*windowMS
	})
	at := slices.IndexFunc(r.stretches, func(s *stretch) bool { return s.zone == b.first.zone })
	if at < 0 {
		if !bad || len(r.stretches) >= maxStretches {
			return nil
		}
		at = len(r.stretches)
		r.stretches = append(r.stretches, &stretch{zone: b.first.zone, budgetMS: e.budgetMS, startMS: b.first.startMS, histogram: map[uint16]tally{}})
	}
	s := r.stretches[at]
	s.pendingFrames, s.pendingMS, s.pendingSlowMS = s.pendingFrames+b.frameMS.all.n, s.pendingMS+b.lastedMS, append(s.pendingSlowMS, b.slowMS...)
	if bad {
		s.extend(e)
	}
	return s
}

func (s *stretch) extend(e *Evaluator) {
	for _, ms := range s.pendingSlowMS {
		bin := uint16(math.Float32bits(ms) >> 16)
		s.histogram[bin] = s.histogram[bin].plus(tally{float64(ms), 1})
	}
	s.frames, s.lastedMS, s.lastMS = s.frames+s.pendingFrames, s.lastedMS+s.pendingMS, e.now.endMS
	s.pendingFrames, s.pendingMS, s.pendingSlowMS = 0, 0, s.pendingSlowMS[:0]
	s.slow.addBlock(e, split.over)
	s.unreported.merge(&e.block.slow)
}

// tail returns the stretch's p95, or its mildest slow frame if under 5% were
// slow, and how many frames were slow.
func (s *stretch) tail() (p95, slowFrames float64) {
	for _, bin := range slices.Backward(slices.Sorted(maps.Keys(s.histogram))) {
		if slowFrames < 0.05*s.frames {
			p95 = s.histogram[bin].mean()
		}
		slowFrames += s.histogram[bin].n
	}
	return p95, slowFrames
}

func (s *stretch) describe(e *Evaluator, f *analysis.Finding) {
	p95, slowFrames := s.tail()
	figure := fmt.Sprintf("p95 %.1f", p95)
	if slowFrames < 0.05*s.frames {
		figure = fmt.Sprintf("slow frames average %.1f", s.slow.frameMS.mean())
	}
	f.Title = fmt.Sprintf("%s over budget%s for %s (%s of %.1f ms)", e.deviceName(), in(f), duration(s.lastedMS), figure, s.budgetMS)
	f.Evidence = []string{telemetry.FrameStat}

	x, why := s.explain(e, f)
	if x.Bound != "" && !slices.Contains(f.Evidence, x.Bound) {
		f.Evidence = append(f.Evidence, x.Bound)
	}
	unit := "frames"
	if e.run.Sampled {
		unit = "samples"
	}
	f.Detail = sentences(fmt.Sprintf("%.0f%% of %.0f %s were over.", 100*slowFrames/s.frames, s.frames, unit), why)
	f.Advice = overrunAdvice(x)
	if e.run.TargetFPS == 0 && e.run.Device == "" && s.budgetMS == 1000/analysis.TargetFPS(e.run) {
		f.Advice += fmt.Sprintf(" The run names no device or target, so %.0f fps was assumed.", analysis.TargetFPS(e.run))
	}
	if s.slow.frameMS.mean() >= criticalRatio*s.budgetMS && slowFrames >= s.frames/2 {
		f.Severity = analysis.SeverityCritical
	}
	if cause := e.findings.causeOfOverrun(f, x); cause != nil {
		symptomOf(f, cause)
	}
}

// explain compares the slow frames with the run's frames within budget. A run
// that never held its budget has nothing to compare with, so the time over
// budget is then shared among the bounding thread's costs by their size.
func (s *stretch) explain(e *Evaluator, f *analysis.Finding) (x analysis.Explanation, why string) {
	slow := s.slow.means(e)
	if inBudget := e.inBudget.frameMS.n; inBudget >= fewestInBudget && inBudget >= leastInBudgetShare*s.slow.frameMS.n {
		x = analysis.Explain(e.inBudget.means(e), slow, analysis.ExplainOptions{})
		return x, cmp.Or(explain(f, x), unexplainedOverrun(x))
	}
	x = analysis.Explain(analysis.Means{}, slow, analysis.ExplainOptions{})
	overMS := slow.FrameMS - s.budgetMS
	f.UnexplainedMS = overMS
	if x.Bound == "" || len(x.Causes) == 0 {
		x.Causes = nil
		return x, unexplainedOverrun(x)
	}
	var largest []string
	for i, cause := range x.Causes {
		if i < namedCauses {
			largest, f.Evidence = append(largest, cause.Name+" "+millis(cause.MS)), append(f.Evidence, cause.Name)
		}
		x.Causes[i].MS *= overMS / max(x.BoundMS, cause.MS)
		f.UnexplainedMS -= x.Causes[i].MS
	}
	f.Causes = x.Causes
	return x, fmt.Sprintf("%s, at %s. The run has too few frames within budget to compare with, so the %s over budget are shared among the largest costs: %s.",
		boundBy(x.Bound), millis(x.BoundMS), millis(overMS), strings.Join(largest, ", "))
}

func unexplainedOverrun(x analysis.Explanation) string {
	if x.Bound != "" {
		return fmt.Sprintf("%s, at %s.", boundBy(x.Bound), millis(x.BoundMS))
	}
	return "No recorded thread fills the frame."
}

func overrunAdvice(x analysis.Explanation) string {
	top := topCause(x)
	switch {
	case x.Bound == "":
		return "Check for a frame cap, vsync or a wait, and record game_ms, render_ms and gpu_ms to see which thread is the bound."
	case top.Name == "" || strings.EqualFold(top.Name, x.Bound):
		return "Record the stats within " + x.Bound + " to see what takes the time."
	case top.Kind == analysis.CauseCount:
		return "Keep fewer agents in " + top.Name + ": tighten its distances or cap its size."
	case x.Bound == "gpu_ms":
		return "Lower the settings behind " + top.Name + ", or the resolution scale, and compare the two runs."
	}
	return "Profile " + top.Name + " at the worst frame."
}

func (e *Evaluator) deviceName() string {
	switch {
	case e.run.Role == telemetry.RoleServer:
		return "Server"
	case analysis.IsDeck(e.run):
		return "Deck"
	}
	return cmp.Or(map[string]string{"pc": "PC", "switch": "Switch"}[e.run.Device], e.run.Device, "Frames")
}
