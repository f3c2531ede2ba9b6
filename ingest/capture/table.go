package capture

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// column says what becomes of one column's cells.
type column struct {
	name string
	// ignored columns hold text or clocks, or are read by the format itself.
	ignored bool
	// holdsText means that a cell which is no number is no fault.
	holdsText bool
	// slot receives the value times scale, and total the same; either may be -1.
	slot, total int
	scale       float64
	// sentinel is the value that stands for "not measured", or NaN.
	sentinel float64
}

func newColumn(name string, slot int) column {
	return column{name: name, slot: slot, total: -1, scale: 1, sentinel: math.NaN()}
}

// timer describes a time in ms that is outside the vocabulary, and so is not gated.
func timer(name string) telemetry.StatInfo { return telemetry.StatInfo{Name: name, Unit: "ms"} }

func named(name string) telemetry.StatInfo { return telemetry.StatInfo{Name: name} }

// unnamed stands in for the name of the column at an index.
func unnamed(index int) string { return fmt.Sprintf("unnamed/%d", index+1) }

// noter counts what is wrong with a file.
type noter interface {
	note(line int, format, noun, example string)
}

// table walks the rows below a header.
type table struct {
	*header
	lines *text.Lines
	cells [][]byte
	// followsRepeat means that the line before the row repeats the header.
	followsRepeat bool
}

// next moves to the next row, passing over any repeat of the header.
func (t *table) next() bool {
	t.followsRepeat = false
	for line, ok := t.lines.Next(); ok; line, ok = t.lines.Next() {
		if t.lines.Number > t.line {
			t.cells = text.Trim(t.Split(line, t.cells))
			if !t.startsHeader(t.cells) {
				return true
			}
			t.followsRepeat = true
		}
	}
	return false
}

// startsHeader reports whether cells begin with the header's names.
func (h *header) startsHeader(cells [][]byte) bool {
	return len(cells) >= len(h.names) && slices.EqualFunc(h.names, cells[:len(h.names)], func(name string, cell []byte) bool {
		return len(cell) >= len(name)/3 && strings.EqualFold(name, text.String(bytes.TrimPrefix(cell, []byte("\ufeff"))))
	})
}

// cell returns the row's cell at an index, or nil if it has none there.
func (t *table) cell(index int) []byte {
	if index < 0 || index >= len(t.cells) {
		return nil
	}
	return t.cells[index]
}

// number returns the value at an index, or NaN.
func (t *table) number(index int) float64 {
	v, _ := t.Number(t.cell(index))
	return v
}

// fits reports whether the row can be a frame of at most width cells, and counts it as dropped if not.
func (t *table) fits(out *rows, width int) bool {
	switch {
	case len(t.cells) > width:
		out.note(t.lines.Number, "%s dropped for having more cells than the header; "+
			"if the decimal mark is a comma, separate cells with semicolons", "row", "")
	case out.forID:
		return true
	case t.keys[0] != "events" && t.keys[0] != "application" && isTotal(t.cell(0)):
		out.note(t.lines.Number, "%s skipped for being a total, not a frame", "row", text.String(t.cell(0)))
	case t.keys[0] != "events" && len(t.cells) < width && bytes.Count(bytes.Join(t.cells, nil), []byte(`"`))%2 == 1:
		out.note(t.lines.Number, "%s dropped for being part of a row with a line break in quotes", "line", "")
	default:
		return true
	}
	return false
}

// isTotal knows the label of a row that someone added in a spreadsheet.
func isTotal(cell []byte) bool { return len(cell) > 2 && cell[0] > '9' && totalLabel.Match(cell) }

var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|average|avg|mean):? *$`)

func (t *table) dropCutRow(out noter) {
	out.note(t.lines.Number, "%s dropped at the end, where the file stops in mid-line", "row", "")
}

// fill reads the row's cells into the frame.
func (t *table) fill(out *rows, columns []column) {
	for i, cell := range t.cells[:min(len(t.cells), len(columns))] {
		c := &columns[i]
		if c.ignored {
			continue
		}
		v, ok := t.Number(cell)
		if !ok && !c.holdsText {
			out.note(t.lines.Number, "%s read as absent for not being a number", "cell", c.name+"="+text.String(cell))
		}
		out.mix(v)
		switch {
		case v == c.sentinel:
		case out.add(c.slot, v*c.scale):
			out.add(c.total, v*c.scale)
		case c.total >= 0:
			out.spoiled = append(out.spoiled, c.total)
		}
	}
}

// markEvents makes a marker of each event in a cell, which holds them as Unreal writes them.
func (t *table) markEvents(out *rows, index int) {
	for event := range bytes.SplitSeq(t.cell(index), []byte(";")) {
		if name := eventText(event); name != "" {
			out.event(t.lines.Number, telemetry.EventMarker, name, nil)
		}
	}
}

// finish returns the error that ended the rows, if it is one that loses more than the file's end.
func (t *table) finish(out noter) error {
	err := t.lines.Err()
	if err != nil && unlessCutShort(err) == nil {
		out.note(0, "%s cut short, as by a crash; the frames before the cut are kept", "gzip stream", "")
		return nil
	}
	return err
}
