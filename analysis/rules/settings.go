package rules

import (
	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/hitch"
)

// The built-in rules.
const (
	ruleFrameOverrun       = "frame-overrun"
	ruleHitch              = "hitch"
	ruleHibernateSpike     = "hibernate-spike"
	ruleWakeStorm          = "wake-storm"
	ruleTierFlapping       = "tier-flapping"
	ruleHibernationStalled = "hibernation-stalled"
	ruleTierViolation      = "tier-violation"
	ruleDensityOverflow    = "density-overflow"
	ruleProfileMismatch    = "profile-mismatch"
	ruleStatBudget         = "stat-budget"
	ruleSpawnBurst         = "spawn-burst"
	ruleDespawnChurn       = "despawn-churn"
	rulePoolExhausted      = "pool-exhausted"
	rulePoolLeak           = "pool-leak"
	rulePerceptionStarved  = "perception-starved"
	ruleTickAlignment      = "tick-alignment"
	ruleMemoryGrowth       = "memory-growth"
	ruleRunLost            = "run-lost"
)

// Settings are one layer of a Config; what is nil is inherited. A field's
// range tag gives the values that Validate allows. docs/rules.md explains each.
type Settings struct {
	Target *float64 `yaml:"target_fps,omitempty" range:"1 1000"`
	// CloseAfterS is how long a lasting trouble must be gone for its finding to close.
	CloseAfterS *float64 `yaml:"close_after_s,omitempty" range:"2 3600"`
	Budgets     []Budget `yaml:"budgets,omitempty"`

	FrameOverrun       frameOverrunSettings       `yaml:"frame-overrun,omitempty"`
	Hitch              hitchSettings              `yaml:"hitch,omitempty"`
	HibernateSpike     hibernateSpikeSettings     `yaml:"hibernate-spike,omitempty"`
	WakeStorm          wakeStormSettings          `yaml:"wake-storm,omitempty"`
	TierFlapping       tierFlappingSettings       `yaml:"tier-flapping,omitempty"`
	HibernationStalled hibernationStalledSettings `yaml:"hibernation-stalled,omitempty"`
	TierViolation      tierViolationSettings      `yaml:"tier-violation,omitempty"`
	DensityOverflow    Switch                     `yaml:"density-overflow,omitempty"`
	ProfileMismatch    profileMismatchSettings    `yaml:"profile-mismatch,omitempty"`
	StatBudget         Switch                     `yaml:"stat-budget,omitempty"`
	SpawnBurst         spawnBurstSettings         `yaml:"spawn-burst,omitempty"`
	DespawnChurn       despawnChurnSettings       `yaml:"despawn-churn,omitempty"`
	PoolExhausted      poolExhaustedSettings      `yaml:"pool-exhausted,omitempty"`
	PoolLeak           poolLeakSettings           `yaml:"pool-leak,omitempty"`
	PerceptionStarved  perceptionStarvedSettings  `yaml:"perception-starved,omitempty"`
	TickAlignment      tickAlignmentSettings      `yaml:"tick-alignment,omitempty"`
	MemoryGrowth       memoryGrowthSettings       `yaml:"memory-growth,omitempty"`
	RunLost            Switch                     `yaml:"run-lost,omitempty"`
}

// Switch is what every rule can be told: to stay silent, or to use one
// severity in place of its own judgement.
type Switch struct {
	Off      *bool  `yaml:"off,omitempty"`
	Severity string `yaml:"severity,omitempty"`
}

type frameOverrunSettings struct {
	Switch  `yaml:",inline"`
	Share   *float64 `yaml:"share,omitempty" range:"0 0.99"`
	WindowS *float64 `yaml:"window_s,omitempty" range:"1 120"`
	// Margin also decides what every other rule calls over budget.
	Margin *float64 `yaml:"margin,omitempty" range:"0 1"`
}

type hitchSettings struct {
	Switch  `yaml:",inline"`
	MinMS   *float64 `yaml:"min_ms,omitempty" range:"1 60000"`
	Ratio   *float64 `yaml:"ratio,omitempty" range:"1 100"`
	QuietMS *float64 `yaml:"quiet_ms,omitempty" range:"0 60000"`
}

type hibernateSpikeSettings struct {
	Switch    `yaml:",inline"`
	MaxSleeps *float64 `yaml:"max_sleeps,omitempty" range:"1 1000000"`
}

type wakeStormSettings struct {
	Switch   `yaml:",inline"`
	MinWakes *float64 `yaml:"min_wakes,omitempty" range:"1 1000000"`
}

type tierFlappingSettings struct {
	Switch    `yaml:",inline"`
	Crossings *float64 `yaml:"crossings,omitempty" range:"3 1000"`
	WindowS   *float64 `yaml:"window_s,omitempty" range:"1 120"`
	MinAgents *float64 `yaml:"min_agents,omitempty" range:"1 100"`
}

type hibernationStalledSettings struct {
	Switch    `yaml:",inline"`
	MinAgents *float64 `yaml:"min_agents,omitempty" range:"1 1000000"`
	ForS      *float64 `yaml:"for_s,omitempty" range:"1 3600"`
}

type tierViolationSettings struct {
	Switch `yaml:",inline"`
	// FullStates must stay at the top tier. AwakeStates, which may be classes, must not sleep.
	FullStates  []string `yaml:"full_states,omitempty"`
	AwakeStates []string `yaml:"awake_states,omitempty"`
	SleepTiers  []string `yaml:"sleep_tiers,omitempty"`
}

