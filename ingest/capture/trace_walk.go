package capture

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/telemd/telemd/internal/lib/spans"
	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

const (
	// roundingNS is how far a time that was written in whole microseconds may be off.
	roundingNS = 1000
	// maxHeldScopes bounds those of one frame while it is gathered, and maxCarried those that go on into the next.
	maxHeldScopes = 4 * telemetry.MaxBatchScopes
	maxCarried    = 4096
)

// frameContent is what happened in one frame of a trace. It is valid during the call that visits it.
type frameContent struct {
	traceFrame
	// pieces are by thread, and each follows those that hold it.
	pieces   []piece
	instants []record
	// counters has each counter's latest value, by its name.
	counters map[uint32]float32
}

// piece is the part of a scope that lies within a frame.
type piece struct {
	thread, name, subject uint32
	startMS, ms, selfMS   float32
	// isFrame marks the scope that stands for the frame.
	isFrame bool
}

// walker deals a trace's records out to its frames.
type walker struct {
	*framedTrace
	report *problems
	visit  func(*frameContent) error

	next    int
	content frameContent
	// held are the scopes that start before the next frame, and may reach into this one.
	held []record
	lane []spans.Span
}

// walk visits each frame in turn, and reports what it has to leave out.
func (f *framedTrace) walk(ctx context.Context, report *problems, visit func(*frameContent) error) error {
	w := &walker{framedTrace: f, report: report, visit: visit, content: frameContent{counters: map[uint32]float32{}}}
	err := f.records.each(ctx, func(r record) error {
		for w.next < len(f.frames) && r.start >= w.until() {
			if err := w.endFrame(); err != nil {
				return err
			}
		}
		w.take(r)
		return nil
	})
	for err == nil && w.next < len(f.frames) {
		err = w.endFrame()
	}
	return err
}

// until is when the frame that is being gathered gives way to the next.
func (w *walker) until() int64 {
	if w.next+1 < len(w.frames) {
		return w.frames[w.next+1].start
	}
	last := w.frames[w.next]
	return max(last.end, last.start+1)
}

func (w *walker) take(r record) {
	const maxInstants = maxRowEventBytes / eventBytes
	isFrame := w.by == tallyKey{r.thread, r.name, r.kind}
	switch {
	case w.next == len(w.frames), isFrame && (r.kind == instantRecord || w.export != nil):
	case r.kind == counterRecord:
		w.content.counters[r.name] = r.value
	case r.kind == instantRecord && len(w.content.instants) < maxInstants:
		w.content.instants = append(w.content.instants, r)
	case r.kind == instantRecord:
		w.report.note(0, tooManyEvents, "event", w.names.texts[r.name])
	case w.export != nil || r.end() >= w.frames[w.next].start && !w.isThreadsBody(r):
		if r.kind == openRecord {
			r.length = w.last - r.start
		}
		w.held = append(w.held, r)
		if len(w.held) == maxHeldScopes {
			w.keepLongest(maxHeldScopes / 2)
		}
	}
}

// isThreadsBody knows a scope around all that a thread does, whose own time is idle and would grow with every hitch.
func (w *walker) isThreadsBody(r record) bool {
	const fewestFrames = 8
	first, last := w.frames[0], w.frames[len(w.frames)-1]
	return len(w.frames) >= fewestFrames && r.start <= w.frames[1].start && r.end() >= last.start && last.start > first.start
}

// keepLongest drops the shortest of the held scopes, whose time then counts as their parents' own.
func (w *walker) keepLongest(most int) {
	if len(w.held) <= most {
		return
	}
	slices.SortStableFunc(w.held, func(a, b record) int { return cmp.Compare(b.length, a.length) })
	noteCrowded(w.report, len(w.held)-most)
	w.held = w.held[:most]
	slices.SortFunc(w.held, compareRecords)
}

func noteCrowded(report *problems, count int) {
	for range count {
		report.note(0, "%s, the shortest, left out of frames that hold more than a batch can", "scope", "")
	}
}

func (w *walker) endFrame() error {
	c, until := &w.content, w.until()
	c.traceFrame, c.pieces = w.frames[w.next], c.pieces[:0]
	for _, r := range w.held {
		if p, isWithin := w.cut(r); isWithin {
			c.pieces = append(c.pieces, p)
		}
	}
	w.held = slices.DeleteFunc(w.held, func(r record) bool { return w.export != nil || r.end() <= until+roundingNS })
	w.keepLongest(maxCarried)
	w.nest()
	err := w.visit(c)
	c.instants = c.instants[:0]
	w.next++
	return err
}

