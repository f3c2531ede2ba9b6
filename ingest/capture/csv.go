package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
)

// frameFlags is the way out of every doubt about a file's frame times.
const frameFlags = "--frame-column NAME --unit ms|s|us|fps"

// frameUnits turn a cell of the frame column into milliseconds.
var frameUnits = map[string]func(float64) float64{
	"ms":  func(v float64) float64 { return v },
	"s":   func(v float64) float64 { return v * 1e3 },
	"us":  func(v float64) float64 { return v / 1e3 },
	"fps": func(v float64) float64 { return 1e3 / v },
}

func (o Options) checkFrameColumn() error {
	switch {
	case o.Unit != "" && frameUnits[o.Unit] == nil:
		return fmt.Errorf("%q is not a unit of frame times; give --unit ms, s, us or fps", o.Unit)
	case (fold(o.FrameColumn) == "") != (o.Unit == ""):
		return errors.New("the frame column and its unit go together; give both, as " + frameFlags)
	}
	return nil
}

// inMilliseconds matches a name that says its unit, as in draw_ms, DrawMs or Draw (ms).
var inMilliseconds = regexp.MustCompile(`(?i:[^a-z]ms\W*$)|[a-z]Ms$`)

// isUnlikely reports whether times are too short or too long to be a game's frames in ms.
func isUnlikely(times []float64) bool {
	usual := median(times)
	return len(times) >= 4 && (usual < 0.25 || usual > 1000)
}

// overridesTool reports whether the options name a column or a unit that no tool's reader would take by itself.
func overridesTool(ctx context.Context, p *probe) bool {
	isToolsOwn := p.opts.Unit == "ms" && slices.Contains([]string{"frametime", "msbetweenpresents", "time(ms)"}, fold(p.opts.FrameColumn))
	return p.opts.FrameColumn != "" && !isToolsOwn && isCSV(ctx, p)
}

func isCSV(_ context.Context, p *probe) bool {
	return p.findHeader(func(h *header) bool { return h.has(cmp.Or(p.opts.FrameColumn, "FrameTime")) })
}

// plainCSV reads a table that no known tool wrote.
type plainCSV struct {
	frameTime int
	unit      string
	// clock is nil if the table has none.
	clock   *clock
	sampled bool
	kinds   []columnKind
}

func openCSV(_ context.Context, p *probe) (*layout, error) {
	in, h, name := p.in, p.header, p.opts.FrameColumn
	if name == "" || fold(name) == "frametime" {
		name = "FrameTime"
	}
	c := &plainCSV{frameTime: h.find(name), unit: cmp.Or(p.opts.Unit, "ms"), kinds: columnKinds(in, h)}
	times := c.firstTimes(in, h)
	if p.opts.Unit == "" && isUnlikely(times) {
		unit := "us"
		if median(times) < 1 {
			unit = "s"
		}
		return nil, fmt.Errorf("its FrameTime is about %.3g, which is unlikely to be ms; name the unit, as in --frame-column FrameTime --unit %s",
			median(times), unit)
	}
	c.clock, c.sampled = findClock(in, h, c.frameTime, frameUnits[c.unit])
	l := c.layout(in, h)
	l.column, l.run.Sampled = name, c.sampled
	if name == "FrameTime" && c.unit == "ms" {
		l.identity = firstReleaseReading(in, h)
	}
	l.warnings = c.doubts(h, times, p.opts.Unit != "")
	return l, nil
}

// firstReleaseReading is how the first release read any table with a FrameTime column.
func firstReleaseReading(in *input, h *header) *layout {
	l := (&plainCSV{frameTime: h.find("frametime"), unit: "ms", kinds: make([]columnKind, len(h.names))}).layout(in, h)
	l.format = formatUnreal
	return l
}

func (c *plainCSV) layout(in *input, h *header) *layout {
	return &layout{format: formatCSV, columns: h.names, read: func(raw io.Reader, out *rows) error {
		return c.read(&table{header: h, lines: in.lines(raw)}, out)
	}}
}

func (c *plainCSV) firstTimes(in *input, h *header) (times []float64) {
	for t := in.headTable(h); len(times) < sampleRows && t.next(); {
		if v := t.number(c.frameTime); !math.IsNaN(v) {
			times = append(times, frameUnits[c.unit](v))
		}
	}
	return times
}

// doubts says what was assumed about the file.
func (c *plainCSV) doubts(h *header, times []float64, wasNamed bool) (warnings []string) {
	name := h.names[c.frameTime]
	switch {
	case c.sampled:
		warnings = append(warnings, fmt.Sprintf("sampled: by the column %s%s, the rows are not every frame, so hitches are not counted; "+
			"log a row for each frame", h.names[c.clock.column], c.clock.describeUnit()))
	case c.clock == nil && c.unit == "fps":
		warnings = append(warnings, "it has no clock, so each row is taken for one frame; rates are often logged once a second, "+
			"and a column named time would tell")
	}
	if !wasNamed {
		warnings = append(warnings, "no tool that telemd knows wrote it, so "+name+" is taken for frame times in ms; "+
			"confirm or correct that with "+frameFlags)
	}
	if len(times) >= 16 && slices.IsSorted(times) && times[len(times)-1] > 1.5*median(times) && median(times) > 1.2*times[len(times)/4] {
		warnings = append(warnings, name+" only ever rises, as a running clock does; the frame column must hold each frame's own length")
	}
	if isPresentMon(h) {
		warnings = append(warnings, "with --frame-column it is read as a plain CSV, so the rows of every process count")
	}
	return warnings
}

func (c *plainCSV) read(t *table, out *rows) error {
	columns, events, toMS := c.columns(t.header, out), t.find("events"), frameUnits[c.unit]
	var now clock
	if c.clock != nil {
		now = *c.clock
	}
	var framesMS float64
	for t.next() {
		if startsUnrealMetadata(t.cells) || !t.fits(out, len(columns)) {
			continue
		}
		if c.clock != nil {
			now.advance(t, out)
			out.atMS = now.atMS
		}
		ms := toMS(t.number(c.frameTime))
		if !out.usable(t.lines.Number, ms, t.cell(c.frameTime)) {
			continue
		}
		t.fill(out, columns)
		t.markEvents(out, events)
		framesMS += ms
		if err := out.emit(ms, len(t.cells)); err != nil {
			return err
		}
	}
	if !c.sampled {
		out.checkSpan(framesMS, now.atMS)
	}
	return t.finish(out)
}

func (c *plainCSV) columns(h *header, out *rows) []column {
	columns := make([]column, len(h.names))
	for i, name := range h.names {
		name = cmp.Or(name, unnamed(i))
		switch {
		case i == c.frameTime, h.keys[i] == "events", h.isRowIndex(i):
			columns[i].ignored = true
		case c.kinds[i] == textColumn, c.kinds[i] == timeOfDayColumn:
			columns[i] = newColumn(name, out.slot(named(name)))
			columns[i].holdsText = true
		case c.kinds[i] == clockColumn:
			// It is no stat, but run ids hash it.
			columns[i] = newColumn(name, -1)
		case inMilliseconds.MatchString(name):
			columns[i] = newColumn(name, out.slot(timer(name)))
		case c.unit == "ms":
			// Games borrow names such as GPUTime, and then their unit too.
			columns[i] = newColumn(name, out.slot(unrealStat(name)))
		default:
			columns[i] = newColumn(name, out.slot(named(name)))
		}
	}
	return columns
}
