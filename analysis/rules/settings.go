package rules

import (
	"reflect"
	"strings"
)

// Settings are one layer of a Config; what is nil is inherited. A field's
// range tag gives the values that Validate allows. A rule's YAML key is
// its id. docs/rules.md explains each.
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
	BusyMachine        Switch                     `yaml:"busy-machine,omitempty"`
	PoolOversized      poolOversizedSettings      `yaml:"pool-oversized,omitempty"`
	Throttled          Switch                     `yaml:"throttled,omitempty"`
}

// Switch is what every rule can be told: to stay silent, or to use one
// severity in place of its own judgement.
type Switch struct {
	Off      *bool  `yaml:"off,omitempty"`
	Severity string `yaml:"severity,omitempty"`
}

func defaults() *Settings {
	s := &Settings{CloseAfterS: new(10.0)}
	for _, r := range builtInRules {
		if r.defaults != nil {
			r.defaults(s)
		}
	}
	return s
}

// switchFields locates each built-in rule's Switch in Settings, by the rule's id.
var switchFields = func() map[string][]int {
	fields := map[string][]int{}
	for field := range reflect.TypeFor[Settings]().Fields() {
		if field.Type.Kind() == reflect.Struct {
			id, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			embedded, _ := field.Type.FieldByName("Switch")
			fields[id] = append(field.Index, embedded.Index...)
		}
	}
	return fields
}()

// switchOf returns a built-in rule's switch, or nil for any other name.
func (s *Settings) switchOf(id string) *Switch {
	index, builtIn := switchFields[id]
	if !builtIn {
		return nil
	}
	return reflect.ValueOf(s).Elem().FieldByIndex(index).Addr().Interface().(*Switch)
}

func (s *Switch) isOff() bool { return s != nil && s.Off != nil && *s.Off }
