package rules

import (
	"strings"

	"github.com/telemd/telemd/analysis"
)

// standOutRatio is how much longer than usual a frame must be to stand out.
const standOutRatio = 1.2

// thisFrame is what the rules share about the frame in hand.
type thisFrame struct {
	// shownMS is its time as the player saw it, by which it is slow or a hitch.
	ms, shownMS float64
	slow, hitch bool
	// earlierMS is the time of the frame before.
	earlierMS float64
	// cause is the first finding that accounts for the frame's length.
	cause     *episode
	explained *analysis.Explanation
	// machine is the machine's part. Where that made the frame slow or a hitch, busy-machine clears those for the rules after it.
	machine machineShare
}

// totals adds up every column over a chosen set of frames.
type totals struct {
	frameMS tally
	columns []tally
}

func (t *totals) fit(e *Evaluator) {
	t.columns = append(t.columns, make([]tally, len(e.columns.all)-len(t.columns))...)
}

// addBlock adds part of the block that has just ended.
func (t *totals) addBlock(e *Evaluator, part func(split) tally) {
	t.fit(e)
	t.frameMS = t.frameMS.plus(part(e.block.frameMS))
	for i, col := range e.columns.all {
		t.columns[i] = t.columns[i].plus(part(col.block))
	}
}

// addFrame adds the frame in hand.
func (t *totals) addFrame(e *Evaluator) {
	t.fit(e)
	t.frameMS.add(e.this.ms)
	for _, col := range e.columns.inBatch {
		if v := e.value(col); present(v) {
			t.columns[col.index].add(v)
		}
	}
}

func (t *totals) mean(col *column) float64 {
	if col.index >= len(t.columns) {
		return tally{}.mean()
	}
	return t.columns[col.index].mean()
}

func (t *totals) means(e *Evaluator) analysis.Means { return e.means(t.frameMS.mean(), t.mean) }

func (e *Evaluator) means(frameMS float64, of func(*column) float64) analysis.Means {
	m := analysis.Means{FrameMS: frameMS, BudgetMS: e.budgetMS, Stats: make([]analysis.StatMean, 0, len(e.columns.all))}
	for _, col := range e.columns.all {
		if mean := of(col); present(mean) {
			m.Stats = append(m.Stats, analysis.StatMean{StatInfo: col.info, Mean: mean})
		}
	}
	return m
}

// usualPart chooses which of the last second or two stands for a usual frame:
// the frames within budget, unless nearly all were over.
func (e *Evaluator) usualPart() func(split) tally {
	if recent := e.previous.frameMS.plus(e.block.frameMS); recent.inBudget().n >= recent.all.n/4 {
		return split.inBudget
	}
	return split.every
}

// usualMS is the usual frame time just before the frame in hand. Before any
// frame has been played, the budget stands in for it.
func (e *Evaluator) usualMS() float64 {
	for _, frames := range [...]tally{e.usualPart()(e.previous.frameMS.plus(e.block.frameMS)), e.inBudget.frameMS} {
		if frames.n > 0 {
			return frames.mean()
		}
	}
	return e.budgetMS
}

// usual returns the means of a usual frame just before the one in hand.
func (e *Evaluator) usual() analysis.Means { return e.means(e.usualMS(), e.usualOf) }

// usualOf is one stat's mean in a usual frame just before the one in hand.
func (e *Evaluator) usualOf(col *column) float64 {
	e.columns.sumUpTo(e.columns.at)
	if e.previous.frameMS.all.n+e.block.frameMS.all.n == 0 {
		return e.inBudget.mean(col)
	}
	return e.usualPart()(col.previous.plus(col.block)).mean()
}

// explainFrame splits what the frame in hand took beyond a usual one.
func (e *Evaluator) explainFrame() analysis.Explanation {
	if e.this.explained != nil {
		return *e.this.explained
	}
	var earlier analysis.Means
	if e.now.startMS > e.resumedMS && !e.run.Sampled {
		earlier = e.means(e.this.earlierMS, e.earlierValue)
	}
	e.this.explained = new(analysis.ExplainFrame(e.usual(), e.means(e.this.ms, e.value), earlier))
	return *e.this.explained
}

// earlierValue returns a stat in the frame before the one in hand.
func (e *Evaluator) earlierValue(col *column) float64 {
	if e.columns.at > e.columns.from {
		return col.valueAt(e.columns.at - 1)
	}
	return col.last
}

// explainGameThread is explainFrame for game code, whether or not it bounds the frame.
func (e *Evaluator) explainGameThread() analysis.Explanation {
	if e.this.slow && e.gameMayBound() {
		return e.explainFrame()
	}
	return analysis.Explain(e.usual(), e.means(e.this.ms, e.value), analysis.ExplainOptions{Stat: "game_ms"})
}

// gameMayBound is false if another thread accounts for the frame in hand,
// which clears whatever the game thread did in it.
func (e *Evaluator) gameMayBound() bool {
	game := e.value(e.columns.game)
	for _, thread := range e.columns.otherThreads {
		if ms := e.value(thread); ms >= 0.9*e.this.ms && !(game > ms) {
			return false
		}
	}
	return true
}

// spiked reports whether game code may have put the frame in hand over budget.
// Where frames are over budget anyway, it must stand out among them.
func (e *Evaluator) spiked() bool {
	if !e.this.slow || !e.gameMayBound() {
		return false
	}
	usual := e.usualMS()
	return usual <= e.slowMS || e.this.ms > standOutRatio*usual
}

// eachTier calls visit with the agents and the cost, in the block that has
// just ended, of each tier whose lower-case "<system>/<tier>" has the prefix.
// It goes by name, since the order of columns depends on the batches.
func (e *Evaluator) eachTier(prefix string, visit func(cost *column, agents, ms float64)) {
	for _, key := range sortedKeys(e.columns.byKey) {
		tier, isTier := strings.CutPrefix(key, "tier_ms/")
		count, cost := e.columns.byKey["tier/"+tier], e.columns.byKey[key]
		if isTier && strings.HasPrefix(tier, prefix) && count != nil && count.block.all.mean() > 0 && cost.block.all.mean() > 0 {
			visit(cost, count.block.all.mean(), cost.block.all.mean())
		}
	}
}
