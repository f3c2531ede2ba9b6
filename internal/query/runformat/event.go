package runformat

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"math"
)

// ticks are eighths of a microsecond. The format's times are floats of
// microseconds, which hold these exactly, so no viewer rounds a child past its parent's end.
type ticks int64

const ticksPerMS = 8000

func inTicks(ms float64) ticks { return ticks(math.Round(ms * ticksPerMS)) }

func (t ticks) ms() float64 { return float64(t) / ticksPerMS }

func (t ticks) microseconds() float64 { return float64(t) / (ticksPerMS / 1000) }

// The kinds of event, which the format calls phases.
const (
	sliceEvent    = "X"
	instantEvent  = "i"
	counterEvent  = "C"
	metadataEvent = "M"
)

// event is one entry of Chrome's trace event format.
type event struct {
	Kind     string   `json:"ph"`
	Category string   `json:"cat,omitempty"`
	Name     string   `json:"name"`
	Process  int      `json:"pid"`
	Track    int      `json:"tid"`
	Start    float64  `json:"ts"`
	Length   *float64 `json:"dur,omitempty"`
	Args     any      `json:"args,omitempty"`
}

// eventList writes a trace's JSON, an event to a line. It keeps its first failure.
type eventList struct {
	out     *bufio.Writer
	encoder *json.Encoder
	tracks  map[track]int
	started bool
	err     error
}

// track is a row of the viewer. Its category keeps it apart from a game's thread of the same name.
type track struct{ category, name string }

func newEventList(out io.Writer) *eventList {
	l := &eventList{out: bufio.NewWriterSize(out, bufferBytes), tracks: map[track]int{}}
	l.encoder = json.NewEncoder(l.out)
	l.encoder.SetEscapeHTML(false)
	return l
}

func (l *eventList) add(e event) {
	separator := ","
	if !l.started {
		separator, l.started = "{\"traceEvents\":[\n ", true
	}
	e.Process, e.Track = 1, cmp.Or(e.Track, 1)
	_, err := l.out.WriteString(separator)
	l.err = cmp.Or(l.err, err, l.encoder.Encode(e))
}

// numberOf names a track when it is first used. Viewers show tracks in that order.
func (l *eventList) numberOf(t track) int {
	if l.tracks[t] == 0 {
		l.tracks[t] = len(l.tracks) + 1
		l.add(event{Kind: metadataEvent, Name: "thread_name", Track: l.tracks[t], Args: map[string]string{"name": t.name}})
	}
	return l.tracks[t]
}

func (l *eventList) addSlice(on track, name string, start, end ticks, args any) {
	l.add(event{
		Kind: sliceEvent, Category: on.category, Name: name, Track: l.numberOf(on),
		Start: start.microseconds(), Length: new((end - start).microseconds()), Args: args,
	})
}

func (l *eventList) addInstant(on track, name string, at ticks, args any) {
	l.add(event{Kind: instantEvent, Category: on.category, Name: name, Track: l.numberOf(on), Start: at.microseconds(), Args: args})
}

func (l *eventList) close() error {
	_, err := l.out.WriteString("]}\n")
	return cmp.Or(l.err, err, l.out.Flush())
}
