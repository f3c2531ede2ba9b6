// Package tiering gives each enemy full detail, low detail or hibernation,
// by its distance from the nearest player and by what it is doing.
package tiering

import (
	"slices"

	"github.com/telemd/telemd/sim/internal/setting"
	"github.com/telemd/telemd/sim/internal/world"
)

// Tier is how much of an agent is updated.
type Tier int

// The tiers, best first.
const (
	Full Tier = iota
	Low
	Hibernated
)

// Names returns the tiers' names, best first.
func Names() []string { return []string{"full", "low", "hibernated"} }

// The reasons for an agent's tier.
const (
	ReasonDistance  = "distance"
	ReasonCombat    = "combat"
	ReasonBoss      = "boss"
	ReasonAirborne  = "airborne"
	ReasonJustAwake = "just-awake"
	ReasonSleepCap  = "sleep-cap"
	ReasonSwitchOff = "hibernation-disabled"
	ReasonDamage    = "damage"
	ReasonDeath     = "death"
	ReasonSpawn     = "spawn"
)

// Config is the tiering policy. Distances are in units and times in seconds.
type Config struct {
	Hibernation                                 bool
	DetailDistance, SleepDistance, WakeDistance float64
	Interval, MinAwake                          float64
	// MaxSleeps bounds the sleeps of one pass, unless it is 0.
	MaxSleeps int
	// IgnoreCombat is a bug: the pass forgets to ask who is fighting.
	IgnoreCombat bool
}

// Configure declares the tiering settings.
func Configure(s *setting.Set) Config {
	return Config{
		Interval:       s.Number("enemy.pass_interval_s", 0.25, setting.Seconds(), "time between tiering passes"),
		DetailDistance: s.Number("enemy.detail_distance", 3000, setting.Units(), "full detail up to here"),
		SleepDistance:  s.Number("enemy.sleep_distance", 7000, setting.Units(), "hibernation beyond here"),
		WakeDistance:   s.Number("enemy.wake_distance", 5500, setting.Units(), "a sleeper wakes nearer than this"),
		MinAwake:       s.Number("enemy.min_awake_s", 2, setting.Seconds(), "time awake before an enemy may sleep"),
		MaxSleeps:      s.Int("enemy.max_sleeps_per_pass", 8, setting.Count(0, 1e5), "most that fall asleep in one pass; 0 is no cap"),
		Hibernation:    s.Switch("enemy.hibernation", true, "the master switch; off wakes every sleeper"),
	}
}

// Agent is what tiering knows of an enemy. The game keeps the first fields up to date.
type Agent struct {
	ID                       uint64
	Pos                      world.Vec
	Boss, Fighting, Airborne bool

	Tier       Tier
	Reason     string
	awakeSince float64
}

// System tiers the agents that are registered with it.
type System struct {
	Config
	// Due is how many awake agents could have slept, as of the last pass.
	Due      int
	agents   []*Agent
	nextPass float64
	moved    func(a *Agent, from Tier)
}

// New returns a System that calls moved after each change of tier.
func New(cfg Config, moved func(a *Agent, from Tier)) *System {
	return &System{Config: cfg, moved: moved}
}

// Register adds an agent, awake and at full detail.
func (s *System) Register(a *Agent, now float64) {
	a.Tier, a.Reason, a.awakeSince = Full, ReasonSpawn, now
	s.agents = append(s.agents, a)
}

// Kill takes an agent out of the system at once, at full detail.
func (s *System) Kill(a *Agent) {
	s.agents = slices.DeleteFunc(s.agents, func(other *Agent) bool { return other == a })
	s.move(a, Full, ReasonDeath)
}

// Damage wakes a sleeper without waiting for a pass.
func (s *System) Damage(a *Agent, now float64) {
	if a.Tier == Hibernated {
		s.wake(a, now, ReasonDamage)
	}
}

// Update runs a pass if one is due, and returns how many agents it looked at.
func (s *System) Update(now float64, players []world.Pose) (examined int) {
	if now < s.nextPass {
		return 0
	}
	s.nextPass = now + s.Interval
	s.Due = 0
	sleeps := 0
	for _, a := range s.agents {
		_, distance := world.Nearest(players, a.Pos)
		if a.Tier == Hibernated {
			if !s.Hibernation {
				s.wake(a, now, ReasonSwitchOff)
			} else if distance < s.WakeDistance {
				s.wake(a, now, ReasonDistance)
			}
			continue
		}
		tier, reason := s.dueTier(a, now, distance)
		if tier == Hibernated {
			switch {
			case !s.Hibernation:
				tier, reason = Low, ReasonSwitchOff
				s.Due++
			case s.MaxSleeps > 0 && sleeps == s.MaxSleeps:
				tier, reason = Low, ReasonSleepCap
				s.Due++
			default:
				sleeps++
			}
		}
		s.move(a, tier, reason)
	}
	return len(s.agents)
}

func (s *System) dueTier(a *Agent, now, distance float64) (Tier, string) {
	switch {
	case a.Fighting && !s.IgnoreCombat:
		return Full, ReasonCombat
	case distance <= s.DetailDistance:
		return Full, ReasonDistance
	case distance <= s.SleepDistance:
		return Low, ReasonDistance
	case a.Boss:
		return Low, ReasonBoss
	case a.Airborne:
		return Low, ReasonAirborne
	case now-a.awakeSince <= s.MinAwake:
		return Low, ReasonJustAwake
	}
	return Hibernated, ReasonDistance
}

func (s *System) wake(a *Agent, now float64, reason string) {
	a.awakeSince = now
	s.move(a, Full, reason)
}

func (s *System) move(a *Agent, to Tier, reason string) {
	from := a.Tier
	a.Tier, a.Reason = to, reason
	if from != to {
		s.moved(a, from)
	}
}
