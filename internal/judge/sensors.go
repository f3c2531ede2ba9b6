package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/hw"
)

// sensor finds a stat of package hw under any of its names. Capture tools log 0 for one that they cannot read.
func sensor(stat string) func(analysis.ZoneSummary) (analysis.StatSummary, bool) {
	return func(z analysis.ZoneSummary) (analysis.StatSummary, bool) {
		for _, name := range hw.Spellings(stat) {
			if found, has := z.Stat(name); has && (found.Max > 0 || stat == hw.HeatLimit) {
				return found, true
			}
		}
		return analysis.StatSummary{}, false
	}
}

// limitOf names the heat or the lowered power cap that a run met, or is empty. certain is false for
// heat that only a temperature suggests. The usual power cap is no limit here, since a build has to fit it,
// and nor is a lower one that the other runs had too.
func limitOf(run *Run, others []*Run) (limit string, certain bool) {
	const someFrames = 0.1
	whole, _ := run.Summary.Zone("")
	gpu, _ := sensor(hw.GPUTemp)(whole)
	cpu, _ := sensor(hw.CPUTemp)(whole)
	flag, flagged := sensor(hw.HeatLimit)(whole)
	if hottest := max(gpu.Max, cpu.Max); flag.Mean >= someFrames && (hottest == 0 || hottest >= hw.Warm) {
		return fmt.Sprintf("a heat limit in %.0f%% of the frames", 100*flag.Mean), true
	}
	capW, _ := sensor(hw.PowerCap)(whole)
	usual, _ := sensor(hw.PowerCapDefault)(whole)
	if analysis.IsDeck(run.Record.Run) {
		usual.Max = hw.DeckCapW
	}
	theirs := usualOf(others, sensor(hw.PowerCap))
	if hw.Lowered(capW.Mean, max(usual.Max, capW.Max)) && (math.IsNaN(theirs) || hw.Lowered(capW.Mean, theirs)) {
		return fmt.Sprintf("a power cap of %.0f W", capW.Min), true
	}
	if !flagged && (gpu.P95 >= hw.Hot(hw.GPUTemp) || cpu.P95 >= hw.Hot(hw.CPUTemp)) {
		return fmt.Sprintf("%.0f °C", max(gpu.P95, cpu.P95)), false
	}
	return "", false
}

func isLimited(n Night) bool {
	return slices.ContainsFunc(n.Runs, func(run *Run) bool {
		limit, _ := limitOf(run, nil)
		return limit != ""
	})
}

// hindrance is how a run was throttled. Its reason is empty if it was not.
type hindrance struct {
	reason string
	// mostSlowdown bounds the rise in the run's mean, and worstSlowdown that in any of its frames.
	mostSlowdown, worstSlowdown float64
	gpu, cpu                    bool
}

// heldBack compares a run that met a limit with other runs. The limit counts only if a clock was lower than
// theirs or, where the clocks are not known, if they did not meet it too.
func heldBack(others []*Run, run *Run) (h hindrance) {
	limit, certain := limitOf(run, others)
	if limit == "" {
		return h
	}
	whole, _ := run.Summary.Zone("")
	compared, bound := false, whole.Bound().Bound
	for _, p := range []struct {
		name, clock string
		idles       bool
	}{{"GPU", hw.GPUClock, bound == "game_ms" || bound == "render_ms"}, {"CPU", hw.CPUClock, bound == "gpu_ms"}} {
		clock, has := sensor(p.clock)(whole)
		usual := usualOf(others, sensor(p.clock))
		if !has || math.IsNaN(usual) {
			continue
		}
		compared = true
		// A processor that waits for the other lowers its clock by itself.
		if p.idles || clock.Mean*noticeable > usual {
			continue
		}
		h.gpu, h.cpu = h.gpu || p.clock == hw.GPUClock, h.cpu || p.clock == hw.CPUClock
		// Time goes by the inverse of the clock, whose mean is at most this, given the clock's range.
		least := max(clock.Min, 1)
		h.worstSlowdown = max(h.worstSlowdown, usual/least)
		if most := usual * (least + clock.Max - clock.Mean) / (least * clock.Max); most > h.mostSlowdown {
			h.reason, h.mostSlowdown = fmt.Sprintf("%s, with the %s at %.0f MHz against %.0f", limit, p.name, clock.Mean, usual), most
		}
	}
	if !compared && certain && !isLimited(Night{Runs: others}) {
		return hindrance{reason: limit, mostSlowdown: math.Inf(1), worstSlowdown: math.Inf(1), gpu: true, cpu: true}
	}
	return h
}

// deckPower is the verdict of a night's Deck run with the median draw, which says what it drew.
func deckPower(n Night) analysis.DeckVerdict {
	var verdicts []analysis.DeckVerdict
	for _, run := range n.Runs {
		if v := run.Summary.DeckVerdict(); v.Power != "" && analysis.IsDeckClient(run.Record.Run) {
			verdicts = append(verdicts, v)
		}
	}
	if len(verdicts) == 0 {
		return analysis.DeckVerdict{}
	}
	slices.SortFunc(verdicts, func(a, b analysis.DeckVerdict) int {
		return cmp.Or(cmp.Compare(a.Watts, b.Watts), cmp.Compare(a.ChipWatts, b.ChipWatts))
	})
	return verdicts[len(verdicts)/2]
}
