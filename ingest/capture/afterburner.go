package capture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// Each row of Afterburner's log starts with its type and a date and time.
const (
	afterburnerTitle  = 0
	afterburnerGPUs   = 1
	afterburnerNames  = 2
	afterburnerUnit   = 3
	afterburnerSample = 80

	afterburnerClock      = 1
	afterburnerFirstValue = 2
)

var afterburnerStats = map[string]telemetry.StatInfo{
	"gpuusage":    {Name: "gpu_load", Unit: "%"},
	"cpuusage":    {Name: "cpu_load", Unit: "%"},
	"memoryusage": {Name: "mem/vram"},
	"ramusage":    {Name: "mem/system"},
	"frametime":   {Name: "Frametime", Unit: "ms", Better: telemetry.BetterLower},
}

func afterburnerType(h *header) float64 {
	if len(h.names) <= afterburnerFirstValue || math.IsNaN(parseTimeOfDay([]byte(h.names[afterburnerClock]))) {
		return math.NaN()
	}
	kind, _ := h.Number([]byte(h.names[0]))
	return kind
}

func isAfterburner(_ context.Context, p *probe) bool {
	// The second row of a game's own log may start with 2 and a time as well.
	isTitled := bytes.Contains(bytes.ToLower(p.in.head[:min(len(p.in.head), 4096)]), []byte("hardware monitoring log"))
	return p.findHeader(func(h *header) bool {
		return afterburnerType(h) == afterburnerNames && (isTitled || h.has("framerate", "frametime"))
	})
}

// afterburner reads MSI Afterburner's hardware monitoring log, whose rows are samples.
type afterburner struct {
	// column gives each sample's frame time, in unit.
	column, unit string
}

func openAfterburner(_ context.Context, p *probe) (*layout, error) {
	in, h := p.in, p.header
	// Frametime is the slowest frame of a sample's period, and so no usual frame.
	a, basis := &afterburner{"Framerate", "fps"}, "each is the mean frame of its period, from Framerate"
	switch {
	case p.opts.FrameColumn != "" && h.has(p.opts.FrameColumn):
		a, basis = &afterburner{p.opts.FrameColumn, p.opts.Unit}, "each is its period's "+p.opts.FrameColumn
	case !h.has("framerate") && h.has("frametime"):
		a, basis = &afterburner{"Frametime", "ms"}, "with no Framerate, each is Frametime, which seems to be the slowest frame of its period"
	case !h.has("framerate"):
		return nil, errors.New("this Afterburner log has neither Framerate nor Frametime; tick them under Monitoring, " +
			"and record it again with RivaTuner Statistics Server running")
	}
	l := &layout{format: formatAfterburner, column: a.column, columns: h.names, run: telemetry.Run{Sampled: true}}
	l.read = func(raw io.Reader, out *rows) error { return a.read(&table{header: h, lines: in.lines(raw)}, out) }
	l.warnings = []string{"sampled: Afterburner's rows are not frames, so hitches are not counted; " + basis}
	if strings.Count(h.names[afterburnerClock], ":") < 2 {
		l.warnings = append(l.warnings, "its times have lost their seconds, as in a spreadsheet, so its length is right only to a minute")
	}
	if a.column != p.opts.FrameColumn && h.has("frametime") {
		l.identity = firstReleaseReading(in, h)
	}
	if started, err := time.ParseInLocation("02-01-2006 15:04:05", h.names[afterburnerClock], time.Local); err == nil {
		l.run.Started = started.UTC()
	}
	if at := slices.IndexFunc(p.candidates, func(h *header) bool { return afterburnerType(h) == afterburnerGPUs }); at >= 0 {
		l.run.Hardware.GPU = strings.Join(p.candidates[at].names[afterburnerFirstValue:], ", ")
	}
	return l, nil
}

func (a *afterburner) read(t *table, out *rows) error {
	// Logging that starts again appends a session, which may have other columns.
	session, sessions := t.header, 1
	var units []string
	var columns []column
	var frameTime, slowestFrame int
	var slowestMS float64
	now := clock{column: afterburnerClock}
	for t.next() {
		switch t.number(0) {
		case afterburnerTitle, afterburnerGPUs:
			continue
		case afterburnerNames:
			session, units, columns, now.started = headerOf(t.Dialect, text.Strings(t.cells)), nil, nil, false
			sessions++
			out.event(t.lines.Number, telemetry.EventMarker, fmt.Sprintf("session %d", sessions), nil)
			continue
		case afterburnerUnit:
			units = append(units, text.String(t.cell(afterburnerFirstValue+1)))
			continue
		case afterburnerSample:
		default:
			out.note(t.lines.Number, "%s skipped for not being a sample", "line", text.String(t.cell(0)))
			continue
		}
		if columns == nil {
			frameTime, slowestFrame = session.find(a.column), session.find("frametime")
			columns = afterburnerColumns(session, units, frameTime, out)
		}
		if !t.lines.Terminated && len(t.cells) < len(columns) {
			t.dropCutRow(out)
			continue
		}
		if !t.fits(out, len(columns)) {
			continue
		}
		if v := t.number(frameTime); !(v > 0) {
			out.note(t.lines.Number, "%s left out for having no frame rate, as while no game runs", "sample", "")
			continue
		}
		ms := frameUnits[a.unit](t.number(frameTime))
		if !out.usable(t.lines.Number, ms, t.cell(frameTime)) {
			continue
		}
		now.advance(t, out)
		out.atMS = now.atMS
		t.fill(out, columns)
		if v := t.number(slowestFrame); v > slowestMS && v <= longTimerMS && slowestFrame != frameTime {
			slowestMS = v
		}
		if err := out.emit(ms, len(columns)); err != nil {
			return err
		}
	}
	if slowestMS > 0 {
		out.warn(fmt.Sprintf("the figures hide single frames; the stat Frametime has the slowest of each period, up to %.0f ms", slowestMS))
	}
	if sessions > 1 {
		out.warn(fmt.Sprintf("%d logging sessions, joined end to end with a marker at each", sessions))
	}
	return t.finish(out)
}

func afterburnerColumns(h *header, units []string, frameTime int, out *rows) []column {
	columns := make([]column, len(h.names))
	seen := map[string]int{}
	for i, name := range h.names {
		if i < afterburnerFirstValue || i == frameTime {
			columns[i].ignored = true
			continue
		}
		info := named(cmp.Or(name, unnamed(i)))
		if len(units) == len(h.names)-afterburnerFirstValue {
			info.Unit = text.Clip(units[i-afterburnerFirstValue], 16)
		}
		seen[h.keys[i]]++
		if n := seen[h.keys[i]]; n > 1 {
			info.Name = fmt.Sprintf("%s #%d", info.Name, n)
		} else if ours, ok := afterburnerStats[h.keys[i]]; ok && (ours.Unit != "" || info.Unit != "GB") {
			info = ours
		}
		columns[i] = newColumn(name, out.slot(info))
	}
	return columns
}
