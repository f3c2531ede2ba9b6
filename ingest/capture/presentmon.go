package capture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/telemd/telemd/ingest/capture/internal/text"
	"github.com/telemd/telemd/telemetry"
)

// presentSettings maps the columns that hold text about the game to settings.
var presentSettings = map[string]string{
	"presentmode": "present_mode", "runtime": "runtime", "presentruntime": "runtime", "resolution": "resolution",
}

// presentLabels are the other columns that hold no measurement.
var presentLabels = []string{
	"application", "processid", "swapchainaddress", "frametype", "gpu", "cpu", "processor", "os", "motherboard", "systemram",
	"basedriverversion", "driverpackage", "gpu#", "comment", "api",
}

// presentMon reads PresentMon's CSV, and that of the tools built on it: OCAT,
// FrameView and CapFrameX. Its rows interleave every process that presents.
type presentMon struct {
	// The frame time is the sum of the columns in frameTime.
	frameTime []int
	chosen    *stream
	key       streamKey
}

func openPresentMon(ctx context.Context, in *input, format string, h *header, process string) (*layout, error) {
	p := &presentMon{key: newStreamKey(h)}
	l := &layout{format: format, columns: h.names}
	if l.column, p.frameTime = presentFrameTime(h); l.column == "" {
		return nil, errors.New("it has no frame time: none of MsBetweenPresents, FrameTime, or CPUBusy with CPUWait; " +
			"record it again with PresentMon's default columns")
	}
	streams, first, err := countStreams(&table{header: h, lines: in.lines(in.raw(ctx, 0))}, p.key)
	if err != nil {
		return nil, err
	}
	if p.chosen, l.warnings, err = chooseStream(streams, process); err != nil {
		return nil, err
	}
	// OCAT describes the system on the file's first row alone, whoever's it is.
	field := func(names ...string) string {
		if i := h.find(names...); i >= 0 && i < len(first) && first[i] != "-" && first[i] != "NA" {
			return first[i]
		}
		return ""
	}
	l.run = telemetry.Run{
		Game:     p.chosen.application,
		Hardware: telemetry.Hardware{CPU: field("cpu", "processor"), GPU: field("gpu"), Driver: field("driver package"), OS: field("os")},
		Labels:   map[string]string{labelProcess: p.chosen.application, "comment": field("comment")},
		Settings: map[string]string{},
	}
	for i, value := range p.chosen.first {
		if setting, ok := presentSettings[h.keys[i]]; ok {
			l.run.Settings[setting] = value
		}
	}
	if format == formatCapFrameXCSV {
		l.run = overlay(l.run, capFrameXRun(capFrameXInfo(h.preamble)))
	}
	l.read = func(raw io.Reader, out *rows) error { return p.read(&table{header: h, lines: in.lines(raw)}, out) }
	return l, nil
}

// presentFrameTime prefers present to present, which most versions have.
func presentFrameTime(h *header) (name string, columns []int) {
	for _, name := range []string{"MsBetweenPresents", "FrameTime", "MsBetweenAppStart", "CPUBusy+CPUWait", "MsCPUBusy+MsCPUWait"} {
		columns = nil
		for part := range strings.SplitSeq(name, "+") {
			columns = append(columns, h.find(part))
		}
		if !slices.Contains(columns, -1) {
			return name, columns
		}
	}
	return "", nil
}

func (p *presentMon) read(t *table, out *rows) error {
	columns := make([]column, len(t.names))
	var settings []int
	for i, name := range t.names {
		columns[i] = presentColumn(cmp.Or(name, unnamed(i)), out)
		if _, ok := presentSettings[t.keys[i]]; ok {
			settings = append(settings, i)
		}
	}
	if len(p.frameTime) == 1 {
		columns[p.frameTime[0]].ignored = true
	}
	frameType, current, width := t.find("frametype"), make([][]byte, len(columns)), len(columns)
	var key []byte
	for t.next() {
		cut := !t.lines.Terminated && len(t.cells) < width
		width = len(t.cells)
		switch key = p.key.of(t, key); {
		case cut && len(t.cells) < len(columns):
			t.dropCutRow(out)
			continue
		case !p.key.isPresent(t):
			out.note(t.lines.Number, "%s skipped for not being a present", "line", text.String(t.cell(0)))
			continue
		case string(key) != p.chosen.key || !t.fits(out, len(columns)):
			continue
		}
		ms := 0.0
		for _, i := range p.frameTime {
			ms += t.number(i)
		}
		if !out.usable(t.lines.Number, ms, t.cell(p.frameTime[0])) {
			continue
		}
		t.fill(out, columns)
		for _, i := range settings {
			if cell := bytes.TrimSpace(t.cell(i)); len(cell) > 0 && !bytes.Equal(cell, current[i]) {
				if current[i] != nil {
					value := map[string]string{"value": cleanName(text.String(cell))}
					out.event(t.lines.Number, telemetry.EventSetting, presentSettings[t.keys[i]], value)
				}
				current[i] = bytes.Clone(cell)
			}
		}
		if kind := bytes.TrimSpace(t.cell(frameType)); len(kind) > 2 && !bytes.EqualFold(kind, []byte("application")) {
			out.note(0, "%s made by frame generation; judge pacing by MsBetweenDisplayChange, not by the frame times", "frame", text.String(kind))
			out.add(out.slot(telemetry.StatInfo{Name: "GeneratedFrame", Unit: "count"}), 1)
		}
		if err := out.emit(ms, len(columns)); err != nil {
			return err
		}
	}
	return t.finish(out)
}

// presentColumn maps a column of any version, or an array of CapFrameX's.
func presentColumn(name string, out *rows) column {
	key := fold(name)
	_, isSetting := presentSettings[key]
	isClock := strings.Contains(key, "qpc") || strings.HasPrefix(key, "timein") || strings.HasPrefix(key, "cpustart") || key == "animationtime"
	if isSetting || isClock || slices.Contains(presentLabels, key) {
		return column{ignored: true}
	}
	info, zeroIsAbsent := named(name), false
	switch bare := strings.TrimPrefix(key, "ms"); bare {
	case "gpubusy", "gpuactive":
		info = named("gpu_ms")
	case "cpubusy", "cpuactive":
		info = named("game_ms")
	case "cpuwait":
		info = named("wait/game")
	case "betweendisplaychange":
		// Version 1 writes 0 in the display columns of a frame that was never shown.
		info, zeroIsAbsent = telemetry.StatInfo{Name: "MsBetweenDisplayChange", Unit: "ms", Better: telemetry.BetterLower}, true
	case "untildisplayed", "displayedtime", "displaylatency":
		info, zeroIsAbsent = timer(name), true
	default:
		if bare != key || strings.HasSuffix(key, "latency") || slices.Contains([]string{"gputime", "gpuwait", "videobusy", "animationerror"}, key) {
			info = timer(name)
		}
	}
	if info.Unit == "ms" && strings.HasPrefix(info.Name, "ms") {
		info.Name = "Ms" + info.Name[2:]
	}
	c := newColumn(name, out.slot(info))
	if zeroIsAbsent {
		c.sentinel = 0
	}
	return c
}
