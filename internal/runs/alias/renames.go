package alias

import (
	"cmp"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// Renames is what a Map does to the stats of one stored run, by their stored
// names. It is kept with the run and applied on every read, so the run stays
// as it was sent, and agrees with its summary whatever the config says later.
type Renames map[string]Rename

// Rename is a stat's new name, and what its values are multiplied by.
type Rename struct {
	To    string  `json:"to"`
	Scale float64 `json:"scale"`
}

// Renames returns what the map does to some stats of a game.
func (m *Map) Renames(game string, stats []telemetry.StatInfo) Renames {
	if m == nil || len(m.stats) == 0 {
		return nil
	}
	renames := Renames{}
	for _, stat := range stats {
		for _, name := range []string{stat.Name, stat.Parent} {
			if to, scale := m.resolve(game, name); name != "" && to != name {
				renames[name] = Rename{to, scale}
			}
		}
	}
	return renames
}

// Name is a stored stat's name after renaming.
func (r Renames) Name(stored string) string { return cmp.Or(r[stored].To, stored) }

// Apply is Map.Apply for stored stats.
func (r Renames) Apply(stats []telemetry.Stat) []telemetry.Stat {
	if len(r) == 0 {
		return stats
	}
	return rename(stats, func(name string) (string, float64) { return r.Name(name), r[name].Scale })
}

// Describe is Apply for what stats declared of themselves.
func (r Renames) Describe(stored []telemetry.StatInfo) []telemetry.StatInfo {
	if len(r) == 0 {
		return stored
	}
	var stats []telemetry.Stat
	for _, info := range stored {
		stats = append(stats, telemetry.Stat{Name: info.Name, Unit: info.Unit, Better: info.Better, Parent: info.Parent})
	}
	var infos []telemetry.StatInfo
	for _, stat := range r.Apply(stats) {
		infos = append(infos, telemetry.StatInfo{Name: stat.Name, Unit: stat.Unit, Better: stat.Better, Parent: stat.Parent})
	}
	return infos
}

// IsTarget reports whether some stat is renamed to a name, and so may have to be added to another.
func (r Renames) IsTarget(name string) bool {
	for _, rename := range r {
		if strings.EqualFold(rename.To, name) {
			return true
		}
	}
	return false
}
