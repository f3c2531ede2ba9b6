package rules

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

const ruleBusyMachine = "busy-machine"

var busyMachineRule = rule{
	id:    ruleBusyMachine,
	order: orderMachine,
	stats: []string{runQueueStat, "cpu/*"},
	start: func() watcher { return &busyMachine{} },
}

const (
	runQueueStat = "sched/run_queue"
	// Lost frames are a finding from this many on, and a warning from that many, or with a hitch.
	fewestLostFrames = 5
	manyLostFrames   = 30
)

// busyMachine gathers the frames that the machine made slow, and keeps them from hitch and frame-overrun.
type busyMachine struct {
	played, hitches, slowedAlike, queued int
	lostMS                               tally
	// doubtful are the hitches that may be the game's.
	doubtful   excess
	unreported excess
}

func (*busyMachine) onStat(e *Evaluator, stat watchedStat) {
	switch {
	case stat.key == runQueueStat:
		e.machine.queue.column = stat.column
	case strings.EqualFold(stat.column.info.Parent, "game_ms"):
		e.machine.timers.add(stat.column)
	}
}

func (*busyMachine) reset() {}

func (*busyMachine) onBlock(e *Evaluator) { e.machine.forget(e.block.lastedMS) }

func (r *busyMachine) onFrame(e *Evaluator) {
	this, m := &e.this, &e.this.machine
	r.played++
	if !m.madeSlow && !m.madeHitch || this.cause != nil {
		return
	}
	this.slow, this.hitch = this.slow && !m.madeSlow, this.hitch && !m.madeHitch
	if m.madeHitch {
		r.hitches++
	}
	if m.doubtful {
		r.doubtful.add(&e.now, this.ms)
	}
	if m.slowedAlike {
		r.slowedAlike++
	} else if e.machine.queue.holds(someWaitedShare) {
		r.queued++
	}
	r.report(e)
}

func (r *busyMachine) report(e *Evaluator) {
	r.lostMS.add(e.this.machine.lostMS)
	r.unreported.add(&e.now, e.this.ms)
	if r.hitches == 0 && r.lostMS.n < fewestLostFrames && e.this.ms < hitch.FreezeMS {
		return
	}
	ep, worse := e.raise(&detection{rule: ruleBusyMachine, scope: wholeRun, recurs: true, excess: r.unreported})
	r.unreported = excess{}
	if worse {
		ep.describe = func(f *analysis.Finding) { r.describe(e, f, ep.worst) }
	}
}

func (r *busyMachine) describe(e *Evaluator, f *analysis.Finding, worstMS float64) {
	f.Title = fmt.Sprintf("A busy machine slowed %s, the worst to %.0f ms", plaintext.Counted(f.Count, "frame"), worstMS)
	f.Evidence, f.UnexplainedMS = []string{telemetry.FrameStat}, r.lostMS.mean()
	f.Advice = "Play the run again on a machine that is doing nothing else, before profiling the game."
	var how string
	switch {
	case 2*r.slowedAlike > f.Count:
		how = "Every system slowed alike in them, which added"
		f.Advice += " Check too that its CPU is not throttled by heat or a power plan."
	case 2*r.queued >= f.Count:
		how = "The game thread waited for a CPU in them, for about"
		f.Evidence = append(f.Evidence, e.machine.queue.column.info.Name)
		f.Causes, f.UnexplainedMS = []analysis.Cause{{Name: e.machine.queue.column.info.Name, MS: r.lostMS.mean(), Kind: analysis.CauseCost}}, 0
	default:
		how = "Stalls fell on all systems, in proportion to their usual time, and added about"
		f.Advice += " A garbage collector that stops the world can look the same."
		if e.machine.queue.column == nil {
			f.Advice += " Record " + runQueueStat + " to tell them apart."
		}
	}
	f.Detail = fmt.Sprintf("That is %s%% of the frames played. %s %s a frame. The other findings leave these frames out.",
		plaintext.Rounded(100*float64(f.Count)/float64(r.played)), how, millis(r.lostMS.mean()))
	if d := &r.doubtful; d.count > 0 {
		f.Detail += fmt.Sprintf(" The game may be behind %s, unlike the machine's other stalls: see whether frame %d takes %.0f ms again.",
			plaintext.Counted(d.count, "hitch"), d.worstAt.frame, d.worst)
	}
	switch {
	case worstMS >= hitch.FreezeMS:
		f.Severity = analysis.SeverityCritical
	case r.hitches == 0 && f.Count < manyLostFrames:
		f.Severity = analysis.SeverityInfo
	}
}