// cut returns the part of a scope that lies in the frame. A scope that crosses
// frames is shared out, so that each frame shows what every thread did meanwhile.
func (w *walker) cut(r record) (p piece, isWithin bool) {
	frame := w.content.traceFrame
	p = piece{thread: r.thread, name: r.name, subject: r.subject}
	from, to := max(r.start, frame.start), min(r.end(), frame.end)
	switch {
	case w.export != nil:
		p.startMS, p.ms = cmp.Or(r.value, float32(inMS(r.start-frame.start))), float32(inMS(r.length))
		return p, math.Abs(float64(p.startMS)) <= maxFrameMS && p.ms <= maxFrameMS
	case r.thread == w.by.thread && r.start <= frame.start && r.end() >= frame.end && r.length > frame.end-frame.start:
		// It holds the frame, as a main loop or a level does.
		return p, false
	}
	p.startMS, p.ms = float32(inMS(from-frame.start)), float32(inMS(to-from))
	p.isFrame = w.by == tallyKey{r.thread, r.name, r.kind} && r.start == frame.start && r.end() == frame.end
	return p, to > from || r.length == 0 && to == from
}

// fitting leaves out the shortest of a frame's pieces until the rest take at most room bytes.
func (f *framedTrace) fitting(pieces []piece, room int, report *problems) []piece {
	if len(pieces)*mostScopeBytes <= room {
		return pieces
	}
	longestFirst := slices.SortedStableFunc(slices.Values(pieces), func(a, b piece) int { return cmp.Compare(b.ms, a.ms) })
	var size scopeSize
	over := slices.IndexFunc(longestFirst, func(p piece) bool { return size.add(f.scope(p)) > room })
	if over < 0 {
		return pieces
	}
	noteCrowded(report, len(pieces)-over)
	return longestFirst[:over]
}

func (f *framedTrace) scope(p piece) telemetry.Scope {
	return telemetry.Scope{
		Thread: f.threadNames[p.thread], Name: f.names.texts[p.name], Subject: text.Clip(f.subjects.texts[p.subject], telemetry.MaxNameBytes),
		StartMS: p.startMS, MS: p.ms,
	}
}

// nest orders the pieces as the wire does, and gives each its self time.
func (w *walker) nest() {
	c := &w.content
	rank := func(p piece) int {
		if p.isFrame {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(c.pieces, func(a, b piece) int {
		return cmp.Or(w.lanes[a.thread]-w.lanes[b.thread], cmp.Compare(a.startMS, b.startMS), cmp.Compare(b.ms, a.ms), rank(a)-rank(b))
	})
	kept := c.pieces[:0]
	for rest := c.pieces; len(rest) > 0; {
		count := 1
		for count < len(rest) && w.lanes[rest[count].thread] == w.lanes[rest[0].thread] {
			count++
		}
		kept, rest = w.nestLane(kept, rest[:count]), rest[count:]
	}
	c.pieces = kept
}

// nestLane appends to kept those of one thread's pieces that are not too deep.
func (w *walker) nestLane(kept, pieces []piece) []piece {
	w.lane = w.lane[:0]
	for _, p := range pieces {
		w.lane = append(w.lane, spans.Span{Start: float64(p.startMS), End: float64(p.startMS) + float64(p.ms)})
	}
	for range spans.Nest(w.lane) {
		w.report.note(0, "%s cut short for overlapping another on the same thread"+w.overlapAdvice, "scope", "")
	}
	for i, span := range w.lane {
		pieces[i].selfMS = float32(span.End - span.Start)
		if span.Parent >= 0 && span.Depth < telemetry.MaxScopeDepth {
			pieces[span.Parent].selfMS -= pieces[i].selfMS
		}
	}
	for i, p := range pieces {
		if w.lane[i].Depth >= telemetry.MaxScopeDepth {
			w.report.note(0, "%s left out for lying over 256 deep", "scope", w.names.texts[p.name])
			continue
		}
		p.selfMS = max(p.selfMS, 0)
		kept = append(kept, p)
	}
	return kept
}
