package capture

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

var errMangoNoFrameTimes = errors.New("this MangoHud log has no frametime column, as before version 0.6; " +
	"record it again with a newer MangoHud")

// A copy has more before its dot, as in " (1)" or " - Copy".
var mangoFileName = regexp.MustCompile(`^(.+)_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d[. (]`)

// mangoMemory names the columns that hold gibibytes.
var mangoMemory = map[string]string{
	"gpu_vram_used": "mem/vram", "ram_used": "mem/system", "swap_used": "mem/swap", "process_rss": "mem/process",
}

var mangoUnits = map[string]string{"load": "%", "temp": "°C", "power": "W", "clock": "MHz", "mhz": "MHz"}

// mangoHud reads a MangoHud log, whose header tells neither the unit of its
// frame times nor whether its rows are frames or samples.
type mangoHud struct {
	frameTime, fps, elapsed int
	// toMS turns a frametime into milliseconds.
	toMS    float64
	sampled bool
}

// isMangoHud also takes a log that has the system's line but no frame times, to say what it lacks.
func isMangoHud(_ context.Context, p *probe) bool {
	return p.findHeader(func(h *header) bool {
		return h.has("frametime") && !h.has("events") && (h.has("elapsed") && h.has("fps") || mangoSystemLine(h.preamble) >= 0)
	}) || !slices.ContainsFunc(p.candidates, mayBeUnreal) && slices.ContainsFunc(p.candidates, namesMangoSystem)
}

func openMangoHud(ctx context.Context, p *probe) (*layout, error) {
	in, h := p.in, p.header
	if h == nil {
		return nil, errMangoNoFrameTimes
	}
	m := &mangoHud{frameTime: h.find("frametime"), fps: h.find("fps"), elapsed: h.find("elapsed"), toMS: 1}
	l := &layout{format: formatMangoHud, column: "frametime", columns: h.names, run: mangoSystem(h.preamble)}
	l.read = func(raw io.Reader, out *rows) error { return m.read(&table{header: h, lines: in.lines(raw)}, out) }
	// The Deck's game mode logs every game under the overlay's own name.
	if program := submatch(mangoFileName, filepath.Base(in.path)); program != "mangoapp" {
		l.run.Game = program
	}
	opening := m.calibrate(in.headTable(h))
	// The first release knew samples only by a wide gap.
	identity := *l
	identity.run.Sampled = opening.differs()
	if mangoSystemLine(h.preamble) < 0 && m.hasOtherClock(in.headTable(h)) {
		// It has MangoHud's names, but not its clock of nanoseconds.
		plain, err := openCSV(ctx, p)
		if err == nil {
			plain.identity, plain.run.Game = &identity, l.run.Game
		}
		return plain, err
	}
	m.sampled = opening.differs() || opening.keepsInterval()
	l.identity, l.run.Sampled = &identity, m.sampled
	if l.run.Sampled {
		l.warnings = append(l.warnings, "sampled: the rows are not every frame, so hitches are not counted; set log_interval=0 to log them all")
	}
	if first := in.headTable(h); first.next() && first.lines.Terminated && math.IsNaN(first.number(m.elapsed)) {
		l.warnings = append(l.warnings, "it has no elapsed times, so its rows are taken for frames, though they may be samples")
	}
	return l, nil
}

// calibrate learns the unit from the opening rows, and returns their pace.
func (m *mangoHud) calibrate(t *table) (p pace) {
	var products []float64
	first, previous := math.NaN(), math.NaN()
	for n := 0; !openingIsOver(n, previous-first) && t.next(); n++ {
		frameTime, at := t.number(m.frameTime), t.number(m.elapsed)/1e6
		if product := frameTime * t.number(m.fps); product > 0 {
			products = append(products, product)
		}
		// In neither unit can a real frame be 100,000 times the gap before it.
		if gap := at - previous; gap > 0 && frameTime > 0 && frameTime < 1e5*gap {
			p.add(frameTime, gap)
		}
		previous = at
		if math.IsNaN(first) {
			first = at
		}
	}
	// fps x frametime is 1e3 in milliseconds and 1e6 in microseconds.
	if usual, _ := p.ratios(); median(products) > 3e4 || len(products) == 0 && usual > 10 {
		m.toMS = 1e-3
	}
	for i := range p.frames {
		p.frames[i] *= m.toMS
	}
	return p
}

// hasOtherClock reports whether elapsed, read as nanoseconds, leaves no time for the frames.
func (m *mangoHud) hasOtherClock(t *table) bool {
	nanoseconds := clock{column: m.elapsed, unitMS: 1e-6}
	opening := nanoseconds.openingPace(t, m.frameTime, func(v float64) float64 { return v * m.toMS })
	usual, _ := opening.ratios()
	return usual > 10
}

