package capture

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

const (
	// maxFrameMS is as on the wire.
	maxFrameMS = dayMS
	// maxRowEventBytes keeps one frame's events well inside a batch.
	maxRowEventBytes = 400 << 10
	// eventBytes is the most that an event takes on the wire besides its text.
	eventBytes = 48
)

// layout is what a format learns about a file before it reads the frames.
type layout struct {
	format string
	// column names the source of the frame times.
	column string
	// columns are those of the first header, which a file has from its start.
	columns  []string
	run      telemetry.Run
	warnings []string
	// hasPhases means that the file says which frames are play, and hasFrameScope that a scope stands for its frames.
	hasPhases, hasFrameScope bool
	// isTrace means that the format has scopes.
	isTrace bool
	// read emits every frame in the file's raw bytes.
	read func(raw io.Reader, out *rows) error
	// identity, if set, is read for the run's id instead. Where a release read a
	// file otherwise, it is that reading, so that the file keeps its id.
	identity *layout
}

// rows receives a file's frames from its format, one at a time.
type rows struct {
	problems
	stats []telemetry.StatInfo
	slots map[string]int
	// bounds has an entry for each of stats.
	bounds []bounds
	// forID keeps the bad rows that the first release took for frames, since run ids hash them.
	forID bool

	// The frame being read. values has an entry for each of stats.
	ms     float32
	values []float32
	events []telemetry.Event
	scopes []telemetry.Scope
	// zone and phase are the frame's, if hasPlace says that the format gives them.
	zone, phase string
	hasPlace    bool
	// line and frameMS are those of the row being read, while ms is still the frame before.
	line    int
	frameMS float64
	// spoiled holds the slots of the sums that had an impossible part.
	spoiled []int
	// atMS places a sample, and is used in sampled runs alone.
	atMS float64
	// width, eventCost and fingerprint follow from the row as written, never from
	// names that the end of the file supplies, so a growing file has the same.
	width       int
	eventCost   int
	fingerprint uint64

	each func(*rows) error
}

// errEnough stops a pass that needs only the start of a file.
var errEnough = errors.New("enough rows were read")

// slot returns where a stat's value goes, adding the stat if it is new, or -1
// if there is no room. Names that differ only in case share a slot.
func (r *rows) slot(info telemetry.StatInfo) int {
	info.Name, info.Parent = cleanName(info.Name), cleanName(info.Parent)
	if strings.EqualFold(info.Name, telemetry.FrameStat) {
		info.Name = "column/" + info.Name
	}
	key := strings.ToLower(info.Name)
	if i, ok := r.slots[key]; ok {
		return i
	}
	if len(r.stats) == telemetry.MaxBatchStats {
		r.note(0, "%s beyond the limit of 8,192 stats left out", "column", info.Name)
		return -1
	}
	if r.slots == nil {
		r.slots = map[string]int{}
	}
	r.slots[key] = len(r.stats)
	r.stats, r.values = append(r.stats, info), append(r.values, telemetry.Absent())
	r.bounds = append(r.bounds, boundsOf(info))
	return len(r.stats) - 1
}

// add adds v to a slot, unless either is absent. It reports false for an impossible value, which it leaves out.
func (r *rows) add(slot int, v float64) bool {
	if slot < 0 || math.IsNaN(v) {
		return true
	}
	b := &r.bounds[slot]
	if (v < b.low || v > b.high) && !b.excuses(v, max(r.frameMS, float64(r.ms))) {
		r.noteImpossible(r.line, fmt.Sprintf("%s=%g", r.stats[slot].Name, v))
		return false
	}
	b.last = v
	if held := r.values[slot]; !telemetry.IsAbsent(held) {
		v += float64(held)
	}
	r.values[slot] = float32(v)
	return true
}

// event records something that happened in the frame being read.
func (r *rows) event(line int, kind, name string, attrs map[string]string) {
	if len(name) > telemetry.MaxNameBytes {
		r.note(line, "%s cut to 512 bytes", "event", "")
	}
	name = cleanName(name)
	r.keep(line, telemetry.Event{Kind: kind, Name: name, Attrs: attrs}, eventBytes+len(name)+len(attrs["value"]))
}

const tooManyEvents = "%s left out of a frame that has too many"

// keep adds an event that takes cost bytes, if the frame has room.
func (r *rows) keep(line int, event telemetry.Event, cost int) {
	if r.eventCost+cost > maxRowEventBytes {
		r.note(line, tooManyEvents, "event", event.Name)
		return
	}
	r.eventCost += cost
	r.events = append(r.events, event)
}

// usable starts a row. It reports whether ms can be a frame time, and counts the row as dropped if not.
func (r *rows) usable(line int, ms float64, cell []byte) bool {
	if ms >= 0 && ms <= maxFrameMS && (r.forID || !isWrapped(ms)) {
		r.line, r.frameMS = line, ms
		return true
	}
	r.note(line, "%s dropped for lack of a valid frame time", "row", text.String(cell))
	return false
}

// emit hands over the frame that was read, and starts the next.
func (r *rows) emit(ms float64, width int) error {
	r.ms, r.width = float32(ms), width
	r.mix(ms)
	absent := telemetry.Absent()
	for _, slot := range r.spoiled {
		r.values[slot] = absent
	}
	err := r.each(r)
	for i := range r.values {
		r.values[i] = absent
	}
	r.events, r.scopes, r.eventCost, r.spoiled = r.events[:0], r.scopes[:0], 0, r.spoiled[:0]
	return err
}

// mix folds a value into the fingerprint of the rows so far.
// Stored runs carry fingerprints, so the recipe can never change.
func (r *rows) mix(v float64) {
	if !math.IsNaN(v) {
		r.fingerprint = (bits.RotateLeft64(r.fingerprint, 23) ^ uint64(math.Float32bits(float32(v)))) * 0x9e3779b97f4a7c15
	}
}

// problems counts what was wrong with a file, by kind, so that no row is lost in silence.
type problems struct {
	kinds   []*problem
	remarks []string
}

type problem struct {
	format, noun string
	count, line  int
	example      string
}

// note counts a problem. The format's %s stands for the count and the noun.
func (p *problems) note(line int, format, noun, example string) {
	for _, kind := range p.kinds {
		if kind.format == format {
			kind.count++
			return
		}
	}
	p.kinds = append(p.kinds, &problem{format: format, noun: noun, count: 1, line: line, example: example})
}

// warn adds a warning about the file as a whole.
func (p *problems) warn(warning string) { p.remarks = append(p.remarks, warning) }

func (p *problems) warnings() []string {
	var warnings []string
	for _, kind := range p.kinds {
		var where []string
		if kind.line > 0 {
			where = append(where, fmt.Sprintf("line %d", kind.line))
		}
		if kind.example != "" {
			where = append(where, fmt.Sprintf("%.60q", kind.example))
		}
		warning := fmt.Sprintf(kind.format, plaintext.Counted(kind.count, kind.noun))
		switch {
		case len(where) > 0 && kind.count > 1:
			warning += " (the first: " + strings.Join(where, ", ") + ")"
		case len(where) > 0:
			warning += " (" + strings.Join(where, ", ") + ")"
		}
		warnings = append(warnings, warning)
	}
	return append(warnings, p.remarks...)
}