type profileMismatchSettings struct {
	Switch         `yaml:",inline"`
	MediumGPUIndex *float64          `yaml:"medium_gpu_index,omitempty" range:"0 1000000"`
	DeckSettings   map[string]string `yaml:"deck_settings,omitempty"`
}

type spawnBurstSettings struct {
	Switch    `yaml:",inline"`
	MaxSpawns *float64 `yaml:"max_spawns,omitempty" range:"1 1000000"`
}

type despawnChurnSettings struct {
	Switch  `yaml:",inline"`
	MinPerS *float64 `yaml:"min_per_s,omitempty" range:"0.1 1000000"`
	Ratio   *float64 `yaml:"ratio,omitempty" range:"1 1000"`
	WindowS *float64 `yaml:"window_s,omitempty" range:"1 120"`
}

type poolExhaustedSettings struct {
	Switch  `yaml:",inline"`
	WarmupS *float64 `yaml:"warmup_s,omitempty" range:"0 3600"`
}

type poolLeakSettings struct {
	Switch     `yaml:",inline"`
	MinObjects *float64 `yaml:"min_objects,omitempty" range:"1 1000000"`
	WindowS    *float64 `yaml:"window_s,omitempty" range:"6 3600"`
}

type perceptionStarvedSettings struct {
	Switch `yaml:",inline"`
	// BoundMS beats the bound that the run declares.
	BoundMS *float64 `yaml:"bound_ms,omitempty" range:"1 600000"`
}

type tickAlignmentSettings struct {
	Switch   `yaml:",inline"`
	MinShare *float64 `yaml:"min_share,omitempty" range:"0.01 10"`
}

type memoryGrowthSettings struct {
	Switch      `yaml:",inline"`
	MinMBPerMin *float64 `yaml:"min_mb_per_min,omitempty" range:"0.01 1000000"`
	WindowS     *float64 `yaml:"window_s,omitempty" range:"12 86400"`
}

func defaults() *Settings {
	return &Settings{
		CloseAfterS:  new(10.0),
		FrameOverrun: frameOverrunSettings{Share: new(0.10), WindowS: new(5.0), Margin: new(analysis.BudgetMargin)},
		Hitch: hitchSettings{
			MinMS: new(float64(hitch.DefaultMinMS)), Ratio: new(hitch.DefaultRatio), QuietMS: new(float64(hitch.DefaultQuietMS)),
		},
		HibernateSpike:     hibernateSpikeSettings{MaxSleeps: new(8.0)},
		WakeStorm:          wakeStormSettings{MinWakes: new(10.0)},
		TierFlapping:       tierFlappingSettings{Crossings: new(6.0), WindowS: new(10.0), MinAgents: new(8.0)},
		HibernationStalled: hibernationStalledSettings{MinAgents: new(3.0), ForS: new(5.0)},
		TierViolation: tierViolationSettings{
			FullStates:  []string{"engaged", "attacking", "hit-react", "phase-transition", "combat", "dead"},
			AwakeStates: []string{"boss", "airborne"},
			SleepTiers:  []string{"hibernated", "asleep", "sleeping", "dormant", "suspended", "frozen", "off"},
		},
		ProfileMismatch: profileMismatchSettings{MediumGPUIndex: new(320.0), DeckSettings: map[string]string{"resolution_scale": "60"}},
		SpawnBurst:      spawnBurstSettings{MaxSpawns: new(1.0)},
		DespawnChurn:    despawnChurnSettings{MinPerS: new(3.0), Ratio: new(3.0), WindowS: new(5.0)},
		PoolExhausted:   poolExhaustedSettings{WarmupS: new(0.0)},
		PoolLeak:        poolLeakSettings{MinObjects: new(5.0), WindowS: new(20.0)},
		TickAlignment:   tickAlignmentSettings{MinShare: new(0.15)},
		MemoryGrowth:    memoryGrowthSettings{MinMBPerMin: new(10.0), WindowS: new(120.0)},
	}
}

// switchOf returns a built-in rule's switch, or nil for any other name.
func (s *Settings) switchOf(rule string) *Switch {
	for _, known := range [...]struct {
		rule string
		*Switch
	}{
		{ruleFrameOverrun, &s.FrameOverrun.Switch}, {ruleHitch, &s.Hitch.Switch},
		{ruleHibernateSpike, &s.HibernateSpike.Switch}, {ruleWakeStorm, &s.WakeStorm.Switch},
		{ruleTierFlapping, &s.TierFlapping.Switch}, {ruleHibernationStalled, &s.HibernationStalled.Switch},
		{ruleTierViolation, &s.TierViolation.Switch}, {ruleDensityOverflow, &s.DensityOverflow},
		{ruleProfileMismatch, &s.ProfileMismatch.Switch}, {ruleStatBudget, &s.StatBudget},
		{ruleSpawnBurst, &s.SpawnBurst.Switch}, {ruleDespawnChurn, &s.DespawnChurn.Switch},
		{rulePoolExhausted, &s.PoolExhausted.Switch}, {rulePoolLeak, &s.PoolLeak.Switch},
		{rulePerceptionStarved, &s.PerceptionStarved.Switch}, {ruleTickAlignment, &s.TickAlignment.Switch},
		{ruleMemoryGrowth, &s.MemoryGrowth.Switch}, {ruleRunLost, &s.RunLost},
	} {
		if known.rule == rule {
			return known.Switch
		}
	}
	return nil
}

func (s *Switch) isOff() bool { return s != nil && s.Off != nil && *s.Off }
