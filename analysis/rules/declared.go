package rules

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// The run settings that rules read. A setting's source is under its name plus sourceSuffix.
const (
	keyEnvironmentCap = "spawn.environment_cap"
	keyWaitBound      = "perception.wait_bound_ms"
	keyDeviceProfile  = "device_profile"
	keyLevel          = "scalability_level"
	keyLevelSource    = "scalability_source"
	keyGPUIndex       = "gpu_index"
	keyScale          = "resolution_scale"

	sourceSuffix   = "_source"
	tiersSuffix    = ".tiers"
	minAwakeSuffix = ".min_awake_s"

	maxDeclared = 256
)

// declared is the run's settings that some rule reads, by lower-case name, as
// setting events have left them.
type declared struct {
	values map[string]string
	// pinned are the names that the config expects on a Deck.
	pinned []string
	// version rises with each change, so that rules parse a value once.
	version int
}

func (d *declared) init(settings map[string]string, cfg *Config) {
	d.values, d.pinned, d.version = map[string]string{}, []string{keyScale}, 1
	pin := func(s *Settings) {
		for name := range s.ProfileMismatch.DeckSettings {
			d.pinned = append(d.pinned, strings.ToLower(name))
		}
	}
	if cfg != nil {
		pin(&cfg.Settings)
		for i := range cfg.Overrides {
			pin(&cfg.Overrides[i].Settings)
		}
	}
	for _, name := range sortedKeys(settings) {
		d.set(name, settings[name])
	}
}

func (d *declared) observe(event *telemetry.Event) {
	if event.Kind != telemetry.EventSetting {
		return
	}
	if value, ok := event.Attrs["value"]; ok {
		d.set(event.Name, value)
	}
}

func (d *declared) set(name, value string) {
	key := strings.ToLower(name)
	_, known := d.values[key]
	if known || len(d.values) < maxDeclared && d.isRead(key) {
		d.values[strings.Clone(key)] = strings.Clone(strings.TrimSpace(value))
		d.version++
	}
}

func (d *declared) isRead(key string) bool {
	switch key {
	case keyEnvironmentCap, keyWaitBound, keyDeviceProfile, keyLevel, keyLevelSource, keyGPUIndex:
		return true
	}
	return strings.HasSuffix(key, tiersSuffix) || strings.HasSuffix(key, minAwakeSuffix) ||
		slices.Contains(d.pinned, strings.TrimSuffix(key, sourceSuffix))
}

// number returns a setting that is a finite number above 0, and otherwise 0.
func (d *declared) number(key string) float64 {
	if v, err := strconv.ParseFloat(d.values[key], 64); err == nil && v > 0 && v < math.MaxFloat32 {
		return v
	}
	return 0
}

// declaredNumber is a setting that a rule reads in every frame.
type declaredNumber struct {
	version int
	value   float64
}

func (n *declaredNumber) read(d *declared, key string) float64 {
	if n.version != d.version {
		n.version, n.value = d.version, d.number(key)
	}
	return n.value
}
