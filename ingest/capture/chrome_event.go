package capture

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/telemd/telemd/internal/lib/text"
)

// subjectKeys are the arguments that can say what a scope worked on, the likeliest first.
var subjectKeys = []string{"subject", "detail", "asset", "path", "file", "name"}

// chromeReader reads Chrome's trace events into a trace.
type chromeReader struct {
	*trace
	in    *jsontext.Decoder
	event chromeEvent
	// The rest is reused from one event to the next.
	args         jsontext.Decoder
	argsBytes    bytes.Buffer
	key, scratch []byte
}

// chromeEvent holds an event's fields as they are written. An absent one is empty.
type chromeEvent struct {
	name, category, phase, start, length, process, thread, id, args jsontext.Value
}

func (e *chromeEvent) reset() {
	for _, field := range [...]*jsontext.Value{&e.name, &e.category, &e.phase, &e.start, &e.length, &e.process, &e.thread, &e.id, &e.args} {
		*field = (*field)[:0]
	}
}

func (e *chromeEvent) field(key []byte) *jsontext.Value {
	switch string(key) {
	case "name":
		return &e.name
	case "cat":
		return &e.category
	case "ph":
		return &e.phase
	case "ts":
		return &e.start
	case "dur":
		return &e.length
	case "pid":
		return &e.process
	case "tid":
		return &e.thread
	case "id":
		return &e.id
	case "args":
		return &e.args
	}
	return nil
}

func (r *chromeReader) addEvent() {
	e := &r.event
	var kind recordKind
	switch phase := unquoted(e.phase); string(phase) {
	case "X":
		kind = scopeRecord
	case "B":
		kind = beginRecord
	case "E":
		kind = endRecord
	case "i", "I", "R":
		kind = instantRecord
	case "C":
		kind = counterRecord
	case "M":
		r.addMetadata()
		return
	default:
		// Writers open their list with an empty object, so that every event can start with a comma.
		if len(phase)+len(e.name) > 0 {
			r.note(0, "%s skipped for being on no thread's stack, as async spans and flows are", "event", "ph="+string(phase))
		}
		return
	}
	rec := record{kind: kind}
	var isTimed, hasLength bool
	rec.start, isTimed = microseconds(e.start)
	if kind == scopeRecord {
		rec.length, hasLength = microseconds(e.length)
	}
	if !isTimed || rec.length < 0 || kind == scopeRecord && !hasLength && len(e.length) > 0 {
		r.note(0, "%s dropped for lack of a valid ts or dur", "event", text.String(unquoted(e.name)))
		return
	}
	if kind == counterRecord {
		// An export's graph of frame times repeats its frames.
		if r.export == nil || string(unquoted(e.category)) != exportFrames {
			r.addCounters(rec)
		}
		return
	}
	var hasThread bool
	if rec.thread, hasThread = r.eventThread(); !hasThread {
		return
	}
	if kind != endRecord {
		rec.name = r.names.number(unquoted(e.name))
	}
	switch {
	case r.export != nil && r.addExported(rec):
	case kind == instantRecord:
		r.add(rec)
	case kind == scopeRecord && !hasLength:
		r.addOpen(0, rec)
	default:
		rec.subject = r.subject()
		r.add(rec)
	}
}

func (r *chromeReader) eventThread() (uint32, bool) {
	r.scratch = append(append(append(r.scratch[:0], unquoted(r.event.process)...), '/'), unquoted(r.event.thread)...)
	return r.thread(r.scratch)
}

// eachArg visits the members of the event's args.
func (r *chromeReader) eachArg(visit func(key []byte, value jsontext.Value)) {
	if len(r.event.args) > len("{}") && r.event.args.Kind() == '{' {
		r.argsBytes = *bytes.NewBuffer(r.event.args)
		r.args.Reset(&r.argsBytes, lenientJSON...)
		// The decoder of the file has checked these bytes already.
		_ = r.eachMember(&r.args, visit)
	}
}

func (r *chromeReader) subject() uint32 {
	best := len(subjectKeys)
	r.scratch = r.scratch[:0]
	r.eachArg(func(key []byte, value jsontext.Value) {
		if rank := slices.Index(subjectKeys[:best], string(key)); rank >= 0 && value.Kind() == '"' {
			best, r.scratch = rank, append(r.scratch[:0], unquoted(value)...)
		}
	})
	return r.subjects.number(r.scratch)
}

// addCounters makes a counter of each of the event's args.
func (r *chromeReader) addCounters(rec record) {
	name := unquoted(r.event.name)
	r.eachArg(func(key []byte, value jsontext.Value) {
		v, err := strconv.ParseFloat(string(unquoted(value)), 32)
		if err != nil || math.IsInf(v, 0) {
			r.note(0, "%s read as absent for not being a number", "counter value", text.String(name)+"="+text.String(value))
			v = math.NaN()
		}
		r.scratch = append(r.scratch[:0], name...)
		if len(r.event.id) > 0 {
			r.scratch = append(append(r.scratch, '/'), unquoted(r.event.id)...)
		}
		if len(key) > 0 && string(key) != "value" && !bytes.Equal(key, name) {
			r.scratch = append(append(r.scratch, '/'), key...)
		}
		rec.name, rec.value = r.names.number(r.scratch), float32(v)
		r.add(rec)
	})
}

func (r *chromeReader) addMetadata() {
	switch string(unquoted(r.event.name)) {
	case "thread_name":
		thread, hasThread := r.eventThread()
		r.eachArg(func(key []byte, value jsontext.Value) {
			if hasThread && string(key) == "name" {
				r.threads[thread].name = cleanName(text.String(unquoted(value)))
			}
		})
	case exportHeaderName:
		r.readExportHeader()
	}
}

// microseconds returns a time in ns. It reads the whole part by itself, since
// a float64 cannot hold the microseconds since 1970 with their decimals.
func microseconds(value jsontext.Value) (int64, bool) {
	written := string(unquoted(value))
	whole, fraction := written, "0"
	if dot := strings.IndexByte(written, '.'); dot >= 0 {
		whole, fraction = written[:dot], written[dot:]
	}
	us, err := strconv.ParseUint(whole, 10, 52)
	if err != nil || strings.ContainsAny(fraction, "eE") {
		us, fraction = 0, written
	}
	rest, err := strconv.ParseFloat(fraction, 64)
	ns, isTime := nanoseconds(rest, 1e3)
	ns += int64(us) * 1e3
	return ns, err == nil && isTime && ns < maxTraceNS
}
