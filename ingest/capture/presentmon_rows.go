package capture

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// gameFrameTypes are the values of FrameType that name no frame generator.
var gameFrameTypes = []string{"application", "repeated", "notset", "unspecified", "unknown", "<unknown>", "other", "n/a"}

// presentReader turns the chosen stream's rows into frames. With frame
// generation, PresentMon writes a row for each picture that a present put on
// screen, so a frame is held until the next row shows that it is complete.
type presentReader struct {
	*presentMon
	t       *table
	out     *rows
	columns []column
	wait    *presentWait
	// These are columns; a single one may be -1.
	frameType, appStart, clock int
	settings, displayTimes     []int
	// current holds the latest value of each of settings.
	current map[int][]byte

	// chain is the swap chain in use, and leftAtMS when each earlier one was left.
	chain    *chain
	leftAtMS map[*chain]float64
	playedMS float64

	held heldPresent
}

// heldPresent is the present whose values are in out.
type heldPresent struct {
	rows, generated int
	ms              float64
	clock           []byte
	// hasGameRow says that the row with the game's own timers has been read.
	hasGameRow bool
}

func (p *presentMon) read(t *table, out *rows) error {
	r := newPresentReader(p, t, out)
	var key []byte
	width := len(r.columns)
	for t.next() {
		cut := !t.lines.Terminated && len(t.cells) < width
		width, key = len(t.cells), p.key.of(t, key)
		switch c := p.chosen.chain(key); {
		case cut && len(t.cells) < len(r.columns):
			t.dropCutRow(out)
		case !p.key.isPresent(t):
			out.note(t.lines.Number, "%s skipped for not being a present", "line", text.String(t.cell(0)))
		case c != nil && t.fits(out, len(r.columns)):
			if err := r.row(c); err != nil {
				return err
			}
		}
	}
	return cmp.Or(r.emit(), t.finish(out))
}

func newPresentReader(p *presentMon, t *table, out *rows) *presentReader {
	r := &presentReader{
		presentMon: p, t: t, out: out, columns: make([]column, len(t.names)), current: map[int][]byte{}, leftAtMS: map[*chain]float64{},
		frameType: t.find("frametype"), appStart: t.find("msbetweenappstart"), clock: presentClock(t.header),
	}
	for i, name := range t.names {
		r.columns[i] = presentColumn(cmp.Or(name, unnamed(i)), out)
		if _, ok := presentSettings[t.keys[i]]; ok {
			r.settings = append(r.settings, i)
		}
		if bare := strings.TrimPrefix(t.keys[i], "ms"); (bare == "betweendisplaychange" || bare == "displayedtime") && r.columns[i].slot >= 0 {
			r.displayTimes = append(r.displayTimes, i)
		}
	}
	if len(p.frameTime) == 1 {
		r.columns[p.frameTime[0]].ignored = true
	}
	r.wait = newPresentWait(out, t.keys[p.frameTime[0]] == "msbetweenpresents")
	return r
}

func (r *presentReader) row(c *chain) error {
	t, ms := r.t, r.frameMS(r.t)
	generator := r.generator()
	// Only the game's own row has the game's timers; the others have 0 or nothing.
	// A run's id hashes the rows as they are written.
	extra := !r.out.forID && (generator != "" || t.number(r.appStart) == 0)
	if extra && !(ms > 0) {
		ms = 0
	}
	if !r.continuesPresent(ms, extra) {
		if err := r.emit(); err != nil {
			return err
		}
	}
	if !r.enter(c, ms) || !r.out.usable(t.lines.Number, ms, t.cell(r.frameTime[0])) {
		return nil
	}
	r.hold(ms, extra)
	r.noteSettings()
	if generator != "" {
		r.held.generated++
		r.out.note(0, "%s made by frame generation; a present counts once however many it shows, and smoothness is judged by display times",
			"frame", generator)
	} else if r.held.rows > r.held.generated+1 {
		r.out.note(t.lines.Number, "%s merged for repeating a present, as with frame generation; smoothness is judged by display times", "row", "")
	}
	return nil
}

// generator names what made the row's picture, or is empty if the game did.
func (r *presentReader) generator() string {
	kind := bytes.TrimSpace(r.t.cell(r.frameType))
	if len(kind) <= 2 || slices.ContainsFunc(gameFrameTypes, func(own string) bool { return bytes.EqualFold(kind, []byte(own)) }) {
		return ""
	}
	return text.String(kind)
}

// continuesPresent reports whether the row is another picture of the held
// present. Such rows repeat its times or, up to version 2.3.0, have none.
func (r *presentReader) continuesPresent(ms float64, extra bool) bool {
	held := &r.held
	if held.rows == 0 || held.hasGameRow && !extra {
		return false
	}
	return ms == held.ms && bytes.Equal(r.t.cell(r.clock), held.clock) || extra && ms == 0 || !held.hasGameRow && held.ms == 0
}

// hold reads the row into the held present, which keeps the game's timers and its longest picture.
func (r *presentReader) hold(ms float64, extra bool) {
	held, values := &r.held, r.out.values
	if held.rows == 0 {
		r.t.fill(r.out, r.columns)
	} else {
		earlier := slices.Clone(values)
		for i := range values {
			values[i] = telemetry.Absent()
		}
		r.t.fill(r.out, r.columns)
		for _, i := range r.displayTimes {
			slot := r.columns[i].slot
			if earlier[slot] > values[slot] || telemetry.IsAbsent(values[slot]) {
				values[slot] = earlier[slot]
			}
			earlier[slot] = values[slot]
		}
		if extra {
			copy(values, earlier)
		}
	}
	held.rows, held.ms, held.hasGameRow = held.rows+1, max(held.ms, ms), held.hasGameRow || !extra
	held.clock = append(held.clock[:0], r.t.cell(r.clock)...)
}

func (r *presentReader) emit() error {
	held := r.held
	if held.rows == 0 {
		return nil
	}
	r.held, r.playedMS = heldPresent{clock: held.clock}, r.playedMS+held.ms
	if held.generated > 0 {
		r.out.add(r.out.slot(telemetry.StatInfo{Name: "GeneratedFrame", Unit: "count"}), float64(held.generated))
	}
	r.wait.derive(r.out)
	return r.out.emit(held.ms, len(r.columns))
}

// enter moves to the row's swap chain, and reports whether the row is a frame.
func (r *presentReader) enter(c *chain, ms float64) bool {
	left := r.chain
	r.chain = c
	if left == nil || left == c {
		return true
	}
	r.leftAtMS[left] = r.playedMS
	r.out.event(r.t.lines.Number, telemetry.EventMarker, "swap chain "+c.address, nil)
	// On a return, the time since the chain's last present is no freeze: the other chain was playing.
	if leftAtMS, returns := r.leftAtMS[c]; returns && ms >= r.playedMS-leftAtMS {
		r.out.note(r.t.lines.Number, "%s left out for spanning the frames of another swap chain", "row", "")
		return false
	}
	return true
}

func (r *presentReader) noteSettings() {
	for _, i := range r.settings {
		cell := bytes.TrimSpace(r.t.cell(i))
		if len(cell) == 0 || bytes.Equal(cell, r.current[i]) {
			continue
		}
		if r.current[i] != nil {
			value := map[string]string{"value": cleanName(text.String(cell))}
			r.out.event(r.t.lines.Number, telemetry.EventSetting, presentSettings[r.t.keys[i]], value)
		}
		r.current[i] = bytes.Clone(cell)
	}
}
