package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// stats are one frame's values. Its time is frame_ms, else its busiest thread's, else 20.
type stats map[string]float64

// script writes a run frame by frame. Its target is 40 fps, so the budget is
// 25 ms, and 50 usual frames make a second.
type script struct {
	run         telemetry.Run
	config      *Config
	zone, phase string
	frames      []scriptedFrame
	events      []telemetry.Event
	scopes      []telemetry.Scope
	next        uint64
	clockMS     float64
	// parents are those that stats declare.
	parents map[string]string
}

type scriptedFrame struct {
	number      uint64
	startMS     float64
	ms          float32
	zone, phase string
	stats       stats
	events      []telemetry.Event
}

func newScript(settings ...string) *script {
	return &script{zone: "crypt", run: telemetry.Run{ID: "r1", Game: "keep", Build: "b1", Device: "pc", TargetFPS: 40, Settings: pairs(settings)}}
}

func pairs(list []string) map[string]string {
	m := map[string]string{}
	for pair := range slices.Chunk(list, 2) {
		m[pair[0]] = pair[1]
	}
	return m
}

func parseConfig(text string) (*Config, error) {
	decoder, config := yaml.NewDecoder(strings.NewReader(text)), &Config{}
	decoder.KnownFields(true)
	if err := decoder.Decode(config); err != nil {
		return nil, err
	}
	return config, config.Validate()
}

func mustConfig(t testing.TB, text string) *Config {
	t.Helper()
	config, err := parseConfig(text)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func (s *script) with(t testing.TB, config string) *script {
	s.config = mustConfig(t, config)
	return s
}

func (s *script) in(zone string) *script      { s.zone = zone; return s }
func (s *script) during(phase string) *script { s.phase = phase; return s }

// lose leaves a gap of some seconds.
func (s *script) lose(seconds int) *script {
	s.next, s.clockMS = s.next+uint64(50*seconds), s.clockMS+float64(1000*seconds)
	return s
}

// event happens in the next frame.
func (s *script) event(kind, name string, entity uint64, attrs ...string) *script {
	s.events = append(s.events, telemetry.Event{Kind: kind, Name: name, Entity: entity, Attrs: pairs(attrs)})
	return s
}

func (s *script) frame(values stats) *script {
	ms, given := values[telemetry.FrameStat]
	if !given {
		ms = max(values["game_ms"], values["gpu_ms"], 20)
	}
	for i := range s.events {
		s.events[i].Frame = s.next
	}
	s.frames = append(s.frames, scriptedFrame{s.next, s.clockMS, float32(ms), s.zone, s.phase, values, s.events})
	s.events, s.next, s.clockMS = nil, s.next+1, s.clockMS+float64(float32(ms))
	if s.run.Sampled {
		s.clockMS += 100 - float64(float32(ms))
	}
	return s
}

// vary plays for some seconds, asking for each frame by its index in the stretch.
func (s *script) vary(seconds float64, at func(i int) stats) *script {
	for i, end := 0, s.clockMS+1000*seconds; s.clockMS < end; i++ {
		s.frame(at(i))
	}
	return s
}

func (s *script) play(seconds float64, values stats) *script {
	return s.vary(seconds, func(int) stats { return values })
}

// every returns odd in one frame of each n, and usual in the others.
func every(n int, odd, usual stats) func(int) stats {
	return func(i int) stats {
		if i%n == n-1 {
			return odd
		}
		return usual
	}
}

// batch holds the frames from an index on, up to a count or a gap, and only the stats that they have.
func (s *script) batch(from, count int) *telemetry.Batch {
	first := s.frames[from]
	b := &telemetry.Batch{Run: s.run, FirstFrame: first.number, StartMS: first.startMS, Zone: first.zone, Phase: first.phase}
	columns, zone, phase := map[string][]float32{}, first.zone, first.phase
	frames := s.frames[from:min(from+count, len(s.frames))]
	for i, f := range frames {
		if f.number != b.EndFrame() {
			break
		}
		if f.zone != zone {
			b.Events = append(b.Events, telemetry.Event{Frame: f.number, Kind: "zone", Name: f.zone})
		}
		if f.phase != phase {
			b.Events = append(b.Events, telemetry.Event{Frame: f.number, Kind: "phase", Name: cmp.Or(f.phase, "play")})
		}
		zone, phase, b.FrameMS, b.Events = f.zone, f.phase, append(b.FrameMS, f.ms), append(b.Events, f.events...)
		if s.run.Sampled {
			b.TimeMS = append(b.TimeMS, f.startMS)
		}
		for name, v := range f.stats {
			if columns[name] == nil {
				columns[name] = slices.Repeat([]float32{telemetry.Absent()}, len(frames))
			}
			columns[name][i] = float32(v)
		}
	}
	delete(columns, telemetry.FrameStat)
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		b.Stats = append(b.Stats, telemetry.Stat{Name: name, Parent: s.parents[name], Values: columns[name][:len(b.FrameMS)]})
	}
	for _, scope := range s.scopes {
		if scope.Frame >= b.FirstFrame && scope.Frame < b.EndFrame() {
			b.Scopes = append(b.Scopes, scope)
		}
	}
	return b
}

// feed sends the run in batches of 60 frames, and calls after once each is in.
func (s *script) feed(after func(*Evaluator)) *Evaluator {
	e := New(s.run, s.config)
	for from := 0; from < len(s.frames); {
		b := s.batch(from, 60)
		e.Observe(b)
		after(e)
		from += len(b.FrameMS)
	}
	return e
}

func (s *script) findings() []analysis.Finding { return s.feed(func(*Evaluator) {}).Finish(false) }

// want checks the findings, each given as "rule subject@zone", and returns them.
func (s *script) want(t *testing.T, want ...string) []analysis.Finding {
	t.Helper()
	findings := s.findings()
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s %s@%s", f.Rule, f.Subject, f.Zone))
		if f.Title == "" || f.Detail == "" || f.Advice == "" || f.Causes == nil {
			t.Errorf("incomplete: %+v", f)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("findings are %q, want %q\n%+v", got, want, findings)
	}
	return findings
}

// says checks that a finding's text holds each of the phrases.
func says(t *testing.T, f analysis.Finding, phrases ...string) {
	t.Helper()
	text := f.Title + " | " + f.Detail + " | " + f.Advice
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in: %s", phrase, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func causes(f analysis.Finding) string {
	var parts []string
	for _, c := range f.Causes {
		parts = append(parts, fmt.Sprintf("%s %s %.1f", c.Name, c.Kind, c.MS))
	}
	return strings.Join(append(parts, fmt.Sprintf("rest %.1f", max(f.UnexplainedMS, 0))), ", ")
}
