package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	// noticeablePct is the least wait for a CPU, or change of the machine's speed, that is worth a mention.
	noticeablePct = 3
	// youngHistory is the number of earlier builds under which more of them help.
	youngHistory = 8
)

// checkSight keeps a series from passing if too large a rise could have gone unseen.
func (c Config) checkSight(v *api.Verdict, h *seriesResult) {
	r, overview := h.result, &v.Series[len(v.Series)-1]
	if r.DetectablePct <= c.maxBlindPercent() {
		return
	}
	overview.Blind, overview.SystemPct = true, r.SystemPct
	why, help := h.whyBlind()
	summary := fmt.Sprintf("%s: only a rise of %s in frame time would have shown, because %s", h.series.Name, overview.Detectable(), why)
	if r.SystemPct > 0 && c.PassOnSystems {
		v.Notes = append(v.Notes, summary+". Its systems were judged against one another, which gate.pass_on_systems accepts.")
		return
	}
	message := fmt.Sprintf("%s. A pass must rule out %g%% (gate.max_blind_percent). %s.", summary, c.maxBlindPercent(), help)
	if r.SystemPct > 0 && !hasWorse(v, h.series) {
		message += fmt.Sprintf(" No system grew against the others, which rules out a rise in any one system of %.1f%% of the frame time;"+
			" to accept that as a pass, set gate.pass_on_systems to true.", r.SystemPct)
	}
	v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapBlind, Series: h.series.ID, Summary: summary, Message: message})
}

// plainlyFell reports a fall in the whole run's frame time that is larger than any rise the noise could hide.
func (h *seriesResult) plainlyFell(improvements []model.Shift) bool {
	return !h.result.Machine.Disturbed && slices.ContainsFunc(improvements, func(s model.Shift) bool {
		isWholeFrame := s.Series == h.series.ID && s.Metric == telemetry.FrameStat && s.MeasuredIn == ""
		return isWholeFrame && !s.Unconfirmed && -100*s.High > h.result.DetectablePct*s.Before
	})
}

func hasWorse(v *api.Verdict, series model.Series) bool {
	return slices.ContainsFunc(slices.Concat(v.Regressions, v.Unconfirmed), func(s model.Shift) bool { return s.Series == series.ID })
}

// whyBlind names the main cause, and what would help.
func (h *seriesResult) whyBlind() (why, help string) {
	m, earlier := h.result.Machine, len(h.nights)-1
	switch {
	case m.Disturbed && !m.Measured:
		return "its systems have changed speed together before, so this may be the machine or the build" + signsOf(m),
			"Rerun this build and an earlier one when the machine is doing nothing else, or send a calibration/cpu stat that times fixed work"
	case m.Disturbed:
		return "the machine was not at its usual speed" + signsOf(m), "Rerun the build when the machine is doing nothing else"
	case earlier < youngHistory && m.NoisePct < noticeablePct:
		if h.opts.Baseline == gate.Previous {
			return "there are too few runs to know the noise", "More runs on each side would help"
		}
		return "there are too few builds to know the noise", "More runs would help, and so will the next few builds"
	}
	why = fmt.Sprintf("frame time varies by %.1f%% from build to build", m.NoisePct) + signsOf(m)
	if h.opts.Baseline == gate.Previous {
		return why, "More runs on each side would help, or a quieter machine"
	}
	return why, "A machine that does nothing else would help, or more runs a night, or a calibration/cpu stat that times fixed work"
}

// signsOf says what is known of the machine in the last build's runs.
func signsOf(m gate.Machine) string {
	var signs []string
	if math.Abs(m.SlowerPct) >= max(noticeablePct, m.NoisePct) {
		verb := map[bool]string{true: "slowed", false: "sped up"}[m.SlowerPct > 0]
		signs = append(signs, fmt.Sprintf("everything %s alike, by %.0f%%", verb, math.Abs(m.SlowerPct)))
	}
	if m.WaitedPct >= noticeablePct {
		signs = append(signs, fmt.Sprintf("%.0f%% of each frame went on waiting for a CPU", m.WaitedPct))
	}
	if len(signs) == 0 {
		return ""
	}
	return " (" + strings.Join(signs, "; ") + ")"
}
