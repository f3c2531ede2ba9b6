package gate

import (
	"maps"
	"slices"

	"github.com/telemd/telemd/telemetry"
)

// overfull is how far a thread's parts must exceed it to show that some overlap.
const overfull = 1.05

// findNesting gives a parent to timers whose own is never reported, such as the
// tiers of enemies that a game times as cpu/ai. If their thread has no room for
// them beside its systems, they lie within the smallest system that can hold them.
func (z *zone) findNesting() {
	orphans, parts := map[string][]*cell{}, map[string][]*cell{}
	for _, c := range z.cells {
		switch {
		case c.unit != unitMS || c.parent == "":
		case isThread(c.parent):
			parts[c.parent] = append(parts[c.parent], c)
		case z.byID[c.parent] == nil:
			orphans[c.parent] = append(orphans[c.parent], c)
		}
	}
	for _, missing := range slices.Sorted(maps.Keys(orphans)) {
		thread, ms := z.byID[telemetry.Describe(missing).Parent], totalSize(orphans[missing])
		if thread == nil || totalSize(parts[thread.id])+ms < overfull*thread.size {
			continue
		}
		var holder *cell
		for _, system := range parts[thread.id] {
			if overfull*system.size >= ms && (holder == nil || system.size < holder.size) {
				holder = system
			}
		}
		for _, c := range orphans[missing] {
			if holder != nil {
				c.parent = holder.id
			}
		}
	}
}

func totalSize(cells []*cell) (sum float64) {
	for _, c := range cells {
		sum += c.size
	}
	return sum
}
