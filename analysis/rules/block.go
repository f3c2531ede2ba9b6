package rules

// blockMS is how much play a block holds, unless a new zone or a break ends it.
const blockMS = 1000

// moment is where and when a frame happened.
type moment struct {
	frame          uint64
	startMS, endMS float64
	zone           string
	position       [3]float32
	placed         bool
}

// excess gathers the frames in which something was wrong.
type excess struct {
	first, last, worstAt moment
	// worst is in the rule's own measure; greater is worse.
	worst float64
	count int
}

func once(at moment, size float64) excess {
	return excess{first: at, last: at, worstAt: at, worst: size, count: 1}
}

func (x *excess) add(at *moment, size float64) {
	if x.count == 0 {
		x.first = *at
	}
	if x.count == 0 || size > x.worst {
		x.worstAt, x.worst = *at, size
	}
	x.last = *at
	x.count++
}

// merge adds frames that came later.
func (x *excess) merge(later *excess) {
	if later.count == 0 {
		return
	}
	if x.count == 0 {
		x.first = later.first
	}
	if x.count == 0 || later.worst > x.worst {
		x.worstAt, x.worst = later.worstAt, later.worst
	}
	x.last, x.count = later.last, x.count+later.count
}

// block is about a second of consecutive play in one zone. The sums of its
// stats are in their columns.
type block struct {
	first moment
	// lastedMS differs from the sum of frame times in a sampled run.
	lastedMS  float64
	frameMS   split
	longestMS float64
	slow      excess
	slowMS    []float32
	// weight counts frames. A sample is more likely to land on a long frame,
	// so it counts in inverse proportion to its length.
	weight, slowWeight float64
	// throttled says that it was slow only because the machine held its clock down.
	throttled bool
}

// span returns the block, which has just ended, as one occurrence.
func (e *Evaluator) span(size float64) excess {
	x := once(e.now, size)
	x.first = e.block.first
	return x
}

func (e *Evaluator) addToBlock(lastedMS float64) {
	b, ms, weight := &e.block, e.this.ms, 1.0
	if b.frameMS.all.n == 0 {
		b.first = e.now
	}
	if e.run.Sampled {
		weight = 1 / max(ms, 0.1)
	}
	b.frameMS.all.add(ms)
	b.lastedMS, b.longestMS, b.weight = b.lastedMS+lastedMS, max(b.longestMS, ms), b.weight+weight
	if e.this.slow {
		b.frameMS.slow.add(ms)
		b.slow.add(&e.now, e.this.shownMS)
		b.slowMS, b.slowWeight = append(b.slowMS, float32(e.this.shownMS)), b.slowWeight+weight
		e.columns.slow = append(e.columns.slow, int32(e.columns.at))
	}
	// Samples that all carry one time would otherwise never end their block.
	const mostFrames = 4096
	if b.lastedMS >= blockMS || b.frameMS.all.n >= mostFrames {
		e.columns.sumUpTo(e.columns.at + 1)
		e.closeBlock()
	}
}

func (e *Evaluator) closeBlock() {
	if e.block.frameMS.all.n == 0 {
		return
	}
	e.inBudget.addBlock(e, split.inBudget)
	for _, w := range e.watchers.blocks {
		w.onBlock(e)
	}
	e.columns.nextBlock()
	e.previous, e.block = e.block, block{slowMS: e.block.slowMS[:0]}
}

// window holds what a rule noted of the latest blocks.
type window[T any] struct {
	slots    []windowSlot[T]
	lastedMS float64
}

type windowSlot[T any] struct {
	lastedMS float64
	note     T
}

// push adds a block, drops those that a window of that many seconds can do
// without, and reports whether the window is full.
func (w *window[T]) push(lastedMS float64, note T, seconds float64) (full bool) {
	// A zone that changes every frame makes blocks of one frame.
	const mostSlots = 160
	w.lastedMS += lastedMS
	w.slots = append(w.slots, windowSlot[T]{lastedMS, note})
	drop := 0
	for drop < len(w.slots)-1 && (w.lastedMS-w.slots[drop].lastedMS >= seconds*1000 || len(w.slots)-drop > mostSlots) {
		w.lastedMS -= w.slots[drop].lastedMS
		drop++
	}
	w.slots = w.slots[:copy(w.slots, w.slots[drop:])]
	// Frame times are rounded, so 300 frames at 60 fps may fall just short of 5 s.
	const slackMS = 1
	return w.lastedMS+slackMS >= seconds*1000
}

func (w *window[T]) reset() { w.slots, w.lastedMS = w.slots[:0], 0 }
