package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/signal"
	"github.com/telemd/telemd/analysis/internal/steady"
	"github.com/telemd/telemd/telemetry"
)

const (
	// A baseline needs this many frames within budget, and this share of those over.
	fewestInBudget     = 30
	leastInBudgetShare = 0.05
	// criticalRatio is the mean of the slow frames, in budgets, that makes a long overrun critical.
	criticalRatio = 1.5
	// A cap slows nearly every frame.
	leastCappedShare = 0.9
)

func (s *stretch) describe(e *Evaluator, f *analysis.Finding) {
	shown, p95 := s.tail()
	slow := s.slow.means(e)
	slow.BudgetMS = s.budgetMS
	if ms := s.steady.MS(); shown.n >= leastCappedShare*s.frames && p95 <= steady.EvenRatio*ms {
		slow.SteadyMS = ms
	}
	f.Evidence = []string{telemetry.FrameStat}
	x, why := s.explain(e, f, slow, shown.mean()-s.budgetMS)
	f.Evidence = append(f.Evidence, boundEvidence(x, slow, f.Evidence)...)
	if isLimiter(x) && !s.targetNamed && slow.SteadyMS > 0 {
		s.describeCap(e, f, x, 1000/slow.SteadyMS)
		return
	}

	figure := fmt.Sprintf("p95 %.1f", p95)
	if p95 == 0 {
		figure = fmt.Sprintf("slow frames average %.1f", shown.mean())
	}
	where, unit := "", "frames"
	if x.Bound == analysis.BoundDisplay {
		where = " on screen"
	}
	if e.run.Sampled {
		unit = "samples"
	}
	f.Title = fmt.Sprintf("%s over budget%s%s for %s (%s of %.1f ms)", e.deviceName(), where, in(f), duration(s.lastedMS), figure, s.budgetMS)
	f.Detail = sentences(fmt.Sprintf("%.0f%% of %.0f %s were over.", 100*shown.n/s.frames, s.frames, unit), why)
	f.Advice = overrunAdvice(x)
	if !s.targetNamed && e.run.Device == "" {
		f.Advice += fmt.Sprintf(" The run names no device or target, so %.0f fps was assumed.", 1000/s.budgetMS)
	}
	if shown.mean() >= criticalRatio*s.budgetMS && shown.n >= s.frames/2 {
		f.Severity = analysis.SeverityCritical
	}
	cause := e.findings.causeOfOverrun(f, x)
	if cause == nil && s.throttledMS >= clearShare*s.badMS {
		cause = e.findings.throttling()
	}
	if cause != nil {
		symptomOf(f, cause)
	}
}

// describeCap is for a steady cap under a target that nobody named: a choice, unless the device asks for more.
func (s *stretch) describeCap(e *Evaluator, f *analysis.Finding, x analysis.Explanation, fps float64) {
	f.Title = fmt.Sprintf("%s capped at %.0f fps%s for %s", e.deviceName(), fps, in(f), duration(s.lastedMS))
	f.Detail = sentences(x.BoundBasis, fmt.Sprintf("The run names no target, and %.0f fps was assumed.", 1000/s.budgetMS))
	f.Advice = fmt.Sprintf("If the cap is meant, make it the run's target fps (--target-fps %.0f on the command line). %s", fps, x.BoundAdvice)
	f.UnexplainedMS = 0
	if e.run.Device == "" && !analysis.IsDeck(e.run) {
		f.Severity = analysis.SeverityInfo
	}
}

func isLimiter(x analysis.Explanation) bool {
	return x.Bound == analysis.BoundCap || x.Bound == analysis.BoundVsync
}

// boundEvidence names the stats that show the bound, other than those already named.
func boundEvidence(x analysis.Explanation, slow analysis.Means, named []string) (stats []string) {
	for _, stat := range slow.Stats {
		key := strings.ToLower(stat.Name)
		if (key == x.Bound || x.BoundBasis != "" && slices.Contains(signal.GPULoads(), key)) && !slices.Contains(named, stat.Name) {
			stats = append(stats, stat.Name)
		}
	}
	slices.Sort(stats)
	return stats
}

// explain compares the slow frames with the run's frames within budget. A run
// that never held its budget has nothing to compare with, so the time over
// budget is then shared among the bounding thread's costs by their size.
func (s *stretch) explain(e *Evaluator, f *analysis.Finding, slow analysis.Means, overMS float64) (x analysis.Explanation, why string) {
	var inBudget analysis.Means
	if n := e.inBudget.frameMS.n; n >= fewestInBudget && n >= leastInBudgetShare*s.slow.frameMS.n {
		inBudget = e.inBudget.means(e)
	}
	x = analysis.Explain(inBudget, slow, analysis.ExplainOptions{})
	f.UnexplainedMS = overMS
	switch {
	case isLimiter(x), inBudget.FrameMS == 0 && (x.Bound == "" || len(x.Causes) == 0):
		x.Causes = nil
		return x, x.BoundText()
	case inBudget.FrameMS > 0 && x.Bound == "":
		return x, sentences(explain(f, x), x.BoundBasis)
	case inBudget.FrameMS > 0:
		return x, cmp.Or(explain(f, x), x.BoundText())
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
	if x.BoundBasis != "" || len(x.Causes) == 1 && strings.EqualFold(x.Causes[0].Name, x.Bound) {
		return x, x.BoundText()
	}
	return x, fmt.Sprintf("%s The run has too few frames within budget to compare with, so the %s over budget are shared among the largest costs: %s.",
		x.BoundText(), millis(overMS), strings.Join(largest, ", "))
}

func overrunAdvice(x analysis.Explanation) string {
	top := topCause(x)
	unsplit := top.Name == "" || strings.EqualFold(top.Name, x.Bound)
	switch {
	case x.BoundAdvice != "":
		return x.BoundAdvice
	case unsplit && x.Bound == "gpu_ms":
		return "Lower the resolution scale or the graphics settings, and record the GPU's passes to see which costs most."
	case unsplit:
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
