// Package rules turns a run's telemetry into findings. It does no I/O and
// reads no clock: the findings are a function of the run, its frames and the
// config alone, however the frames were cut into batches.
//
// To that end it regroups play frames into blocks of about a second, whose
// edges follow from the frames themselves. A rule is a watcher that is told of
// each frame, each block or each event, and never sees a batch.
package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/display"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/telemetry"
)

// Evaluator applies every rule to one run. Its memory does not grow with the
// run's length. It is not safe for concurrent use.
type Evaluator struct {
	run      telemetry.Run
	config   *Config
	declared declared

	// layers, settings and the two times follow the zone.
	layers           []*Settings
	settings         *Settings
	budgetMS, slowMS float64

	columns  columns
	watchers watchers
	tiers    tierEvents
	machine  machine
	findings findingSet
	hitches  hitch.Detector
	display  display.Judge
	scopes   scopeFeed

	started, playing, finished bool
	phase                      string
	// now is the frame in hand, and playMS the play before it.
	now    moment
	playMS float64
	// firstMS is when the first frame began, and resumedMS when play last did.
	firstMS, resumedMS float64
	this               thisFrame
	// block is being filled, and previous is the one before it.
	block, previous block
	// inBudget adds up the run's frames that were within budget.
	inBudget totals
}

// New returns an evaluator for a run. It reads the run's description now and
// never from a batch, so a run that is described anew needs a replay. The
// config may be nil, and must have passed Validate.
func New(run telemetry.Run, cfg *Config) *Evaluator {
	e := &Evaluator{config: cfg}
	e.declared.init(run.Settings, cfg)
	run.Settings, run.Labels = nil, nil
	e.run = run
	e.enterZone("")
	e.columns.init()
	e.startRules()
	return e
}

// Observe takes the next batch, in order of first frame. It skips the frames
// that it has seen, and starts its windows afresh after a gap. It keeps no
// reference to the batch.
func (e *Evaluator) Observe(b *telemetry.Batch) {
	skip, continues := 0, false
	if next := e.now.frame + 1; e.started && b.FirstFrame <= next {
		skip, continues = int(min(next, b.EndFrame())-b.FirstFrame), true
	}
	if e.finished || skip >= len(b.FrameMS) {
		return
	}
	clock := e.now.endMS
	if !continues {
		e.pause()
		for _, w := range listening[gapWatcher](nil, e.watchers.all) {
			w.onGap()
		}
		e.hitches, clock = hitch.Detector{}, max(clock, b.StartMS)
	}
	e.bind(b, skip)
	defer e.columns.release()
	e.scopes.bind(b)
	defer e.scopes.release()

	zone, phase, events := b.Zone, b.Phase, b.Events
	for i := skip; i < len(b.FrameMS); i++ {
		frame, due := b.FirstFrame+uint64(i), 0
		for ; due < len(events) && events[due].Frame <= frame; due++ {
			switch event := &events[due]; event.Kind {
			case telemetry.EventZone:
				zone = event.Name
			case telemetry.EventPhase:
				phase = event.Name
			}
		}
		e.columns.at = i
		if i == skip || due > 0 {
			e.enter(zone, cmp.Or(phase, telemetry.PhasePlay))
		}
		if len(b.TimeMS) > 0 {
			clock = max(b.TimeMS[i], e.now.startMS)
		}
		e.step(frame, clock, float64(b.FrameMS[i]), events[:due])
		clock, events = e.now.endMS, events[due:]
	}
	e.columns.sumUpTo(len(b.FrameMS))
}

// Changed returns the findings that opened, closed or grew materially since
// the last call. Calling it, or not, has no effect on the final findings.
func (e *Evaluator) Changed() []analysis.Finding { return e.findings.changed(e.now.endMS) }

// Finish ends the run and returns all its findings, closed, earliest first.
// If lost is set, the run fell silent with no last batch. Later batches are ignored.
func (e *Evaluator) Finish(lost bool) []analysis.Finding {
	if !e.finished {
		e.finished = true
		e.endPlay()
		for _, w := range listening[endWatcher](nil, e.watchers.all) {
			w.onEnd(e, lost)
		}
	}
	return e.findings.finish()
}

// enter moves to the zone and phase of the frame that comes next.
func (e *Evaluator) enter(zone, phase string) {
	if phase != e.phase {
		e.pause()
		e.phase = strings.Clone(phase)
	}
	if zone != e.now.zone {
		e.columns.sumUpTo(e.columns.at)
		e.closeBlock()
		e.enterZone(strings.Clone(zone))
		for _, w := range e.watchers.zones {
			w.onZone(e)
		}
	}
}

func (e *Evaluator) enterZone(zone string) {
	e.now.zone = zone
	if layers := e.config.layers(e.run, zone); e.settings == nil || !slices.Equal(layers, e.layers) {
		e.layers, e.settings = layers, resolve(layers)
		e.budgetMS = 1000 / e.config.TargetFPS(e.run, zone)
		e.slowMS = e.budgetMS * (1 + *e.settings.FrameOverrun.Margin)
	}
}

// pause ends a stretch of play, so that no window reaches across the break.
func (e *Evaluator) pause() {
	if !e.playing {
		return
	}
	e.columns.sumUpTo(e.columns.at)
	e.endPlay()
	e.playing, e.previous = false, block{}
	e.columns.forgetPrevious()
	e.tiers.reset()
	e.machine.timers.frames = 0
	for _, w := range e.watchers.all {
		w.reset()
	}
}

func (e *Evaluator) endPlay() {
	e.closeBlock()
	for _, w := range listening[playEndWatcher](nil, e.watchers.all) {
		w.onPlayEnd(e)
	}
}

func (e *Evaluator) step(frame uint64, startMS, ms float64, events []telemetry.Event) {
	lastedMS := ms
	if e.run.Sampled && e.playing {
		lastedMS = startMS - e.now.startMS
	}
	if !e.started {
		e.firstMS = startMS
	}
	e.started, e.now.frame, e.now.startMS, e.now.endMS = true, frame, startMS, startMS+ms
	e.columns.readPosition(&e.now)
	e.findings.closeExpired(startMS)

	for i := range events {
		if events[i].Frame == frame {
			e.display.Observe(&events[i], startMS)
		}
	}
	shownMS := e.display.ShownMS(startMS, ms, e.displayMS(), e.slowMS)
	rule := hitch.Rule{MinMS: *e.settings.Hitch.MinMS, Ratio: *e.settings.Hitch.Ratio, QuietMS: *e.settings.Hitch.QuietMS}
	e.this = thisFrame{
		ms: ms, shownMS: shownMS, earlierMS: e.this.ms,
		slow: shownMS > e.slowMS, hitch: e.hitches.Next(rule, startMS, shownMS) && !e.run.Sampled,
	}
	if e.phase == telemetry.PhasePlay && !e.playing {
		e.playing, e.resumedMS = true, startMS
	}
	for i := range events {
		// Events of skipped frames arrive with the first new one.
		if event := &events[i]; event.Frame == frame {
			e.declared.observe(event)
			if e.playing {
				e.tiers.observe(e, event)
			}
		}
	}
	if !e.playing {
		e.columns.summed = e.columns.at + 1
		return
	}
	if !e.settings.BusyMachine.isOff() {
		e.this.machine = e.machine.share(e)
	}
	for _, w := range e.watchers.frames {
		w.onFrame(e)
	}
	e.scopes.remember(frame, ms)
	e.playMS += lastedMS
	e.addToBlock(lastedMS)
}
