package rules

import (
	"fmt"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

func (r *throttled) describe(e *Evaluator, f *analysis.Finding) {
	totalMS, verdict := r.lastedMS(), blameMachine
	if r.byBlame[blameMachine].lastedMS < clearShare*totalMS {
		verdict = blameBuildToo
		for other := doubtNoReference; other < blames; other++ {
			if r.byBlame[other].lastedMS > r.byBlame[verdict].lastedMS {
				verdict = other
			}
		}
	}
	p := &r.byBlame[verdict]
	name := e.deviceName()
	if name == "Frames" {
		name = "Machine"
	}
	f.Title = fmt.Sprintf("%s %s for %s", name, p.limit.words(), duration(totalMS))
	f.Evidence = slices.DeleteFunc([]string{telemetry.FrameStat, p.strain.clockStat, p.strain.tempStat}, func(stat string) bool { return stat == "" })
	f.Severity, f.Advice = analysis.SeverityInfo, p.limit.cure()+" If it is still slow, it is the build."
	atBest := fmt.Sprintf("The slow frames took %s, and at %.0f MHz would have taken %s at best, against a budget of %s.",
		millis(p.ms), p.bestMHz, millis(p.atBestMS), millis(p.budgetMS))
	var why string
	switch verdict {
	case blameMachine:
		f.Severity, f.Advice = analysis.SeverityWarning, p.limit.cure()+" If this happens on sound machines too, lower the load or cap the frame rate."
		f.Title += fmt.Sprintf(", which put it over budget (%s at %.0f of %.0f MHz)", p.strain.name, p.strain.mhz, p.bestMHz)
		why = atBest
	case blameBuildToo:
		f.Title += ", but the build is over budget without that"
		f.Advice, why = "Start with the frames over budget, which throttling only made worse. "+p.limit.cure(), atBest
	case doubtNoReference:
		why = "The run does not show how fast this machine is when nothing holds it back."
	case doubtUsualCap:
		why = sentences(atBest, "But a build has to fit the machine's usual power cap, and heavier work is what reaches it.")
		f.Advice = "Treat the frames over budget as the build's, unless an earlier build is as slow here. Saving work on either processor leaves more power for the other."
	case doubtHeavier:
		why = sentences(atBest, "But they also held more work than any that kept the budget, and not all work speeds up with the clock.")
	default:
		why = sentences(atBest, "But the run does not show that the "+p.strain.name+" bounds them; record gpu_ms and game_ms.")
	}
	if verdict > blameBuildToo {
		f.Title += "; cannot tell whether that or the build made it slow"
	}
	if machineMS := r.byBlame[blameMachine].lastedMS; verdict != blameMachine && machineMS >= blockMS {
		why = sentences(why, fmt.Sprintf("Throttling alone accounts for %s of the %s.", duration(machineMS), duration(totalMS)))
	}
	f.Detail = sentences(p.readings(), why)
}

// readings says what the sensors showed in the slowest second.
func (p *throttledPlay) readings() string {
	s, l := p.strain, p.limit
	text := "At the worst, the " + s.name + " was held back"
	if present(s.mhz) {
		text = fmt.Sprintf("At the worst, the %s ran at %.0f MHz", s.name, s.mhz)
	}
	if present(s.celsius) {
		text += fmt.Sprintf(" at %.0f °C", s.celsius)
	}
	switch {
	case l.flagged:
		return text + ", and the firmware reported a heat limit."
	case l.heat:
		return text + ". The run has no throttle flags, so heat is inferred from that."
	case l.lowered:
		return text + fmt.Sprintf(", under a power cap of %.0f W where %.0f W is usual.", l.capW, l.usualCapW)
	}
	return text + ", at the power limit."
}

func (l restraint) subject() string {
	if l.heat {
		return "heat"
	}
	return "power"
}

func (l restraint) words() string {
	switch {
	case l.heat:
		return "throttled by heat"
	case l.lowered:
		return fmt.Sprintf("held to %.0f W", l.capW)
	}
	return "at its power limit"
}

func (l restraint) cure() string {
	if l.heat {
		return "Let the machine cool, clear its vents, and play the run again."
	}
	return "Put the power cap (on a Deck, the TDP limit) back, and play the run again."
}
