package capture

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// exportColumns says where the columns are that `telemd export --format csv` writes before the stats.
type exportColumns struct{ number, time, zone, phase, frameMS int }

// findExportColumns takes the first of each name, since a stat may have it too. A sampled run's rows are numbered as sample.
func findExportColumns(h *header) exportColumns {
	first := func(keys ...string) int {
		return slices.IndexFunc(h.keys, func(key string) bool { return slices.Contains(keys, key) })
	}
	return exportColumns{first("frame", "sample"), first("timems"), first("zone"), first("phase"), first("framems")}
}

func (c exportColumns) has(index int) bool {
	return slices.Contains([]int{c.number, c.time, c.zone, c.phase, c.frameMS}, index)
}

func isExportedCSV(h *header) bool { return !findExportColumns(h).has(-1) }

func openExportedCSV(_ context.Context, p *probe) (*layout, error) {
	in, h := p.in, p.header
	l := &layout{format: formatExportedCSV, column: telemetry.FrameStat, columns: h.names, hasPhases: true}
	l.run.Sampled = h.keys[findExportColumns(h).number] == "sample"
	l.read = func(raw io.Reader, out *rows) error {
		return readExportedCSV(&table{header: h, lines: in.lines(raw)}, out)
	}
	return l, nil
}

func readExportedCSV(t *table, out *rows) error {
	own, columns := findExportColumns(t.header), make([]column, len(t.names))
	for i, name := range t.names {
		if own.has(i) || name == "" {
			columns[i].ignored = true
		} else {
			columns[i] = newColumn(name, out.slot(named(asWritten(name))))
		}
	}
	now := clock{column: own.time, unitMS: 1}
	out.hasPlace = true
	for t.next() {
		ms := t.number(own.frameMS)
		if !t.fits(out, len(columns)) || !out.usable(t.lines.Number, ms, t.cell(own.frameMS)) {
			continue
		}
		now.advance(t, out)
		out.atMS = now.atMS
		out.zone = cleanName(asWritten(text.String(t.cell(own.zone))))
		out.phase = cleanName(strings.ToLower(asWritten(text.String(t.cell(own.phase)))))
		t.fill(out, columns)
		if err := out.emit(ms, len(t.cells)); err != nil {
			return err
		}
	}
	return t.finish(out)
}

// asWritten takes off the apostrophe that keeps a spreadsheet from running a text as a formula.
func asWritten(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && strings.ContainsRune("=+-@\t\r", rune(cell[1])) {
		return cell[1:]
	}
	return cell
}
