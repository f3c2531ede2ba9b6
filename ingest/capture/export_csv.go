package capture

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// The columns that `telemd export --format csv` starts with. A sampled run's first is sample.
var exportColumns = []string{"frame", "timems", "zone", "phase", "framems"}

const (
	exportTime = iota + 1
	exportZone
	exportPhase
	exportFrameMS
)

func isExportedCSV(h *header) bool {
	return len(h.keys) >= len(exportColumns) && (h.keys[0] == "frame" || h.keys[0] == "sample") &&
		slices.Equal(h.keys[1:len(exportColumns)], exportColumns[1:])
}

func openExportedCSV(_ context.Context, p *probe) (*layout, error) {
	in, h := p.in, p.header
	l := &layout{format: formatExportedCSV, column: telemetry.FrameStat, columns: h.names, hasPhases: true}
	l.run.Sampled = h.keys[0] == "sample"
	l.read = func(raw io.Reader, out *rows) error {
		return readExportedCSV(&table{header: h, lines: in.lines(raw)}, out)
	}
	return l, nil
}

func readExportedCSV(t *table, out *rows) error {
	columns := make([]column, len(t.names))
	for i, name := range t.names {
		if i < len(exportColumns) || name == "" {
			columns[i].ignored = true
		} else {
			columns[i] = newColumn(name, out.slot(named(asWritten(name))))
		}
	}
	now := clock{column: exportTime, unitMS: 1}
	out.hasPlace = true
	for t.next() {
		ms := t.number(exportFrameMS)
		if !t.fits(out, len(columns)) || !out.usable(t.lines.Number, ms, t.cell(exportFrameMS)) {
			continue
		}
		now.advance(t, out)
		out.atMS = now.atMS
		out.zone = cleanName(asWritten(text.String(t.cell(exportZone))))
		out.phase = cleanName(strings.ToLower(asWritten(text.String(t.cell(exportPhase)))))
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
