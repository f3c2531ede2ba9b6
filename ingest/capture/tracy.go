package capture

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"slices"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

const tracyExport = "export every zone with `tracy-csvexport -u FILE.tracy > FILE.csv` (-u is --unwrap; leave out -e, -g and -m)"

// pathStart matches a cell that starts a source file's path.
var pathStart = regexp.MustCompile(`^([A-Za-z]:|\.\.?)?[\\/]`)

func isTracy(h *header) bool {
	return h.has("name") && h.has("ns_since_start") && h.has("exec_time_ns") && !h.has("frametime")
}

// tracyRefusal says what is wrong with an export of Tracy's that has no zones' times, or returns nil.
func tracyRefusal(h *header) error {
	switch {
	case h.has("src_file") && h.has("total_ns"):
		return notCaptureError("this export of Tracy's has only totals, and so no frames; " + tracyExport)
	case h.has("src_file") && h.has("GPU execution time"):
		return notCaptureError("this export of Tracy's has only GPU zones, and so no frames; " + tracyExport)
	case h.has("src_file") && h.has("ns_since_start", "exec_time_ns"):
		return notCaptureError("this export of Tracy's lacks the column name, ns_since_start or exec_time_ns; " + tracyExport)
	case h.has("MessageName") && h.has("total_ns"):
		return notCaptureError("this export of Tracy's has only messages, and so no frames; " + tracyExport)
	}
	return nil
}

// tracyReader reads the rows of `csvexport --unwrap`, in which nothing is quoted.
type tracyReader struct {
	*trace
	rows *table
	// The columns. thread and value are -1 in older versions.
	name, file, line, start, length, thread, value int
	// location and text are those of the row before.
	location, text []byte
}

func openTracy(ctx context.Context, p *probe) (*layout, error) {
	h := p.header
	r := &tracyReader{
		trace: newTrace(), rows: &table{header: h, lines: p.in.lines(p.scan(ctx))},
		name: h.find("name"), file: h.find("src_file"), line: h.find("src_line"),
		start: h.find("ns_since_start"), length: h.find("exec_time_ns"), thread: h.find("thread"), value: h.find("value"),
	}
	r.overlapAdvice = "; an export made with -e has self times, which do not nest"
	if r.thread < 0 {
		r.overlapAdvice = "; Tracy before 0.10 does not say which thread a zone is on"
	}
	for r.rows.next() {
		r.rejoinCells()
		r.addRow()
	}
	if err := r.rows.finish(r); err != nil {
		return nil, err
	}
	return r.layout(ctx, p)
}

// rejoinCells puts together a name, a path or a text that the delimiter has split.
func (r *tracyReader) rejoinCells() {
	t := r.rows
	if r.file != r.name+1 || r.line != r.name+2 || r.start != r.name+3 || len(t.cells) <= r.start {
		return
	}
	join := func(from, to int) {
		if to-from > 1 {
			t.cells = slices.Replace(t.cells, from, to, bytes.Join(t.cells[from:to], []byte{t.Delimiter}))
		}
	}
	isNumber := func(i int) bool { return !math.IsNaN(t.number(i)) }
	// The source line, the start, the length and the thread come in a row. A plot has only the start.
	for line := r.line; line+1 < len(t.cells); line++ {
		isPlot := len(t.cell(line-1))+len(t.cell(line))+len(t.cell(line+2)) == 0
		isZone := isNumber(line) && isNumber(line+2) && !isNumber(line-1) && (r.thread < 0 || isNumber(line+r.thread-r.line))
		if !isNumber(line+1) || !isPlot && !isZone {
			continue
		}
		if line > r.line {
			file := line - 1
			if at := slices.IndexFunc(t.cells[r.file:line], pathStart.Match); at >= 0 {
				file = r.file + at
			}
			join(file, line)
			join(r.name, file)
		}
		break
	}
	if r.value == len(t.names)-1 {
		join(r.value, len(t.cells))
	}
}

func (r *tracyReader) addRow() {
	t := r.rows
	start, isTimed := nanoseconds(t.number(r.start), 1)
	length, hasLength := nanoseconds(t.number(r.length), 1)
	plotted := float32(math.NaN())
	if len(bytes.TrimSpace(t.cell(r.length))) == 0 {
		plotted = float32(t.number(r.value))
	}
	switch {
	case isTimed && !telemetry.IsAbsent(plotted):
		r.add(record{kind: counterRecord, start: start, name: r.names.number(t.cell(r.name)), value: plotted})
		return
	case !t.lines.Terminated && len(t.cells) <= max(r.length, r.thread):
		t.dropCutRow(r)
		return
	case !isTimed || !hasLength || length < 0:
		r.note(t.lines.Number, "%s dropped for lack of a valid start or length", "row", text.String(t.cell(r.name)))
		return
	}
	if thread, hasThread := r.trace.thread(bytes.TrimSpace(t.cell(r.thread))); hasThread {
		r.add(record{start: start, length: length, thread: thread, name: r.names.number(t.cell(r.name)), subject: r.subject()})
	}
}

// subject returns the zone's text. Tracy gives a zone that has none the text of the
// row before at the same place in the source, so a repeat cannot be trusted.
func (r *tracyReader) subject() uint32 {
	t := r.rows
	value := t.cell(r.value)
	if len(value) == 0 {
		return 0
	}
	location := slices.Concat(t.cell(r.name), t.cell(r.file), t.cell(r.line))
	if bytes.Equal(value, r.text) && bytes.Equal(location, r.location) {
		return 0
	}
	r.location, r.text = location, append(r.text[:0], value...)
	return r.subjects.number(value)
}
