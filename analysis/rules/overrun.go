package rules

import (
	"maps"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/analysis/internal/signal"
	"github.com/telemd/telemd/analysis/internal/steady"
)

const ruleFrameOverrun = "frame-overrun"

var frameOverrunRule = rule{
	id:    ruleFrameOverrun,
	order: orderSymptom,
	defaults: func(s *Settings) {
		s.FrameOverrun = frameOverrunSettings{Share: new(0.10), WindowS: new(5.0), Margin: new(analysis.BudgetMargin)}
	},
	alsoReads: slices.Concat(signal.GPULoads(), signal.PresentTimes(), []string{signal.SyncInterval, signal.CPUBusy}),
	start:     func() watcher { return &frameOverrun{} },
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
	leastZoneMS  = 2000
	maxStretches = 16
)

// frameOverrun finds stretches in which too many frames are over budget.
type frameOverrun struct {
	window    window[overrunNote]
	stretches []*stretch
	// full says that play has gone on for a whole window.
	full bool
}

type overrunNote struct {
	zone               string
	weight, slowWeight float64
	slowFrames         int
}

// stretch runs from one block with too many slow frames to the latest such
// block in its zone. It starts before it is known to deserve a finding.
type stretch struct {
	zone     string
	budgetMS float64
	// targetNamed is false if the budget is only the device's default.
	targetNamed     bool
	startMS, lastMS float64
	episode         *episode
	unreported      excess

	frames, lastedMS float64
	// badMS is the time in blocks with too many slow frames, and throttledMS the part that throttling accounts for.
	badMS, throttledMS float64
	slow               totals
	// histogram holds slow frames, as the player saw them, by their leading bits: bins under 0.2% wide.
	histogram map[uint32]tally
	steady    steady.Meter
	// Pending are the better blocks since, which count only if a bad one follows.
	pendingFrames, pendingMS float64
	pendingSlowMS            []float32
}

func (r *frameOverrun) reset() {
	r.window.reset()
	r.full = false
	r.stretches = slices.DeleteFunc(r.stretches, func(s *stretch) bool { return s.episode == nil })
}

func (r *frameOverrun) onBlock(e *Evaluator) {
	b, limits := &e.block, &e.settings.FrameOverrun
	r.full = r.window.push(b.lastedMS, overrunNote{b.first.zone, b.weight, b.slowWeight, b.slow.count}, *limits.WindowS)
	s := r.follow(e, b.slowWeight > *limits.Share*b.weight)
	if s != nil && r.full {
		r.judge(e, s, *limits.Share)
	}
}

// onPlayEnd judges play that was shorter than a window as if the rest of the window had kept its budget.
func (r *frameOverrun) onPlayEnd(e *Evaluator) {
	if r.full || r.window.lastedMS == 0 {
		return
	}
	limits := &e.settings.FrameOverrun
	for _, s := range r.stretches {
		r.judge(e, s, *limits.Share**limits.WindowS*1000/r.window.lastedMS)
	}
}

func (r *frameOverrun) judge(e *Evaluator, s *stretch, share float64) {
	if s.unreported.count == 0 || !r.overruns(s.zone, share) {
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
		r.stretches = append(r.stretches, &stretch{
			zone: b.first.zone, budgetMS: e.budgetMS, targetNamed: e.run.TargetFPS > 0 || e.settings.Target != nil,
			startMS: b.first.startMS, histogram: map[uint32]tally{},
		})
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
		bin := math.Float32bits(ms) >> 14
		s.histogram[bin] = s.histogram[bin].plus(tally{float64(ms), 1})
		s.steady.Add(float64(ms))
	}
	s.frames, s.lastedMS, s.lastMS = s.frames+s.pendingFrames, s.lastedMS+s.pendingMS, e.now.endMS
	s.pendingFrames, s.pendingMS, s.pendingSlowMS = 0, 0, s.pendingSlowMS[:0]
	// A freeze has a cause of its own, and would outweigh that of the other frames.
	if e.block.longestMS < hitch.FreezeMS || s.slow.frameMS.n == 0 {
		s.slow.addBlock(e, split.over)
	}
	s.unreported.merge(&e.block.slow)
	s.badMS += e.block.lastedMS
	if e.block.throttled {
		s.throttledMS += e.block.lastedMS
	}
}

// tail returns the stretch's slow frames and its p95, which is 0 if that frame was not slow.
func (s *stretch) tail() (slow tally, p95 float64) {
	// The rank counts from the slowest, and is interpolated as in a summary.
	rank, fraction := math.Modf(0.05 * (s.frames - 1))
	var atRank, next float64
	for _, bin := range slices.Backward(slices.Sorted(maps.Keys(s.histogram))) {
		held := s.histogram[bin]
		if slow.n <= rank {
			atRank = held.mean()
		}
		if slow.n <= rank+1 {
			next = held.mean()
		}
		slow = slow.plus(held)
	}
	if slow.n <= rank+1 {
		return slow, 0
	}
	return slow, atRank + fraction*(next-atRank)
}