func (m *mangoHud) read(t *table, out *rows) error {
	columns := m.columns(t.names, out)
	origin, at := math.NaN(), 0.0
	// A sample repeats while a long frame lasts, so a frame may have begun as
	// early as the first appearance of the value before it.
	var value, valueSince, began, framesMS float64
	for t.next() {
		ms, now := t.number(m.frameTime)*m.toMS, t.number(m.elapsed)/1e6
		if !t.lines.Terminated && (len(t.cells) < len(t.names) || now <= at) {
			t.dropCutRow(out)
			continue
		}
		if !t.fits(out, len(t.names)) {
			continue
		}
		if now >= 0 && now <= maxElapsedMS {
			at = max(at, now)
			if math.IsNaN(origin) {
				origin = at
			}
			out.atMS = at - origin
		} else if !math.IsNaN(now) {
			out.noteImpossible(t.lines.Number, "elapsed="+text.String(t.cell(m.elapsed)))
		}
		if ms != value {
			value, valueSince, began = ms, at, valueSince
		}
		if !math.IsNaN(now) && ms > 2*(at-began)+1000 {
			out.note(t.lines.Number, "%s rejected for a frame time far longer than the time that passed, "+
				"as when MangoHud logs the machine's uptime", "row", text.String(t.cell(m.frameTime)))
			continue
		}
		if !out.usable(t.lines.Number, ms, t.cell(m.frameTime)) {
			continue
		}
		t.fill(out, columns)
		if out.atMS > 0 {
			framesMS += ms
		}
		if err := out.emit(ms, len(columns)); err != nil {
			return err
		}
	}
	if !m.sampled {
		out.checkSpan(framesMS, out.atMS)
	}
	return t.finish(out)
}

// maxElapsedMS is a year.
const maxElapsedMS = 365 * dayMS

func (m *mangoHud) columns(names []string, out *rows) []column {
	columns := make([]column, len(names))
	for i, name := range names {
		key := strings.ReplaceAll(strings.ToLower(name), " ", "_")
		unit := mangoUnits[key[strings.LastIndex(key, "_")+1:]]
		switch memory, isMemory := mangoMemory[key]; {
		case i == m.frameTime, i == m.fps, i == m.elapsed:
			columns[i].ignored = true
		case isMemory:
			columns[i] = newColumn(name, out.slot(named(memory)))
			columns[i].scale, columns[i].sentinel = 1024, 0
		default:
			columns[i] = newColumn(name, out.slot(telemetry.StatInfo{Name: cmp.Or(key, unnamed(i)), Unit: unit}))
			// A missing sensor reads 0, which only a load can truly be.
			if unit != "" && unit != "%" {
				columns[i].sentinel = 0
			}
		}
	}
	return columns
}

func namesMangoSystem(h *header) bool {
	return len(h.keys) >= 3 && slices.Equal(h.keys[:3], []string{"os", "cpu", "gpu"})
}

// mangoSystemLine returns the index of the line that names the system's fields, or -1.
func mangoSystemLine(preamble [][]byte) int {
	return slices.IndexFunc(preamble, func(line []byte) bool { return namesMangoSystem(newHeader(text.DialectOf(line), line)) })
}

func mangoSystem(preamble [][]byte) telemetry.Run {
	at := mangoSystemLine(preamble)
	if at < 0 || at+1 == len(preamble) {
		return telemetry.Run{}
	}
	dialect := text.DialectOf(preamble[at])
	var fields []string
	for _, cell := range dialect.Split(preamble[at+1], nil) {
		// Nothing is quoted, and a comma within a name has a space after it.
		if last := len(fields) - 1; last >= 0 && len(cell) > 1 && cell[0] == ' ' && preamble[at][3] != ' ' {
			fields[last] += ", " + text.String(cell)
		} else {
			fields = append(fields, text.String(cell))
		}
	}
	const gpu, ram = 2, 3
	isNumber := func(field string) bool { _, err := strconv.ParseUint(field, 10, 64); return err == nil }
	if extra := slices.IndexFunc(fields[min(ram, len(fields)):], isNumber); extra > 0 {
		fields = slices.Replace(fields, gpu, ram+extra, strings.Join(fields[gpu:ram+extra], ","))
	}
	system := map[string]string{}
	for i, name := range dialect.Strings(preamble[at]) {
		if i < len(fields) {
			system[strings.ToLower(name)] = fields[i]
		}
	}
	return telemetry.Run{
		Hardware: telemetry.Hardware{CPU: system["cpu"], GPU: system["gpu"], Driver: system["driver"], OS: system["os"]},
		Settings: map[string]string{"kernel": system["kernel"], "cpu_governor": system["cpuscheduler"]},
	}
}

// median returns the middle value, or NaN if there is none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}
