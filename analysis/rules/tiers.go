package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

const (
	maxSystems = 32
	// The tables of agents have a fixed size. A crowd that overflows them is
	// judged by the agents that found a place.
	agentSlots    = 512
	crossingSlots = 1024
)

// tierEvents follows agents from tier to tier, for tier-violation and tier-flapping.
type tierEvents struct {
	systems   map[string]*tierSystem
	agents    *[agentSlots]agentState
	crossings *[crossingSlots]crossing
}

// agentState is the last thing that forbids degrading an agent: its waking or its death.
type agentState struct {
	entity uint64
	wokeMS float64
	system uint32
	dead   bool
}

type tierSystem struct {
	name, key string
	id        uint32
	// tiers and minAwakeMS are as declared at version.
	tiers      []string
	minAwakeMS float64
	version    int

	violators []string
	flappers  []flapper
}

// move is one agent's change of tier.
type move struct {
	*telemetry.Event
	system               *tierSystem
	from, to             string
	fromAsleep, toAsleep bool
}

func (t *tierEvents) reset() {
	t.agents, t.crossings = nil, nil
	for _, system := range t.systems {
		system.flappers = nil
	}
}

func (t *tierEvents) observe(e *Evaluator, event *telemetry.Event) {
	switch event.Kind {
	case telemetry.EventTier:
		m := move{Event: event, system: t.system(e, event.Name), from: event.Attrs["from"], to: event.Attrs["to"]}
		if m.system == nil || m.to == "" || strings.EqualFold(m.from, m.to) {
			return
		}
		asleep := e.settings.TierViolation.SleepTiers
		m.fromAsleep, m.toAsleep = listed(asleep, m.from), listed(asleep, m.to)
		t.checkViolation(e, &m)
		if event.Entity == 0 || m.from == "" {
			return
		}
		if m.fromAsleep && !m.toAsleep {
			*t.agentState(event.Entity) = agentState{entity: event.Entity, system: m.system.id, wokeMS: e.now.startMS}
		}
		t.checkFlapping(e, &m)
	case telemetry.EventDeath:
		if system := t.systems[strings.ToLower(event.Name)]; system != nil && event.Entity != 0 {
			*t.agentState(event.Entity) = agentState{entity: event.Entity, system: system.id, dead: true}
		}
	case telemetry.EventSpawn, telemetry.EventDespawn:
		if t.agents != nil && t.agentState(event.Entity).entity == event.Entity {
			*t.agentState(event.Entity) = agentState{}
		}
	}
}

func (t *tierEvents) agentState(entity uint64) *agentState {
	if t.agents == nil {
		t.agents = new([agentSlots]agentState)
	}
	return &t.agents[mix(entity)%agentSlots]
}

// mix spreads ids over a table, even if they are addresses or share their low bits.
func mix(id uint64) uint64 {
	id = (id ^ id>>32) * 0x9e3779b97f4a7c15
	return id ^ id>>29
}

func (t *tierEvents) system(e *Evaluator, name string) *tierSystem {
	key := strings.ToLower(name)
	system := t.systems[key]
	if system == nil {
		if len(t.systems) >= maxSystems {
			return nil
		}
		if t.systems == nil {
			t.systems = map[string]*tierSystem{}
		}
		system = &tierSystem{name: strings.Clone(name), key: strings.Clone(key), id: uint32(len(t.systems) + 1)}
		t.systems[system.key] = system
	}
	if d := &e.declared; system.version != d.version {
		system.tiers = strings.FieldsFunc(d.values[key+tiersSuffix], func(r rune) bool { return r == ',' })
		system.minAwakeMS, system.version = 1000*d.number(key+minAwakeSuffix), d.version
	}
	return system
}

func (m *move) agent() string {
	if name := m.Attrs["agent"]; name != "" {
		return fmt.Sprintf("%.80s (%s %d)", name, m.system.name, m.Entity)
	}
	return fmt.Sprintf("%s %d", m.system.name, m.Entity)
}

func listed(words []string, word string) bool {
	return word != "" && slices.ContainsFunc(words, func(other string) bool { return sameWord(other, word) })
}

// sameWord ignores ASCII case and separators, so that HitReact is hit-react.
func sameWord(a, b string) bool {
	const separators = "-_ "
	for {
		for a != "" && strings.IndexByte(separators, a[0]) >= 0 {
			a = a[1:]
		}
		for b != "" && strings.IndexByte(separators, b[0]) >= 0 {
			b = b[1:]
		}
		if a == "" || b == "" {
			return a == b
		}
		if lower(a[0]) != lower(b[0]) {
			return false
		}
		a, b = a[1:], b[1:]
	}
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
