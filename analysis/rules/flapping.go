package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const ruleTierFlapping = "tier-flapping"

var tierFlappingRule = rule{
	id: ruleTierFlapping,
	defaults: func(s *Settings) {
		s.TierFlapping = tierFlappingSettings{Crossings: new(6.0), WindowS: new(10.0), MinAgents: new(8.0)}
	},
}

type tierFlappingSettings struct {
	Switch    `yaml:",inline"`
	Crossings *float64 `yaml:"crossings,omitempty" range:"3 1000"`
	WindowS   *float64 `yaml:"window_s,omitempty" range:"1 120"`
	MinAgents *float64 `yaml:"min_agents,omitempty" range:"1 100"`
}

const (
	maxFlappers = 128
	// Tiers that go by rank always have an agent or two trading places at an
	// edge, for a while. It takes many agents, or a few that keep at it.
	fewestPersistent  = 2
	persistentWindows = 1.5
)

// crossing counts one agent's crossings of one boundary since sinceMS.
type crossing struct {
	sinceMS    float64
	key, count uint32
}

// flapper is an agent that has lately crossed a boundary too often.
type flapper struct {
	entity uint64
	// since is when it began to, and lastMS when it last did.
	since  moment
	lastMS float64
}

func (t *tierEvents) checkFlapping(e *Evaluator, m *move) {
	if t.crossings == nil {
		t.crossings = new([crossingSlots]crossing)
	}
	limits := &e.settings.TierFlapping
	windowMS, hash := *limits.WindowS*1000, mix(mix(m.Entity)+m.boundary()+uint64(m.system.id))
	c, key := &t.crossings[hash%crossingSlots], uint32(hash>>32)
	switch {
	case c.count == 0 || e.now.startMS-c.sinceMS > windowMS:
		*c = crossing{sinceMS: e.now.startMS, key: key}
	case c.key != key:
		// Evicting a live count would let a large crowd hide all its flapping.
		return
	}
	c.count++
	if float64(c.count) < *limits.Crossings {
		return
	}
	seconds := (e.now.endMS - c.sinceMS) / 1000
	*c = crossing{}

	system := m.system
	agents, persistent := system.noteFlapper(m.Entity, &e.now, windowMS)
	if float64(agents) < *limits.MinAgents && persistent < fewestPersistent {
		return
	}
	s := detection{rule: ruleTierFlapping, subject: system.name, scope: acrossZones, excess: once(e.now, float64(agents))}
	s.first = system.flappers[0].since
	ep, worse := e.raise(&s)
	if !worse {
		return
	}
	many := plaintext.Counted(agents, system.name+" agent")
	if agents == maxFlappers {
		many = "At least " + many
	}
	tiers := []string{m.from, m.to}
	slices.Sort(tiers)
	between := strings.Join(tiers, " and ")
	detail := fmt.Sprintf("%s crossed that boundary %.0f times in %.1f s.", m.agent(), *limits.Crossings, seconds)
	ep.finding.Entity = m.Entity
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s kept switching between tiers %s%s", many, between, in(f))
		f.Detail = detail
		f.Advice = "Add hysteresis: leave a gap between the distance that lowers a tier and the one that raises it again."
	}
}

// noteFlapper returns how many agents are flapping, and how many have been for long.
func (s *tierSystem) noteFlapper(entity uint64, now *moment, windowMS float64) (agents, persistent int) {
	s.flappers = slices.DeleteFunc(s.flappers, func(f flapper) bool { return now.startMS-f.lastMS > windowMS })
	if i := slices.IndexFunc(s.flappers, func(f flapper) bool { return f.entity == entity }); i >= 0 {
		s.flappers[i].lastMS = now.startMS
	} else if len(s.flappers) < maxFlappers {
		s.flappers = append(s.flappers, flapper{entity, *now, now.startMS})
	}
	for i := range s.flappers {
		if s.flappers[i].lastMS-s.flappers[i].since.startMS >= persistentWindows*windowMS {
			persistent++
		}
	}
	return len(s.flappers), persistent
}

// boundary names what the move crosses, alike in both directions. Agents wake
// into one tier and sleep from another, so all of that is one boundary.
func (m *move) boundary() uint64 {
	if m.fromAsleep != m.toAsleep {
		return 0
	}
	hash := func(tier string) (h uint64) {
		for i := range len(tier) {
			h = mix(h + uint64(lower(tier[i])))
		}
		return h
	}
	return hash(m.from) + hash(m.to)
}
