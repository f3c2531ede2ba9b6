package capture

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// What `telemd export` adds to the format, so that a run is read back as it was.
const (
	exportHeaderName = "telemd_run"
	exportFrames     = "frame"
	exportEvents     = "event"
	exportScopes     = "scope"
	exportSpans      = "span"
)

// exportHeader is what an export says of its run.
type exportHeader struct {
	Run   telemetry.Run        `json:"run"`
	Stats []telemetry.StatInfo `json:"stats"`
	// frames are the scopes that stand for the run's frames.
	frames tallyKey
}

func (r *chromeReader) readExportHeader() {
	header := new(exportHeader)
	err := json.Unmarshal(r.event.args, header)
	if err == nil {
		err = header.Run.Validate()
	}
	if err != nil {
		r.warn("what it says of its run is damaged, and is left out: " + err.Error())
		header = new(exportHeader)
	}
	// It is another run than the one that was exported, which may be in the same daemon.
	header.Run.ID = ""
	r.export = header
	// These were tidied when they were first read, and an event's details must stay whole.
	r.names.tidy = func(name string) string { return orUnnamed(cleanName(name)) }
	r.subjects.tidy = func(subject string) string { return subject }
}

// addExported takes in one of an export's frames, events or scopes, and reports false for anything else.
func (r *chromeReader) addExported(rec record) bool {
	switch category := string(unquoted(r.event.category)); {
	case category == exportSpans:
		// These draw the zones and phases, which the events give too.
		return true
	case category == exportEvents && rec.kind == instantRecord:
		if len(r.event.args) > 0 {
			rec.subject = r.subjects.number(r.event.args)
		}
	case category == exportFrames && rec.kind == scopeRecord:
		// Absent lists the stats that have a value in the frame before, and none in this one.
		args := struct {
			MS     float32
			Absent []string
		}{MS: float32(inMS(rec.length))}
		if len(r.event.args) > 0 && json.Unmarshal(r.event.args, &args) != nil {
			r.note(0, "%s with damaged args", "frame", "")
		}
		for _, name := range args.Absent {
			r.add(record{kind: counterRecord, start: rec.start, name: r.names.number([]byte(name)), value: telemetry.Absent()})
		}
		rec.value, r.export.frames = args.MS, tallyKey{rec.thread, rec.name, rec.kind}
	case category == exportScopes && rec.kind == scopeRecord:
		r.restoreScope(&rec)
		rec.subject = r.subject()
	default:
		return false
	}
	r.add(rec)
	return true
}

// restoreScope gives a scope its own times back, if it was moved or cut to be drawn. It is then sorted to its frame's start.
func (r *chromeReader) restoreScope(rec *record) {
	r.eachArg(func(key []byte, value jsontext.Value) {
		ms, _ := strconv.ParseFloat(string(value), 64)
		switch isTime := math.Abs(ms) <= maxFrameMS; string(key) {
		case "frame_ts":
			rec.start, _ = microseconds(value)
		case "start_ms":
			if isTime {
				rec.value = float32(ms)
			}
		case "ms":
			if isTime && ms >= 0 {
				rec.length, _ = nanoseconds(ms, 1e6)
			}
		}
	})
}

// addExportedEvent adds an event that is named KIND/NAME, and whose details are JSON.
func addExportedEvent(out *rows, name, details string) {
	var event telemetry.Event
	event.Kind, event.Name, _ = strings.Cut(name, "/")
	var args struct {
		Kind   string            `json:"kind"`
		Entity uint64            `json:"entity,string"`
		Attrs  map[string]string `json:"attrs"`
	}
	if details != "" && json.Unmarshal([]byte(details), &args) != nil {
		out.note(0, "%s with damaged args", "event", name)
	}
	if rest, found := strings.CutPrefix(name, args.Kind+"/"); found {
		event.Kind, event.Name = args.Kind, rest
	}
	event.Entity, event.Attrs = args.Entity, args.Attrs
	switch alone := (telemetry.Batch{Run: telemetry.Run{ID: "a", Game: "a"}, FrameMS: []float32{0}, Events: []telemetry.Event{event}}); {
	case event.Kind == telemetry.EventZone:
		out.zone = event.Name
	case event.Kind == telemetry.EventPhase:
		out.phase = event.Name
	case alone.Validate() != nil:
		out.note(0, "%s left out for breaking the wire's limits", "event", text.Clip(name, 60))
	default:
		// JSON spends more on a map's entry than the wire does.
		out.keep(0, event, eventBytes+len(name)+2*len(details))
	}
}
