package capture

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"regexp"

	"github.com/telemd/telemd/internal/lib/text"
)

// These bound the memory that a trace takes, whatever its size.
const (
	maxTraceThreads = 1 << 12
	nameTableBytes  = 16 << 20
	// subjectTableBytes also holds the attributes of an export's events.
	subjectTableBytes = 48 << 20
	maxTallies        = 1 << 18
	maxOpenScopes     = 1 << 18
	// maxTraceNS leaves room to add two times, and passes a clock that counts from 1970.
	maxTraceNS = 4e18
)

// otherName stands for the names that there was no room for.
const otherName = "(other)"

// trace gathers the events of a profiler's file in any order, and gives them back by time.
type trace struct {
	problems
	// records are whole, while halves wait to be paired.
	records, halves sorter
	added           uint32
	// first and last are the times at which the trace starts and ends.
	first, last int64

	names, subjects textTable
	threads         []traceThread
	threadByID      map[string]uint32
	tallies         map[tallyKey]*tally
	// counters has the names of the counters, as they first came.
	counters  []uint32
	isCounter map[uint32]bool

	// export is set if telemd wrote the trace.
	export *exportHeader
	// overlapAdvice ends a warning with why scopes of this format may fail to nest.
	overlapAdvice string
}

type traceThread struct{ id, name string }

// tally sums up the scopes, or the instants, of one name on one thread.
type tally struct {
	count       int
	totalNS     float64
	first, last int64
}

type tallyKey struct {
	thread, name uint32
	kind         recordKind
}

func newTrace() *trace {
	return &trace{
		first: math.MaxInt64, last: math.MinInt64,
		names: newTextTable(nameTableBytes, otherName, scopeName), subjects: newTextTable(subjectTableBytes, "", cleanName),
		threadByID: map[string]uint32{}, tallies: map[tallyKey]*tally{}, isCounter: map[uint32]bool{},
	}
}

// thread returns the index of the thread with an id, and false if there is no room for it.
func (t *trace) thread(id []byte) (uint32, bool) {
	index, known := t.threadByID[string(id)]
	switch {
	case known:
	case len(t.threads) == maxTraceThreads:
		t.note(0, "%s left out for being on a thread beyond the first 4,096", "event", "")
		return 0, false
	default:
		index = uint32(len(t.threads))
		t.threadByID[string(id)], t.threads = index, append(t.threads, traceThread{id: text.String(id)})
	}
	return index, true
}

// add takes a record in. Unless it has an order, that of the file settles ties.
func (t *trace) add(r record) {
	t.added++
	r.order = cmp.Or(r.order, t.added)
	t.first, t.last = min(t.first, r.start), max(t.last, r.end())
	switch r.kind {
	case beginRecord, endRecord:
		t.halves.add(r)
		return
	case counterRecord:
		if !t.isCounter[r.name] {
			t.isCounter[r.name], t.counters = true, append(t.counters, r.name)
		}
	case scopeRecord, instantRecord:
		t.count(r)
	}
	t.records.add(r)
}

func (t *trace) count(r record) {
	key := tallyKey{r.thread, r.name, r.kind}
	sum := t.tallies[key]
	if sum == nil {
		if len(t.tallies) == maxTallies {
			return
		}
		sum = &tally{first: r.start, last: r.end()}
		t.tallies[key] = sum
	}
	sum.count, sum.totalNS = sum.count+1, sum.totalNS+float64(r.length)
	sum.first, sum.last = min(sum.first, r.start), max(sum.last, r.end())
}

// finish pairs each start with its end, and sorts the trace.
func (t *trace) finish(ctx context.Context) error {
	if err := t.halves.finish(); err != nil {
		return err
	}
	stacks, depth := make([][]record, len(t.threads)), 0
	err := t.halves.each(ctx, func(half record) error {
		stack := stacks[half.thread]
		switch {
		case half.kind == beginRecord && depth == maxOpenScopes:
			return fmt.Errorf("%d scopes start (B) and never end (E); give each its end, on the same pid and tid", depth)
		case half.kind == beginRecord:
			stacks[half.thread], depth = append(stack, half), depth+1
		case len(stack) == 0:
			t.note(0, "%s left out for having an end and no start", "scope", "")
		default:
			whole := stack[len(stack)-1]
			whole.kind, whole.length, whole.subject = scopeRecord, half.start-whole.start, cmp.Or(whole.subject, half.subject)
			stacks[half.thread], depth = stack[:len(stack)-1], depth-1
			t.add(whole)
		}
		return nil
	})
	for _, stack := range stacks {
		for _, open := range stack {
			t.addOpen(0, open)
		}
	}
	t.halves = sorter{}
	if t.names.isFull {
		t.warn("it has more distinct names than can be held, so the later ones are " + otherName + "; keep ids out of names")
	}
	if t.subjects.isFull {
		t.warn("it has more distinct subjects than can be held, so the later ones are left out")
	}
	t.names.index, t.subjects.index = nil, nil
	return cmp.Or(err, t.records.finish())
}

