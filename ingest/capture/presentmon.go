package capture

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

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

func openPresents(ctx context.Context, file *probe) (*layout, error) {
	in, h := file.in, file.header
	p := &presentMon{key: newStreamKey(h)}
	l := &layout{format: file.format.name, columns: h.names}
	l.column, p.frameTime = presentFrameTime(h)
	if l.column == "" {
		return nil, errors.New("it has no frame time: none of MsBetweenPresents, FrameTime, or CPUBusy with CPUWait; " +
			"record it again with PresentMon's default columns")
	}
	streams, first, err := p.findStreams(&table{header: h, lines: in.lines(in.raw(ctx, 0))})
	if err != nil {
		return nil, err
	}
	if p.chosen, l.warnings, err = chooseStream(streams, file.opts.Process); err != nil {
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
	for i, value := range p.chosen.chains[0].first {
		if setting, ok := presentSettings[h.keys[i]]; ok {
			l.run.Settings[setting] = value
		}
	}
	if l.format == formatCapFrameXCSV {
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

// frameMS returns the row's frame time, or NaN.
func (p *presentMon) frameMS(t *table) (ms float64) {
	for _, i := range p.frameTime {
		ms += t.number(i)
	}
	return ms
}

func isPresentClock(key string) bool {
	return strings.Contains(key, "qpc") || strings.HasPrefix(key, "timein") || strings.HasPrefix(key, "cpustart") || key == "animationtime"
}

// presentClock returns the column that says when a row happened, or -1.
func presentClock(h *header) int { return slices.IndexFunc(h.keys, isPresentClock) }

// presentWait derives wait/present: the time in Present that lies within a frame's own time.
type presentWait struct {
	from, to int
	// rowEarly says that frames run from one Present's start to the next, so a row's wait lies in the next row's time.
	rowEarly bool
	earlier  float32
}

func newPresentWait(out *rows, betweenPresents bool) *presentWait {
	w := &presentWait{from: -1, rowEarly: betweenPresents, earlier: telemetry.Absent()}
	source := "wait/game"
	if betweenPresents {
		source = "msinpresentapi"
	}
	if slot, ok := out.slots[source]; ok {
		w.from, w.to = slot, out.slot(named("wait/present"))
	}
	return w
}

// derive adds the wait to the frame that was read.
func (w *presentWait) derive(out *rows) {
	if w.from < 0 {
		return
	}
	ms := out.values[w.from]
	if w.rowEarly {
		ms, w.earlier = w.earlier, ms
	}
	out.add(w.to, float64(ms))
}

// presentColumn maps a column of any version, or an array of CapFrameX's.
func presentColumn(name string, out *rows) column {
	key := fold(name)
	_, isSetting := presentSettings[key]
	if isSetting || isPresentClock(key) || slices.Contains(presentLabels, key) {
		return column{ignored: true}
	}
	info, zeroIsAbsent := named(name), false
	switch bare := strings.TrimPrefix(key, "ms"); bare {
	case "gpubusy", "gpuactive":
		info = named("gpu_ms")
	case "cpubusy", "cpuactive":
		// It holds every wait outside Present, so it is not game_ms.
		info = telemetry.StatInfo{Name: "MsCPUBusy", Unit: "ms", Better: telemetry.BetterLower}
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
