package runs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// registerStats adds a batch's stats to its run's, and gives each the spelling
// that the run first used. Over the game's limit it registers none.
func (m *Manager) registerStats(r *run, b *telemetry.Batch) error {
	if r.knowsAll(b.Stats) {
		return nil
	}
	if err := m.opts.Quota.AdmitStats(b); err != nil {
		return err
	}
	// Analysis under way shares the old slice.
	stats := slices.Clone(r.record.Stats)
	for i := range b.Stats {
		stat := &b.Stats[i]
		key := strings.ToLower(stat.Name)
		at, known := r.statIndex[key]
		if !known {
			at, stats = len(stats), append(stats, telemetry.StatInfo{Name: stat.Name})
			r.statIndex[key] = at
		}
		info := &stats[at]
		info.Unit, info.Better, info.Parent = cmp.Or(stat.Unit, info.Unit), cmp.Or(stat.Better, info.Better), cmp.Or(stat.Parent, info.Parent)
		stat.Name = info.Name
	}
	if !slices.Equal(stats, r.record.Stats) {
		if !slices.Equal(stats[:len(r.record.Stats)], r.record.Stats) {
			r.exact = false
		}
		r.record.Stats, r.unsaved = stats, saveFirst
		r.reopen()
	}
	return nil
}

// blankOtherStats gives a batch absent values for each of the run's stats that
// it lacks, so that none is left over from the batch that it replaces.
func (r *run) blankOtherStats(b *telemetry.Batch) {
	has := make(map[string]bool, len(b.Stats))
	for _, stat := range b.Stats {
		has[stat.Name] = true
	}
	absent := slices.Repeat([]float32{telemetry.Absent()}, len(b.FrameMS))
	for _, info := range r.record.Stats {
		if !has[info.Name] {
			b.Stats = append(b.Stats, telemetry.Stat{Name: info.Name, Values: absent, Unit: info.Unit, Better: info.Better, Parent: info.Parent})
		}
	}
}

// knowsAll reports whether registering the stats would change nothing. Most
// senders keep one order, which spares the look-ups.
func (r *run) knowsAll(stats []telemetry.Stat) bool {
	for i := range stats {
		stat, at := &stats[i], i
		if at >= len(r.record.Stats) || r.record.Stats[at].Name != stat.Name {
			var known bool
			at, known = r.statIndex[strings.ToLower(stat.Name)]
			if !known {
				return false
			}
		}
		if r.record.Stats[at] != (telemetry.StatInfo{Name: stat.Name, Unit: stat.Unit, Better: stat.Better, Parent: stat.Parent}) {
			return false
		}
	}
	return true
}
