package rules

import (
	"fmt"
	"math"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// eventBudget works out how many events, such as spawns, fit in a frame's budget.
type eventBudget struct {
	// events and costMS add up the bursts.
	events, costMS float64
	// spareMS is the least time left for events by a usual frame before a burst,
	// and burstSpareMS by that or by the burst's own frame, which may hold more.
	spareMS, burstSpareMS float64
	// marginMS is how far a frame may pass the budget before it is over.
	marginMS float64
	// busy says that a busy machine stretched some burst.
	busy bool
}

// add takes a frame that its events put over budget. Their cost is a timer's
// value, if there is one, and else what the frame's systems took beyond the usual.
func (b *eventBudget) add(e *Evaluator, events, timedMS float64) {
	gameMS, usualMS := e.gameMS(), e.usualGameMS()
	costMS := timedMS
	if !(costMS > 0) {
		costMS = gameMS - usualMS
		for _, saving := range e.explainGameThread().Savings {
			costMS -= saving.MS
		}
	}
	if !(costMS > 0) {
		return
	}
	if b.events == 0 {
		b.spareMS, b.burstSpareMS, b.marginMS = math.Inf(1), math.Inf(1), e.slowMS-e.budgetMS
	}
	b.spareMS = min(b.spareMS, e.budgetMS-usualMS*(1-e.this.machine.recentShare))
	b.burstSpareMS = min(b.burstSpareMS, b.spareMS, e.budgetMS-(gameMS-costMS-e.this.machine.lostMS))
	b.events, b.costMS, b.busy = b.events+events, b.costMS+costMS, b.busy || e.this.machine.recentShare > busyShare
}

// advice names the cap, for an event such as "spawn", or is empty if no burst was priced.
func (b *eventBudget) advice(event string) string {
	if b.events == 0 {
		return ""
	}
	eachMS := b.costMS / b.events
	price := func(spareMS float64) string {
		return fmt.Sprintf("each costs about %s, and the frame has %s to spare.", millis(eachMS), millis(spareMS))
	}
	most, spareMS := math.Floor(b.burstSpareMS/eachMS), b.burstSpareMS
	switch {
	case b.busy && eachMS > b.spareMS:
		return fmt.Sprintf("The machine was too busy to tell how many %ss fit in a frame.", event)
	case b.spareMS <= 0:
		return ""
	case eachMS > b.spareMS+b.marginMS:
		return fmt.Sprintf("No cap would keep the budget until a %s is cheaper: %s", event, price(b.spareMS))
	case most < 1:
		most, spareMS = 1, b.spareMS
	}
	text := fmt.Sprintf("A cap of %s a frame would have kept the budget: %s", plaintext.WithNoun(plaintext.Rounded(most), event), price(spareMS))
	if b.busy {
		text += " That is on a busy machine; more will fit on a quiet one."
	}
	return text
}

// eventCost is the frame that shows a system's events at their worst.
type eventCost struct {
	frameCost
	// unproven says that the frame is not shown to owe its added time to the events.
	unproven bool
}

// costOfEvents is costOfFrame for events that are a finding whatever they cost.
// It names no cause for a slow frame that only chance may have put them in.
func (e *Evaluator) costOfEvents(ep *episode, s support) eventCost {
	cost := e.costOfFrame(ep)
	isNoise := e.this.machine.recentShare > busyShare && !e.machine.timers.spikes(systemOf(ep.costs.Name))
	if s == byChance && (e.spiked() || isNoise) {
		ep.costs = analysis.Cause{}
		return eventCost{cost, true}
	}
	return eventCost{cost, false}
}

func (c eventCost) explain(f *analysis.Finding) string {
	if c.unproven {
		return "That frame may have been slow for another reason."
	}
	return explain(f, c.Explanation)
}

func (c eventCost) escalate(f *analysis.Finding) {
	if !c.unproven {
		c.frameCost.escalate(f)
	}
}
