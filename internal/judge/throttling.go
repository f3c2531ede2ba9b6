package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	// throttledRule describes the machine, which the gate allows for here.
	throttledRule = "throttled"
	// From this many throttled builds in a row, the build may be what heats the machine, and gets no more benefit of the doubt.
	mostThrottledBuilds = 3
	// noticeable is the ratio from which a time has risen, or a clock has fallen.
	noticeable = 1 + noticeablePct/100.0
)

// throttling is the part that heat or a lowered power cap has in the last build's slow runs.
type throttling struct {
	// since is the first of the builds in a row that were throttled.
	since int
	// mostSlowdown is the largest rise, as a ratio, that the clocks can account for.
	mostSlowdown float64
	// worstSlowdown is the same for a part of a run, which may have had the lowest clock throughout.
	worstSlowdown float64
	// gpu and cpu say which clocks may have fallen.
	gpu, cpu    bool
	unthrottled []*Run
	// inDoubt means that a slowdown may be the machine's alone.
	inDoubt       bool
	summary, help string
}

// weighThrottling withholds confirmation from the shifts that throttling can account for. It never turns one into a pass.
func (h *seriesResult) weighThrottling() {
	last := len(h.nights) - 1
	if last < 1 || !isLimited(h.nights[last]) {
		return
	}
	t := &h.throttling
	t.since = last
	for h.opts.Baseline != gate.Previous && t.since > 0 && isLimited(h.nights[t.since-1]) {
		t.since--
	}
	if t.since == 0 {
		// This machine is always at a limit, so only a change from the build before says anything.
		t.since = last
	}
	t.assess(h.nights[t.since-1].Runs, h.latest().Runs, last-t.since+1)
	for i := range h.result.Shifts {
		if s := &h.result.Shifts[i]; s.Worse && s.First >= t.since && s.Undone == 0 && t.accountsFor(*s) {
			s.Confirmed, s.MoreRuns = false, max(s.MoreRuns, 1)
		}
	}
}

func (t *throttling) accountsFor(s gate.Shift) bool {
	if !t.inDoubt || s.Unit != "ms" && s.Metric != hitchesMetric {
		return false
	}
	for _, run := range t.unthrottled {
		zone, _ := run.Summary.Zone(s.Zone)
		if value, has := gate.Read(zone, s.Metric); has && value > (s.Before+s.After)/2 {
			return false
		}
	}
	metric := strings.ToLower(s.Metric)
	switch onGPU := strings.HasPrefix(metric, "gpu"); {
	// A mean clock sets no bound on the slowest frames.
	case metric == hitchesMetric, strings.HasPrefix(metric, telemetry.FrameStat+"."):
		return true
	case metric != telemetry.FrameStat && (onGPU && !t.gpu || !onGPU && !t.cpu):
		return false
	}
	// One zone may have had all of the throttling, but no more than that.
	if s.Zone != "" {
		return s.After <= s.Before*t.worstSlowdown*noticeable
	}
	return s.After <= s.Before*t.mostSlowdown*noticeable
}