// addOpen takes in a scope that never ended.
func (t *trace) addOpen(line int, r record) {
	t.note(line, "%s still open when the trace stops, and taken to last until then", "scope", t.names.texts[r.name])
	r.kind, r.length = openRecord, maxTraceNS
	t.first, t.last = min(t.first, r.start), max(t.last, r.start)
	t.records.add(r)
}

// layout finishes the trace, finds its frames, and says how to read them.
func (t *trace) layout(ctx context.Context, p *probe) (*layout, error) {
	if err := t.finish(ctx); err != nil {
		return nil, err
	}
	framed, err := t.findFrames(ctx, p.opts.FrameScope)
	if err != nil {
		return nil, err
	}
	stats, err := framed.chooseStats(ctx)
	if err != nil {
		return nil, err
	}
	l := &layout{format: p.format.name, column: framed.column(), isTrace: true, hasFrameScope: t.export == nil, warnings: t.warnings()}
	if t.export != nil {
		l.run, l.hasPhases = t.export.Run, true
	}
	// The file is not read again, and only out can stop the reading.
	l.read = func(_ io.Reader, out *rows) error { return framed.read(context.Background(), stats, out) }
	return l, nil
}

// scan returns a trace's bytes for the one pass that reads them, which is most of the work.
func (p *probe) scan(ctx context.Context) io.Reader {
	raw, done := p.in.raw(ctx, 0), int64(0)
	return readerFunc(func(into []byte) (int, error) {
		n, err := raw.Read(into)
		done += int64(n)
		if p.opts.Progress != nil {
			p.opts.Progress(done, p.in.size)
		}
		return n, err
	})
}

// nanoseconds converts a time of which unit ns make one. It reports false if that is no time.
func nanoseconds(v, unit float64) (int64, bool) {
	ns := math.Round(v * unit)
	if !(math.Abs(ns) < maxTraceNS) {
		return 0, false
	}
	return int64(ns), true
}

func inMS(ns int64) float64 { return float64(ns) / 1e6 }

// textTable numbers distinct texts, within a budget of bytes. Index 0 stands for all that come later.
type textTable struct {
	texts []string
	// index finds a text both as written and as tidied.
	index  map[string]uint32
	tidy   func(string) string
	room   int
	isFull bool
}

func newTextTable(room int, rest string, tidy func(string) string) textTable {
	return textTable{texts: []string{rest}, index: map[string]uint32{rest: 0}, tidy: tidy, room: room}
}

func (t *textTable) number(written []byte) uint32 {
	if i, known := t.index[string(written)]; known {
		return i
	}
	const entryBytes = 96
	tidied, cost := t.tidy(text.String(written)), len(written)+entryBytes
	i, known := t.index[tidied]
	switch {
	case known && tidied == numberedFrameName:
		// Each is written once, so remembering them would only use up the room.
		return i
	case t.room < cost:
		t.isFull = t.isFull || !known
		return i
	case !known:
		i = uint32(len(t.texts))
		t.texts, t.index[tidied] = append(t.texts, tidied), i
	}
	t.index[string(written)], t.room = i, t.room-cost
	return i
}

const numberedFrameName = "Frame"

var (
	// signature takes a function's name from MSVC's __FUNCSIG__.
	signature     = regexp.MustCompile(`^.*?\b__(?:cdecl|thiscall|stdcall|fastcall|vectorcall) ((?:operator ?\(\)|[^(])+)\(.*\)[ \w&]*$`)
	numberedFrame = regexp.MustCompile(`^Frame[ _#]+\d+$`)
)

// scopeName gives a scope the name that people know it by.
func scopeName(written string) string {
	if numberedFrame.MatchString(written) {
		return numberedFrameName
	}
	return orUnnamed(cleanName(cmp.Or(submatch(signature, written), written)))
}

func orUnnamed(name string) string { return cmp.Or(name, "(unnamed)") }
