package capture

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
)

// unreal reads the output of Unreal's CSV profiler. Its rows widen as stats
// appear, and only the header at the end of the file names them all.
type unreal struct {
	first, final *header
	// fromEngine is false for a file that another program has rewritten.
	fromEngine bool
	// live means that the end header is yet to be written.
	live bool
}

func openUnreal(ctx context.Context, p *probe) (*layout, error) {
	in, h, live := p.in, p.header, p.following
	u := &unreal{first: h, final: h, fromEngine: h.find("events") == 0, live: live}
	l := &layout{format: formatUnreal, column: "FrameTime", columns: h.names}
	l.read = func(raw io.Reader, out *rows) error { return u.read(&table{header: h, lines: in.lines(raw)}, out) }
	if !live {
		before, last, err := in.lastLines(ctx)
		if err != nil {
			return nil, err
		}
		if cells := text.Trim(h.Split(last, nil)); u.isMetadata(cells, h.startsHeader(h.Split(before, nil))) {
			l.run, l.warnings = unrealRun(unrealMetadata(cells))
			last = before
			if !startsUnrealMetadata(cells) {
				// The first release took this row for a frame. Ids hash the game too.
				l.identity, l.run.Game = firstReleaseReading(in, h), ""
			}
		} else if u.fromEngine {
			l.warnings = append(l.warnings, "no metadata at the end, as after a crash: give --build and --device yourself")
		}
		if h.startsHeader(h.Split(last, nil)) {
			u.final = newHeader(h.Dialect, last)
		}
	}
	if !u.final.has("frametime") {
		return nil, notCaptureError("an EVENTS column but no FrameTime column, so there are no frames to read")
	}
	if project := unrealProject(in.path); project != "" {
		l.run.Game = project
	}
	return l, nil
}

func (u *unreal) read(t *table, out *rows) error {
	frameTime, events := u.final.find("frametime"), u.final.find("events")
	stats := newUnrealStats(u.final, out)
	ended := false
	for t.next() {
		switch {
		case u.isMetadata(t.cells, t.followsRepeat):
			ended = true
			continue
		case ended:
			return fmt.Errorf("line %d follows the metadata that ends a capture; if the file holds more than one capture, save each in its own", t.lines.Number)
		case u.fromEngine && !t.lines.Terminated:
			t.dropCutRow(out)
			continue
		}
		if u.fromEngine && len(t.cell(0)) > 0 {
			u.rejoinEvents(t)
		}
		if u.fromEngine && u.final == u.first {
			stats.widen(len(t.cells), u.live, t.lines.Number, out)
		} else if !t.fits(out, len(u.final.names)) {
			continue
		}
		ms := t.number(frameTime)
		if !out.usable(t.lines.Number, ms, t.cell(frameTime)) {
			continue
		}
		t.fill(out, stats.columns)
		stats.derive(ms, out)
		t.markEvents(out, events)
		if err := out.emit(ms, len(t.cells)); err != nil {
			return err
		}
	}
	return t.finish(out)
}

// isMetadata knows the metadata row also after columns have been deleted, added
// or moved. All that may be left of it is the 1 that announces the end header.
func (u *unreal) isMetadata(cells [][]byte, followsHeader bool) bool {
	if starts := startsUnrealMetadata(cells); starts || u.fromEngine {
		return starts
	}
	return followsHeader && len(cells) == 1 && text.String(cells[0]) == "1" || slices.ContainsFunc(cells[min(len(cells), 1):], isEngineKey)
}

// rejoinEvents undoes the shift that a comma in an event causes in the oldest
// engines' rows. Text where a number belongs gives it away, as does a row wider than the end header.
func (u *unreal) rejoinEvents(t *table) {
	pieces := 1
	if u.final != u.first {
		pieces += max(len(t.cells)-len(u.final.names), 0)
	}
	for ; pieces < len(t.cells) && len(t.cells)-pieces >= len(u.first.names); pieces++ {
		if _, isNumber := t.Number(t.cells[pieces]); isNumber {
			break
		}
	}
	if pieces > 1 {
		t.cells = slices.Replace(t.cells, 0, pieces, bytes.Join(t.cells[:pieces], []byte{t.Delimiter}))
	}
}

// eventText drops the timestamp that may end an event.
func eventText(event []byte) string {
	name := text.String(event)
	if at := strings.LastIndex(name, "##"); at >= 0 && at+2 < len(name) && strings.Trim(name[at+2:], "0123456789.") == "" {
		return strings.TrimSpace(name[:at])
	}
	return name
}

// unrealIsUnfinished reports whether the engine is yet to write the file's last line.
func unrealIsUnfinished(ctx context.Context, p *probe) bool {
	_, last, err := p.in.lastLines(ctx)
	return err != nil || !startsUnrealMetadata(p.header.Split(last, nil))
}
