package capture

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"slices"

	"github.com/telemd/telemd/internal/lib/text"
)

const insightsExport = "export its events with `TimingInsights.ExportTimingEvents FILE.csv -columns=*`"

// neverEnded is how C runtimes write the end of a scope that is still open.
var neverEnded = regexp.MustCompile(`(?i)^\s*\+?(inf(inity)?|1\.#inf\w*)\s*$`)

// frameTracks are no threads. They only repeat where each frame starts and ends, and would grow with every hitch.
var frameTracks = []string{"Game Frames", "Rendering Frames"}

func hasTimingEvents(h *header) bool {
	return h.has("TimerId", "TimerName") && h.has("StartTime") && h.has("EndTime", "Duration")
}

func isInsights(h *header) bool {
	return hasTimingEvents(h) && h.has("TimerName") && h.has("ThreadId", "ThreadName") && !h.has("frametime")
}

// insightsRefusal says what is wrong with an export of Unreal Insights that cannot be read, or returns nil.
func insightsRefusal(h *header) error {
	switch {
	case hasTimingEvents(h):
		return notCaptureError("these timing events of Unreal Insights lack the timers' names or their threads; " + insightsExport)
	case h.has("name") && h.has("count") && h.has("incl") && h.has("excl"):
		return notCaptureError("these timer statistics of Unreal Insights are only totals, and so have no frames; " + insightsExport)
	case h.has("id") && h.has("name") && (h.has("group") && len(h.names) == 3 || h.has("type") && h.has("file") && h.has("line")):
		return notCaptureError("this is a list of Unreal Insights' threads or timers, and has no times; " + insightsExport)
	}
	return nil
}

func openInsights(ctx context.Context, p *probe) (*layout, error) {
	h, events := p.header, newTrace()
	threadID, threadName, timer := h.find("ThreadId", "ThreadName"), h.find("ThreadName"), h.find("TimerName")
	startTime, endTime, duration, depth := h.find("StartTime"), h.find("EndTime"), h.find("Duration"), h.find("Depth")
	events.overlapAdvice = "; a spreadsheet rounds the times, so use the file as Unreal Insights wrote it"
	t := &table{header: h, lines: p.in.lines(p.scan(ctx))}
	for t.next() {
		start, isTimed := nanoseconds(t.number(startTime), 1e9)
		length, hasLength := nanoseconds(t.number(duration), 1e9)
		if end, hasEnd := nanoseconds(t.number(endTime), 1e9); hasEnd && !hasLength {
			length, hasLength = end-start, end-start < maxTraceNS
		}
		isOpen := !hasLength && (neverEnded.Match(t.cell(endTime)) || neverEnded.Match(t.cell(duration)))
		switch {
		case slices.Contains(frameTracks, string(t.cell(threadName))):
			continue
		case len(t.cells) > len(h.names):
			events.note(t.lines.Number, "%s dropped for having more cells than the header", "row", "")
			continue
		case !t.lines.Terminated && len(t.cells) < len(h.names):
			t.dropCutRow(events)
			continue
		case !isTimed || !isOpen && (!hasLength || length < 0):
			events.note(t.lines.Number, "%s dropped for lack of a valid start or end", "row", text.String(t.cell(timer)))
			continue
		}
		thread, hasThread := events.thread(bytes.TrimSpace(t.cell(threadID)))
		if !hasThread {
			continue
		}
		if events.threads[thread].name == "" {
			events.threads[thread].name = cleanName(text.String(t.cell(threadName)))
		}
		r := record{start: start, length: length, thread: thread, name: events.names.number(t.cell(timer))}
		if level := t.number(depth); level >= 0 && level < math.MaxUint16 {
			r.order = uint32(level) + 1
		}
		if isOpen {
			events.addOpen(t.lines.Number, r)
		} else {
			events.add(r)
		}
	}
	if err := t.finish(events); err != nil {
		return nil, err
	}
	return events.layout(ctx, p)
}
