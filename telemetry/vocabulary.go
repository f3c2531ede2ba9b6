package telemetry

import (
	"cmp"
	"strings"
)

// FrameStat is the name that frame times go by among stats, as in summaries.
const FrameStat = "frame_ms"

// The directions of a stat. Only stats that have one are gated.
const (
	BetterLower  = "lower"
	BetterHigher = "higher"
)

// hardware starts the names of the stats that describe the machine.
const hardware = "hw/"

// sensorUnits go by the end of such a name.
var sensorUnits = map[string]string{"w": "W", "wh": "Wh", "c": "°C", "mhz": "MHz", "pct": "%", "rpm": "rpm"}

// StatInfo is what is known about a stat besides its values.
type StatInfo struct {
	Name string `json:"name"`
	// Unit is "ms", "MB", "count", a unit of the game's own, or empty.
	Unit   string `json:"unit,omitempty"`
	Better string `json:"better,omitempty"`
	// Parent names the stat whose time includes this one's.
	Parent string `json:"parent,omitempty"`
}

// Info is what the stat declares, completed from the vocabulary.
func (s Stat) Info() StatInfo {
	implied := Describe(s.Name)
	if len(s.Name) > len(hardware) && strings.EqualFold(s.Name[:len(hardware)], hardware) {
		// With no direction and no parent it is never a regression or a cause, whatever it declares.
		return StatInfo{Name: s.Name, Unit: cmp.Or(s.Unit, implied.Unit)}
	}
	return StatInfo{
		Name: s.Name, Unit: cmp.Or(s.Unit, implied.Unit),
		Better: cmp.Or(s.Better, implied.Better), Parent: cmp.Or(s.Parent, implied.Parent),
	}
}

// Describe returns what the vocabulary implies for a name, in any letter case.
func Describe(name string) StatInfo {
	cost := func(parent string) StatInfo {
		return StatInfo{Name: name, Unit: "ms", Better: BetterLower, Parent: parent}
	}
	count := func(better string) StatInfo { return StatInfo{Name: name, Unit: "count", Better: better} }

	key := strings.ToLower(name)
	switch key {
	case FrameStat, "game_ms", "render_ms", "rhi_ms", "gpu_ms", "perception/max_wait_ms":
		return cost("")
	case "spawn/ms", "spawn/conditions_ms", "spawn/filter_ms":
		return cost("cpu/spawn")
	case "despawn/forced", "perception/passes", "perception/traces", "perception/deferred":
		return count(BetterLower)
	case "spawn/count", "spawn/environment_alive", "despawn/count":
		return count("")
	}
	family, rest, found := strings.Cut(key, "/")
	if !found {
		return StatInfo{Name: name}
	}
	switch family {
	case "cpu":
		return cost("game_ms")
	case "render":
		return cost("render_ms")
	case "gpu":
		return cost("gpu_ms")
	case "worker":
		return cost("")
	case "tier_ms":
		system, _, _ := strings.Cut(rest, "/")
		return cost("cpu/" + system)
	case "wait":
		// Waiting grows when the work gets cheaper, so it has no direction.
		return StatInfo{Name: name, Unit: "ms"}
	case "sched", "calibration":
		// These describe the machine, and so are never a regression.
		return StatInfo{Name: name, Unit: "ms"}
	case "tier", "sleeps", "wakes", "sleep_due", "ticks":
		return count("")
	case "pool":
		if strings.HasSuffix(rest, "/misses") {
			return count(BetterLower)
		}
		return count("")
	case "hw":
		return StatInfo{Name: name, Unit: sensorUnits[rest[strings.LastIndex(rest, "_")+1:]]}
	case "mem":
		return StatInfo{Name: name, Unit: "MB", Better: BetterLower}
	}
	return StatInfo{Name: name}
}
