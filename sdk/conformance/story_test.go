package conformance_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// The parts of a game.
const (
	daemonUp = iota
	daemonAway
	leaving
)

const (
	awkward    = "a \"quoted\" back\\slash, 100%\n\ttab \x01 <script> 🎮"
	hitchFrame = 100
)

type address struct{ server, nats, token string }

// story writes a game's script, and beside it the rows that must be stored.
type story struct {
	id    string
	env   map[string]string
	parts [leaving + 1]struct {
		text strings.Builder
		// surelyCut is a frame that is followed by enough to have its batch sent.
		surelyCut int
	}
	frames, stats, events []string

	part        int
	zone, phase string
	values      map[string]float64
	counters    []string
}

func newStory(id string, env map[string]string) *story {
	return &story{id: id, env: env, values: map[string]float64{}}
}

func (s *story) step(fields ...any) {
	encoded := make([]string, len(fields))
	for i, field := range fields {
		encoded[i] = strings.ReplaceAll(url.QueryEscape(fmt.Sprint(field)), "+", "%20")
	}
	s.parts[s.part].text.WriteString(strings.Join(encoded, " ") + "\n")
}

func row(fields ...any) string {
	texts := make([]string, len(fields))
	for i, field := range fields {
		texts[i] = fmt.Sprint(field)
	}
	return strings.Join(texts, " | ")
}

func cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }

func (s *story) set(name string, value float64) {
	s.step("set", name, value)
	s.values[strings.ToLower(cut(name, 512))] = value
}

func (s *story) count(name string, value float64) {
	s.step("count", name, value)
	s.values[name] += value
	s.counters = append(s.counters, name)
}

func (s *story) setZone(zone string) {
	s.step("zone", zone)
	s.zone = zone
}

func (s *story) setPhase(phase string) {
	s.step("phase", phase)
	s.phase = phase
}

func (s *story) event(kind, name string, entity int, attrs ...string) {
	fields, want := []any{"event", kind, name, entity}, map[string]string{}
	for pair := range slices.Chunk(attrs, 2) {
		fields, want[pair[0]] = append(fields, pair[0], pair[1]), cut(pair[1], 4096)
	}
	s.step(fields...)
	s.events = append(s.events, row(len(s.frames), kind, cut(name, 512), entity, want))
}

func (s *story) frame(ms float64) {
	s.step("frame", ms)
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		s.stats = append(s.stats, row(len(s.frames), name, s.values[name]))
	}
	s.frames = append(s.frames, row(len(s.frames), ms, s.zone, cmp.Or(s.phase, "play")))
	clear(s.values)
	for _, name := range s.counters {
		s.values[name] = 0
	}
}

func (s *story) idle(frames int, ms float64) {
	for range frames {
		s.frame(ms)
	}
}

// endPart plays on for two seconds of the run's time.
func (s *story) endPart() {
	s.parts[s.part].surelyCut = len(s.frames) - 1
	s.idle(100, 20)
	s.part++
}

func ownGame(sdk string, to address) *story {
	s := newStory("own-"+sdk, map[string]string{"TELEMD_BUILD": "stray"})
	s.step("open", to.server, to.nats, to.token, s.id, "keep", "cl-1", "high", "deck", 0)
	// This stops an SDK from measuring it, by which a busy machine would take the hitch's blame.
	s.step("set", "sched/run_queue", "nan")
	s.setZone("stairs")
	for frame := range hitchFrame + 10 {
		rebuildMS, ms := 1, 20.0
		if frame == hitchFrame {
			rebuildMS, ms = 350, 450
		}
		s.step("begin", "AI::Tick", "")
		s.step("begin", "Path::Rebuild", awkward)
		s.step("sleep", rebuildMS)
		s.step("end")
		s.step("end")
		if frame%3 == 0 {
			s.set("test/every_third", float64(frame)+0.25)
		}
		if frame%40 == 7 {
			s.count("test/counter", 2)
			s.count("test/counter", 1)
		}
		s.frame(ms)
	}
	s.endPart()

	s.setPhase("loading")
	s.idle(3, 400)
	s.setZone(awkward)
	s.setPhase("play")
	s.step("set", "test/nan", "nan")
	s.step("set", "test/inf", "inf")
	s.set("TEST/Every_Third", -1.5)
	s.set("test/"+awkward, 0)
	s.set("test/"+strings.Repeat("€", 300), 1)
	s.event("tier", "enemy", 88, "from", "low", "to", "hibernated")
	s.frame(20.5)
	s.event("marker", awkward, 0, awkward, awkward)
	s.frame(19.5)
	s.event("marker", strings.Repeat("€", 300), 0, "long", strings.Repeat("€", 2000))
	s.frame(20)
	s.endPart()

	s.setZone("crypt")
	s.idle(20, 20)
	s.event("death", "enemy", 88)
	s.step("dropped")
	s.values["dropped"] = 0
	s.frame(20)
	s.step("exit")
	return s
}

func experimentGame(sdk string, to address, deadAddr string) *story {
	id := "experiment-" + sdk
	s := newStory(id, map[string]string{
		"TELEMD_RUN_ID": id, "TELEMD_SERVER": to.server, "TELEMD_NATS_URL": to.nats, "TELEMD_TOKEN": to.token,
		"TELEMD_GAME": "crypt", "TELEMD_BUILD": "cl-2", "TELEMD_CONFIG": "", "TELEMD_KIND": "bench",
	})
	s.step("open", "http://"+deadAddr, "nats://"+deadAddr, "wrong", "beaten-"+sdk, "keep", "cl-1", "high", "deck", 16<<10)
	s.frame(20)
	s.endPart()

	for range 100 {
		// The time lets a background thread find that the daemon is away.
		s.step("sleep", 5)
		s.event("marker", "padding", 0, "text", strings.Repeat("x", 1000))
		s.frame(1000)
	}
	s.endPart()

	s.step("dropped")
	s.frame(20)
	s.step("exit")
	return s
}
