package runformat

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// The categories of an export's events, by which it is read back.
const (
	frameCategory = "frame"
	spanCategory  = "span"
	eventCategory = "event"
	scopeCategory = "scope"
)

// soleKey is the key of a counter that is one stat.
const soleKey = "value"

var frameTrack = track{frameCategory, "Frames"}

// traceWriter writes a run in Chrome's trace event format.
type traceWriter struct {
	events *eventList
	header Header
	// held is the latest frame, which is written once it is known where the next starts.
	held        *frameSlice
	zone, phase span
	counters    []counter
	// values are the stats of the latest frame.
	values []float32
	scopes scopeLanes
}

type frameSlice struct {
	start, end ticks
	Frame      uint64  `json:"frame"`
	MS         float32 `json:"ms"`
	// Absent lists the stats that the frame before had, and this one lacks. A counter cannot say so.
	Absent []string `json:"absent,omitempty"`
}

// span is the stretch of one zone, or of one phase, so far.
type span struct {
	// kind is that of the event that starts it.
	kind  string
	track track
	name  string
	start ticks
}

// counter is the stats that share the first part of their names, each as a key.
type counter struct {
	name  string
	keys  []string
	stats []int
}

func newTraceWriter(out io.Writer, header Header) Writer {
	w := &traceWriter{
		events: newEventList(out), header: header, counters: groupCounters(header.Stats),
		zone:   span{kind: telemetry.EventZone, track: track{spanCategory, "Zone"}},
		phase:  span{kind: telemetry.EventPhase, track: track{spanCategory, "Phase"}},
		values: slices.Repeat([]float32{telemetry.Absent()}, len(header.Stats)),
	}
	run := header.Run
	w.events.add(event{Kind: metadataEvent, Name: "telemd_run", Args: header})
	w.events.add(event{Kind: metadataEvent, Name: "process_name", Args: map[string]string{
		"name": strings.Join(strings.Fields(run.Game+" "+run.Build+" "+run.Device), " "),
	}})
	for _, t := range []track{frameTrack, w.zone.track, w.phase.track} {
		w.events.numberOf(t)
	}
	return w
}

// groupCounters makes cpu/ai the key ai of the counter cpu, which takes a third of the bytes of a counter for each stat.
func groupCounters(stats []telemetry.StatInfo) (counters []counter) {
	indexes := map[string]int{}
	for i, stat := range stats {
		name, key, _ := strings.Cut(stat.Name, "/")
		if name == "" || key == "" || key == soleKey || key == name {
			name, key = stat.Name, soleKey
		}
		at, known := indexes[name]
		if !known {
			at, indexes[name], counters = len(counters), len(counters), append(counters, counter{name: name})
		}
		counters[at].keys, counters[at].stats = append(counters[at].keys, key), append(counters[at].stats, i)
	}
	return counters
}

func (w *traceWriter) Write(f *Frame) error {
	frame := &frameSlice{start: max(inTicks(f.TimeMS), 0), Frame: f.Number, MS: f.MS}
	if w.held != nil {
		// All that a frame holds is found by its start, so even one of 0 ms needs its own.
		frame.start = max(frame.start, w.held.start+1)
		w.addHeld(frame.start)
	}
	frame.end = max(inTicks(f.TimeMS+float64(f.MS)), frame.start+1)
	w.enter(&w.zone, f.Zone, frame.start)
	w.enter(&w.phase, f.Phase, frame.start)
	// A slow frame is hard to spot among slices, and stands out on a graph.
	w.events.add(event{Kind: counterEvent, Category: frameCategory, Name: telemetry.FrameStat, Start: frame.start.microseconds(), Args: map[string]float32{soleKey: f.MS}})
	w.addCounters(f.Values, frame)
	for _, e := range f.Events {
		if e.Kind != telemetry.EventZone && e.Kind != telemetry.EventPhase {
			w.addEvent(e, frame.start)
		}
	}
	w.scopes.add(w.events, f, frame, w.header.Run.Sampled)
	w.held = frame
	return w.events.err
}

func (w *traceWriter) addHeld(next ticks) {
	w.held.end = min(w.held.end, next)
	w.events.addSlice(frameTrack, "Frame", w.held.start, w.held.end, w.held)
}

// enter ends a span, if the frame that starts is in another.
func (w *traceWriter) enter(s *span, name string, start ticks) {
	if name != s.name {
		w.endSpan(s)
		s.name, s.start = name, start
		w.addEvent(telemetry.Event{Kind: s.kind, Name: name}, start)
	}
}

func (w *traceWriter) endSpan(s *span) {
	if s.name != "" {
		w.events.addSlice(s.track, s.name, s.start, w.held.end, nil)
	}
}

// addCounters writes the stats that changed.
func (w *traceWriter) addCounters(values []float32, frame *frameSlice) {
	changed := map[string]float32{}
	for _, c := range w.counters {
		for i, stat := range c.stats {
			switch value := values[stat]; {
			case value == w.values[stat]:
			case !telemetry.IsAbsent(value) && !math.IsInf(float64(value), 0):
				changed[c.keys[i]], w.values[stat] = value, value
			case !telemetry.IsAbsent(w.values[stat]):
				frame.Absent, w.values[stat] = append(frame.Absent, w.header.Stats[stat].Name), telemetry.Absent()
			}
		}
		if len(changed) > 0 {
			w.events.add(event{Kind: counterEvent, Name: c.name, Start: frame.start.microseconds(), Args: changed})
			clear(changed)
		}
	}
}

// addEvent writes an instant that is named KIND/NAME, on a track for its kind.
func (w *traceWriter) addEvent(e telemetry.Event, at ticks) {
	type details struct {
		// Kind is given where the name leaves it unclear.
		Kind string `json:"kind,omitempty"`
		// A viewer's numbers are floats, which do not hold every entity.
		Entity uint64            `json:"entity,omitempty,string"`
		Attrs  map[string]string `json:"attrs,omitempty"`
	}
	var args any
	switch {
	case strings.Contains(e.Kind, "/"):
		args = details{e.Kind, e.Entity, e.Attrs}
	case e.Entity != 0 || len(e.Attrs) > 0:
		args = details{"", e.Entity, e.Attrs}
	}
	w.events.addInstant(track{eventCategory, e.Kind + " events"}, e.Kind+"/"+e.Name, at, args)
}

func (w *traceWriter) Close() error {
	if w.held != nil {
		w.addHeld(w.held.end)
		w.endSpan(&w.zone)
		w.endSpan(&w.phase)
	}
	w.scopes.close(w.events)
	return w.events.close()
}
