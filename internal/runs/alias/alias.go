// Package alias gives a game's own stats and events the names that telemd's
// rules know, so that a plain capture gets those rules with no SDK.
package alias

import (
	"cmp"
	"math"
	"strings"

	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/telemetry"
)

// maxChain bounds how many rules may rename one stat in turn.
const maxChain = 8

// Map applies a Config. It is safe for concurrent use, and nil renames nothing.
type Map struct {
	stats  []compiled[StatRule]
	events []compiled[EventRule]
}

type compiled[Rule any] struct {
	rule Rule
	game string
	from *pattern.Pattern
}

// New returns the Map of a config, leaving out any rule that Validate refuses.
func New(config Config) *Map {
	m := new(Map)
	for _, rule := range config.Stats {
		if from, err := pattern.Text(rule.From); err == nil && rule.validate() == nil {
			m.stats = append(m.stats, compiled[StatRule]{rule, rule.Game, from})
		}
	}
	for _, rule := range config.Events {
		if from, err := pattern.Text(rule.From); err == nil && rule.validate() == nil {
			m.events = append(m.events, compiled[EventRule]{rule, rule.Game, from})
		}
	}
	return m
}

// Apply renames the batch's stats in place, and adds together those that end
// up with one name. Applying it twice changes nothing more.
func (m *Map) Apply(b *telemetry.Batch) {
	if m == nil || len(m.stats) == 0 {
		return
	}
	b.Stats = rename(b.Stats, func(name string) (string, float64) { return m.resolve(b.Run.Game, name) })
}

// Name is what Apply renames a game's stat to.
func (m *Map) Name(game, stat string) string {
	if m != nil && len(m.stats) > 0 {
		stat, _ = m.resolve(game, stat)
	}
	return stat
}

func rename(stats []telemetry.Stat, resolve func(name string) (renamed string, scale float64)) []telemetry.Stat {
	kept := stats[:0]
	index := make(map[string]int, len(stats))
	for _, stat := range stats {
		if name, scale := resolve(stat.Name); name != stat.Name {
			// What the old name declared gives way to what the new one implies.
			stat = telemetry.Stat{Name: name, Values: stat.Values}
			for i := range stat.Values {
				stat.Values[i] = finite(float64(stat.Values[i]) * scale)
			}
		}
		if stat.Parent != "" {
			stat.Parent, _ = resolve(stat.Parent)
		}
		key := strings.ToLower(stat.Name)
		if at, taken := index[key]; taken {
			add(kept[at].Values, stat.Values)
			continue
		}
		index[key] = len(kept)
		kept = append(kept, stat)
	}
	return kept
}

// Event returns the zone and the phase that an event's text starts, if any.
// A batch says its own opening zone, so this is for whoever cuts the batches.
func (m *Map) Event(game, text string) (zone, phase string) {
	if m == nil {
		return "", ""
	}
	rule, fields, _ := firstMatch(m.events, game, text)
	return pattern.Expand(rule.Zone, fields), rule.Phase
}

// resolve follows the rules to a name that none matches, which makes Apply
// idempotent. Rules that go round in a circle leave the name alone.
func (m *Map) resolve(game, name string) (renamed string, scale float64) {
	renamed, scale = name, 1
	for range maxChain {
		rule, fields, found := firstMatch(m.stats, game, renamed)
		if !found {
			return renamed, scale
		}
		renamed, scale = pattern.Expand(rule.To, fields), scale*cmp.Or(rule.Scale, 1)
		if !usable(renamed) {
			break
		}
	}
	return name, 1
}

func firstMatch[Rule any](rules []compiled[Rule], game, text string) (rule Rule, fields map[string]string, found bool) {
	for _, c := range rules {
		if c.game != "" && c.game != game {
			continue
		}
		fields, found = c.from.Match(text)
		if found {
			return c.rule, fields, true
		}
	}
	return rule, nil, false
}

func usable(name string) bool {
	return len(name) <= telemetry.MaxNameBytes && !strings.EqualFold(name, telemetry.FrameStat)
}

func add(sum, values []float32) {
	for i, v := range values {
		switch {
		case telemetry.IsAbsent(sum[i]):
			sum[i] = v
		case !telemetry.IsAbsent(v):
			sum[i] = finite(float64(sum[i]) + float64(v))
		}
	}
}

// finite makes absent what a float32 cannot hold, as decoding a batch does.
func finite(v float64) float32 {
	if math.Abs(v) > math.MaxFloat32 {
		return telemetry.Absent()
	}
	return float32(v)
}
