package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
)

const ruleTierViolation = "tier-violation"

var tierViolationRule = rule{
	id: ruleTierViolation,
	defaults: func(s *Settings) {
		s.TierViolation = tierViolationSettings{
			FullStates:  []string{"engaged", "attacking", "hit-react", "phase-transition", "combat", "dead"},
			AwakeStates: []string{"boss", "airborne"},
			SleepTiers:  []string{"hibernated", "asleep", "sleeping", "dormant", "suspended", "frozen", "off"},
		}
	},
}

type tierViolationSettings struct {
	Switch `yaml:",inline"`
	// FullStates must stay at the top tier. AwakeStates, which may be classes, must not sleep.
	FullStates  []string `yaml:"full_states,omitempty"`
	AwakeStates []string `yaml:"awake_states,omitempty"`
	SleepTiers  []string `yaml:"sleep_tiers,omitempty"`
}

const namedAgents = 5

// degrades reports whether the move is down. Without a declared order, only a
// move from a top tier or into sleep is known to be.
func (m *move) degrades() bool {
	rank := func(tier string) int {
		return slices.IndexFunc(m.system.tiers, func(declared string) bool { return sameWord(declared, tier) })
	}
	if from, to := rank(m.from), rank(m.to); from >= 0 && to >= 0 {
		return to > from
	}
	top := []string{"full", "high", "0"}
	return m.toAsleep && !m.fromAsleep || listed(top, m.from) && !listed(top, m.to)
}

// forbids says why an agent should not have made the move, if it should not.
func (t *tierEvents) forbids(e *Evaluator, m *move) string {
	if !m.degrades() {
		return ""
	}
	limits, state := &e.settings.TierViolation, m.Attrs["state"]
	var known agentState
	if t.agents != nil && m.Entity != 0 {
		if l := t.agentState(m.Entity); l.entity == m.Entity && l.system == m.system.id {
			known = *l
		}
	}
	switch awakeMS := e.now.endMS - known.wokeMS; {
	case listed(limits.FullStates, state), m.toAsleep && listed(limits.AwakeStates, state):
		return "while " + state
	case known.dead && state == "":
		return "after its death"
	case !m.toAsleep:
	case listed(limits.AwakeStates, m.Attrs["class"]):
		return "though it is a " + m.Attrs["class"]
	// The game's clock may run a little ahead of the sum of its frames.
	case known.entity != 0 && !known.dead && awakeMS < 0.9*m.system.minAwakeMS:
		return fmt.Sprintf("%.1f s after waking", awakeMS/1000)
	}
	return ""
}

func (t *tierEvents) checkViolation(e *Evaluator, m *move) {
	why := t.forbids(e, m)
	if why == "" {
		return
	}
	size, system := 0.0, m.system
	if m.toAsleep {
		size = 1
	}
	ep, worse := e.raise(&detection{rule: ruleTierViolation, subject: system.name, scope: acrossZones, recurs: true, excess: once(e.now, size)})
	if ep == nil || !worse && len(system.violators) >= namedAgents {
		return
	}
	agent := m.agent()
	if len(system.violators) < namedAgents && !slices.Contains(system.violators, agent) {
		system.violators = append(system.violators, agent)
	}
	if !worse {
		return
	}
	what := fmt.Sprintf("%s dropped to %s %s", agent, m.to, why)
	detail := fmt.Sprintf("It left tier %s in frame %d%s.", cmp.Or(m.from, "unknown"), m.Frame, because(m.Attrs["reason"]))
	ep.finding.Entity = m.Entity
	ep.describe = func(f *analysis.Finding) {
		f.Title, f.Detail = what+in(f), detail
		if f.Count > 1 {
			f.Title += fmt.Sprintf(", one of %d violations", f.Count)
			f.Detail += " The first agents affected: " + strings.Join(system.violators, ", ") + "."
		}
		f.Advice = "Exempt bosses, fighters, corpses, and agents in mid-air or just woken before the tier pass looks at distance."
	}
}

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return fmt.Sprintf(", for the reason %.80q", reason)
}