func (t *throttling) assess(before, after []*Run, builds int) {
	var throttled, slowAnyway, reasons []string
	slowdown := 1.0
	for _, run := range after {
		rise, held := riseOf(before, run), heldBack(before, run)
		if held.reason == "" {
			t.unthrottled = append(t.unthrottled, run)
		}
		switch {
		case rise < noticeable:
		case held.reason == "":
			slowAnyway = append(slowAnyway, run.Record.ID)
		default:
			throttled, reasons = append(throttled, run.Record.ID), append(reasons, held.reason)
			slowdown, t.mostSlowdown = max(slowdown, rise), max(t.mostSlowdown, held.mostSlowdown)
			t.worstSlowdown = max(t.worstSlowdown, held.worstSlowdown)
			t.gpu, t.cpu = t.gpu || held.gpu, t.cpu || held.cpu
		}
	}
	if len(throttled) == 0 {
		return
	}
	which := fmt.Sprintf("%s; %s", listNames(throttled), reasons[0])
	t.summary = fmt.Sprintf("the slow runs were the throttled ones (%s)", which)
	switch usual := len(after) - len(throttled); {
	case len(slowAnyway) > 0:
		t.summary = fmt.Sprintf("some slow runs were throttled (%s), but not %s, so that is no excuse", which, listNames(slowAnyway))
	case usual > 0:
		t.inDoubt, t.mostSlowdown, t.worstSlowdown = true, math.Inf(1), math.Inf(1)
		t.help = fmt.Sprintf("The build's %s kept the usual speed; `telemd run exclude` leaves a run out.", plaintext.Counted(usual, "other run"))
	case slowdown > t.mostSlowdown*noticeable:
		t.summary = fmt.Sprintf("every run was throttled (%s), but that accounts for at most %.0f%% of a rise of %.0f%%", which, 100*(t.mostSlowdown-1), 100*(slowdown-1))
	case builds >= mostThrottledBuilds:
		t.help = fmt.Sprintf("That makes %d builds in a row, so they count: either the build heats the machine, or the machine needs care.", builds)
	default:
		t.inDoubt = true
		t.help = "The gate cannot tell whether the build is slower too. Leave them out with `telemd run exclude`, and rerun it on a cool machine at its usual power cap."
	}
}

// noteThrottling says what the sensors show. Call it before any shift is counted, so that its reason to rerun comes first.
func (h *seriesResult) noteThrottling(v *api.Verdict) {
	t := h.throttling
	summary := h.series.Name + ": " + t.summary
	message := strings.TrimSpace(summary + ". " + t.help)
	switch {
	case t.inDoubt && slices.ContainsFunc(h.result.Shifts, func(s gate.Shift) bool { return s.Worse && !s.Confirmed && s.First >= t.since }):
		addRerun(v, api.Gap{Kind: api.GapRerun, Series: h.series.ID, Summary: summary, Message: message}, 1)
	case t.summary != "":
		v.Notes = append(v.Notes, message)
	case h.opts.Baseline == gate.Previous && len(h.nights) > 1:
		// A throttled baseline would hide a regression, or pass for an improvement.
		var reverse throttling
		baseline := h.nights[len(h.nights)-2]
		if reverse.assess(h.latest().Runs, baseline.Runs, 1); reverse.inDoubt {
			summary = fmt.Sprintf("%s: in %s, %s", h.series.Name, baseline.Ref.Build, reverse.summary)
			addRerun(v, api.Gap{Kind: api.GapRerun, Series: h.series.ID, Summary: summary, Message: summary + ". That could hide a regression, so play that side again."}, 1)
		}
	}
}

// riseOf is the largest ratio of a run's mean frame or thread time to that of earlier runs.
func riseOf(before []*Run, run *Run) (rise float64) {
	whole, _ := run.Summary.Zone("")
	for _, name := range append(model.Threads(), telemetry.FrameStat) {
		// A thread with little to do is noisy, and slows nothing.
		if stat, has := whole.Stat(name); has && stat.Mean > whole.FrameMS.Mean/2 {
			if ratio := stat.Mean / usualOf(before, func(z analysis.ZoneSummary) (analysis.StatSummary, bool) { return z.Stat(name) }); ratio > rise {
				rise = ratio
			}
		}
	}
	return rise
}

// usualOf is the median of a stat's means over some runs, or NaN.
func usualOf(runs []*Run, of func(analysis.ZoneSummary) (analysis.StatSummary, bool)) float64 {
	var means []float64
	for _, run := range runs {
		whole, _ := run.Summary.Zone("")
		if stat, has := of(whole); has {
			means = append(means, stat.Mean)
		}
	}
	if len(means) == 0 {
		return math.NaN()
	}
	slices.Sort(means)
	return means[len(means)/2]
}
