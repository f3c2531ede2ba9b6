package capture

import (
	"cmp"
	"context"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"time"
)

const frapsClock = "Time (ms)"

var frapsFileName = regexp.MustCompile(`(?i)^(.+) (\d{4}-\d\d-\d\d \d\d-\d\d-\d\d)-\d+ frametimes\.`)

// isFRAPS looks at the rows too: other programs put each frame's own length under the same header.
func isFRAPS(_ context.Context, p *probe) bool {
	if !p.findHeader(func(h *header) bool { return h.has("frame") && h.has(frapsClock) && !h.has("frametime") }) {
		return false
	}
	// A doubt about the decimal mark is reported once the format is known.
	_ = p.header.learnDecimal(p.in)
	t, column := p.in.headTable(p.header), p.header.find(frapsClock)
	steps, rises, previous := 0, 0, math.NaN()
	for steps < sampleRows && t.next() {
		now := t.number(column)
		if !math.IsNaN(now - previous) {
			steps++
		}
		if now > previous {
			rises++
		}
		previous = now
	}
	return float64(rises) >= 0.8*float64(steps)
}

// openFRAPS reads a log of when each frame began, so its first row makes no frame.
func openFRAPS(_ context.Context, p *probe) (*layout, error) {
	in, h := p.in, p.header
	l := &layout{format: formatFRAPS, column: frapsClock, columns: h.names}
	l.read = func(raw io.Reader, out *rows) error { return readFRAPS(&table{header: h, lines: in.lines(raw)}, out) }
	if found := frapsFileName.FindStringSubmatch(filepath.Base(in.path)); found != nil {
		started, _ := time.ParseInLocation("2006-01-02 15-04-05", found[2], time.Local)
		l.run.Game, l.run.Started = found[1], started.UTC()
	}
	return l, nil
}

func readFRAPS(t *table, out *rows) error {
	counter, clock := t.find("frame"), t.find(frapsClock)
	columns := make([]column, len(t.names))
	for i, name := range t.names {
		if i == counter || i == clock || t.keys[i] == "delta(ms)" || t.isRowIndex(i) {
			columns[i].ignored = true
		} else {
			columns[i] = newColumn(name, out.slot(named(cmp.Or(name, unnamed(i)))))
		}
	}
	started := false
	var frame, at float64
	for t.next() {
		if !t.fits(out, len(columns)) {
			continue
		}
		previousFrame, previousAt := frame, at
		frame, at = t.number(counter), t.number(clock)
		ms := at - previousAt
		if ms > longTimerMS {
			// The clock wrapped.
			ms = math.NaN()
		}
		switch {
		case !started:
			started = true
		case !t.lines.Terminated && !(ms > 0):
			t.dropCutRow(out)
		case frame != previousFrame+1:
			out.note(t.lines.Number, "%s dropped for not following the frame before, so that no length can be worked out", "row", "")
		case out.usable(t.lines.Number, ms, t.cell(clock)):
			t.fill(out, columns)
			if err := out.emit(ms, len(columns)); err != nil {
				return err
			}
		}
	}
	return t.finish(out)
}
