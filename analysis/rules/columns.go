package rules

import (
	"hash/maphash"
	"math"
	"strings"

	"github.com/telemd/telemd/analysis/internal/signal"
	"github.com/telemd/telemd/telemetry"
)

// maxColumns bounds memory when a game puts ids in the names of its stats.
const maxColumns = 2048

// tally adds up the values that are present.
type tally struct{ sum, n float64 }

func (t *tally) add(v float64)        { t.sum, t.n = t.sum+v, t.n+1 }
func (t tally) plus(more tally) tally { return tally{t.sum + more.sum, t.n + more.n} }

// mean is NaN if there were no values, which fails every comparison.
func (t tally) mean() float64 {
	if t.n == 0 {
		return math.NaN()
	}
	return t.sum / t.n
}

// split tallies all frames, and apart from that those over budget.
type split struct{ all, slow tally }

func (s split) every() tally    { return s.all }
func (s split) over() tally     { return s.slow }
func (s split) inBudget() tally { return tally{s.all.sum - s.slow.sum, s.all.n - s.slow.n} }

func (s split) plus(more split) split { return split{s.all.plus(more.all), s.slow.plus(more.slow)} }

// column is a stat that some rule or explanation may need.
type column struct {
	// values belong to the batch in hand, and are nil if it lacks the stat.
	values []float32
	// last is the value in the last frame of the batch before.
	last            float64
	block, previous split
	info            telemetry.StatInfo
	index           int
	// bound is false while a rule has asked for the stat and no batch has held it.
	bound bool
}

// columns follows stats from batch to batch, wherever each one puts them.
type columns struct {
	byKey map[string]*column
	all   []*column
	// layout remembers the last batch's stats, so that the usual batch costs no
	// look-ups. It holds hashes, as most of a capture's names are of no use here.
	layout []placed
	seed   maphash.Seed
	// inBatch are the columns with values. from is the batch's first new frame,
	// at the one in hand, and summed the first not yet in the block's sums.
	inBatch          []*column
	from, at, summed int
	// slow lists the frames from summed on that are over budget.
	slow []int32

	position [3]*column
	game     *column
	// otherThreads can bound a frame in the game thread's place.
	otherThreads [3]*column
	// displayTimes are how long a picture stayed on screen, the better first.
	displayTimes []*column
}

type placed struct {
	hash   uint64
	column *column
}

func (c *columns) init() {
	c.byKey, c.seed = map[string]*column{}, maphash.MakeSeed()
	c.position = [3]*column{c.get("pos/x"), c.get("pos/y"), c.get("pos/z")}
	c.game, c.otherThreads = c.get("game_ms"), [3]*column{c.get("render_ms"), c.get("rhi_ms"), c.get("gpu_ms")}
	for _, name := range signal.DisplayTimes() {
		c.displayTimes = append(c.displayTimes, c.get(name))
	}
}

// get returns the column of a stat, which may never have values.
func (c *columns) get(name string) *column {
	key := strings.ToLower(name)
	if c.byKey[key] == nil {
		c.byKey[key] = &column{info: telemetry.Describe(key), index: len(c.all), last: math.NaN()}
		c.all = append(c.all, c.byKey[key])
	}
	return c.byKey[key]
}

// bind points the columns at the batch's values until release.
func (e *Evaluator) bind(b *telemetry.Batch, from int) {
	c := &e.columns
	c.from, c.at, c.summed = from, from, from
	for i := range b.Stats {
		stat := &b.Stats[i]
		hash := maphash.String(c.seed, stat.Name)
		if i == len(c.layout) {
			c.layout = append(c.layout, placed{hash: ^hash})
		}
		if c.layout[i].hash != hash {
			c.layout[i] = placed{hash, e.columnFor(stat)}
		}
		if col := c.layout[i].column; col != nil && col.values == nil && len(stat.Values) == len(b.FrameMS) {
			col.values = stat.Values
			c.inBatch = append(c.inBatch, col)
		}
	}
}

// columnFor returns a stat's column, or nil if nothing would read it.
func (e *Evaluator) columnFor(stat *telemetry.Stat) *column {
	key := strings.ToLower(stat.Name)
	col := e.columns.byKey[key]
	if col != nil && col.bound {
		return col
	}
	info := stat.Info()
	if col == nil && (len(e.columns.all) >= maxColumns || !isCost(info) && !e.isRead(key)) {
		return nil
	}
	key = strings.Clone(key)
	col = e.columns.get(key)
	col.bound, col.info = true, telemetry.StatInfo{
		Name: strings.Clone(info.Name), Unit: strings.Clone(info.Unit), Better: strings.Clone(info.Better), Parent: strings.Clone(info.Parent),
	}
	e.watchStat(key, col.info.Name, col)
	return col
}

func isCost(info telemetry.StatInfo) bool { return info.Unit == "ms" || info.Parent != "" }

func (c *columns) release() {
	for _, col := range c.all {
		col.last, col.values = col.valueAt(c.at), nil
	}
	c.inBatch = c.inBatch[:0]
}

// value returns a stat in the frame in hand. Absent is NaN, which fails every comparison.
func (e *Evaluator) value(col *column) float64 { return col.valueAt(e.columns.at) }

// displayMS returns the display time of the frame in hand, or NaN.
func (e *Evaluator) displayMS() float64 {
	for _, col := range e.columns.displayTimes {
		if ms := e.value(col); present(ms) {
			return ms
		}
	}
	return math.NaN()
}

func (col *column) valueAt(i int) float64 {
	if i < len(col.values) && isFinite(col.values[i]) {
		return float64(col.values[i])
	}
	return math.NaN()
}

func isFinite(v float32) bool {
	const exponent = 0xff << 23
	return math.Float32bits(v)&exponent != exponent
}

func present(v float64) bool { return !math.IsNaN(v) }

// sumUpTo adds the frames before end to the block's sums. It adds value by
// value to the running sum, since rounding would otherwise depend on the cuts.
func (c *columns) sumUpTo(end int) {
	if end <= c.summed {
		return
	}
	allSlow := len(c.slow) == end-c.summed
	for _, col := range c.inBatch {
		onlySlow := allSlow && col.block.slow == col.block.all
		sum, absent := col.block.all.sum, 0
		for _, v := range col.values[c.summed:end] {
			if isFinite(v) {
				sum += float64(v)
			} else {
				absent++
			}
		}
		col.block.all = tally{sum, col.block.all.n + float64(end-c.summed-absent)}
		if onlySlow {
			col.block.slow = col.block.all
			continue
		}
		slow := col.block.slow
		for _, i := range c.slow {
			if v := col.values[i]; isFinite(v) {
				slow.add(float64(v))
			}
		}
		col.block.slow = slow
	}
	c.summed, c.slow = end, c.slow[:0]
}

func (c *columns) nextBlock() {
	for _, col := range c.all {
		col.previous, col.block = col.block, split{}
	}
}

func (c *columns) forgetPrevious() {
	for _, col := range c.all {
		col.previous = split{}
	}
}

// readPosition keeps the last known place through frames that report none.
func (c *columns) readPosition(now *moment) {
	for axis, col := range c.position {
		if c.at < len(col.values) && isFinite(col.values[c.at]) {
			now.position[axis], now.placed = col.values[c.at], true
		}
	}
}
