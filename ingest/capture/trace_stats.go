package capture

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/telemetry"
)

// The sums of every scope's self time that is work, on the frames' thread, on the others, and on the GPU.
// They hold the scopes that have no stat, and let the gate see time that only moved between scopes.
const (
	scopedStat = "scoped_ms"
	workerStat = "worker_ms"
	gpuStat    = "gpu_scoped_ms"
)

const (
	// A trace of very many frames has fewer stats, so that its values fit in memory.
	maxScopeStats, minScopeStats = 256, 8
	maxScopeValues               = 16 << 20
	// stretchFrames is how many frames a scope's cost is summed over, so
	// that one which is dear in a single room or a single hitch still ranks.
	stretchFrames = 256
	// statRoom is what the names of a trace's stats may take of a batch.
	statRoom = 600 << 10
)

// gpuQueue matches the threads that stand for a GPU, as Unreal names them.
var gpuQueue = regexp.MustCompile(`^GPU(\d+(-\w+)?)?$`)

// statKey is a scope's name, with the sum that its thread's work counts toward.
type statKey struct {
	name uint32
	sum  string
}

func (f *framedTrace) statKey(p piece) statKey { return statKey{p.name, f.sums[p.thread]} }

// sumOf returns the sum that a thread's work counts toward.
func (f *framedTrace) sumOf(thread uint32) string {
	switch {
	case thread == f.by.thread:
		return scopedStat
	case gpuQueue.MatchString(f.threads[thread].name):
		return gpuStat
	}
	return workerStat
}

// scopeStat is a scope that comes in the frames, with its stat.
type scopeStat struct {
	key  statKey
	info telemetry.StatInfo
	// isDear means that it has a stat of its own.
	isDear bool
}

// chooseStats lists the scopes by name, and marks the dearest.
func (f *framedTrace) chooseStats(ctx context.Context) ([]scopeStat, error) {
	if f.export != nil {
		return nil, nil
	}
	dearest, stretch, frames := map[statKey]float32{}, map[statKey]float32{}, 0
	endStretch := func() {
		for key, ms := range stretch {
			dearest[key] = max(dearest[key], ms)
		}
		clear(stretch)
	}
	err := f.walk(ctx, new(problems), func(c *frameContent) error {
		for _, p := range c.pieces {
			stretch[f.statKey(p)] += p.selfMS
		}
		frames++
		if frames%stretchFrames == 0 {
			endStretch()
		}
		return nil
	})
	endStretch()

	var stats []scopeStat
	for key := range dearest {
		if info, hasStat := f.describeScope(key); hasStat {
			stats = append(stats, scopeStat{key: key, info: info})
		}
	}
	byName := func(a, b scopeStat) int { return strings.Compare(a.info.Name, b.info.Name) }
	slices.SortFunc(stats, func(a, b scopeStat) int { return cmp.Or(cmp.Compare(dearest[b.key], dearest[a.key]), byName(a, b)) })
	for i := range min(len(stats), f.statCount()) {
		stats[i].isDear = true
	}
	slices.SortFunc(stats, byName)
	return stats, err
}

// statCount is how many scopes have a stat of their own.
func (f *framedTrace) statCount() int {
	return min(max(maxScopeValues/len(f.frames), minScopeStats), maxScopeStats)
}

// describeScope gives a scope's self time its stat. Waiting grows when work gets
// cheaper, and so has no direction. Nor has a frame's own time, on any thread, in which a cap often waits.
func (f *framedTrace) describeScope(key statKey) (info telemetry.StatInfo, hasStat bool) {
	name := f.names.texts[key.name]
	mayWait := calltree.IsWait(name) || calltree.WaitsForDisplay(name) || key.name == f.by.name && !f.byStarts ||
		key.sum != scopedStat && slices.Contains(frameNames, name)
	switch {
	case key.sum == gpuStat:
		return workStat("gpu/"+name, gpuStat), !mayWait
	case key.sum == workerStat:
		return workStat("worker/"+name, workerStat), !mayWait
	case mayWait:
		return telemetry.StatInfo{Name: analysis.ScopePrefix + name, Unit: "ms", Parent: telemetry.FrameStat}, true
	}
	return workStat(analysis.ScopePrefix+name, scopedStat), true
}

func workStat(name, parent string) telemetry.StatInfo {
	return telemetry.StatInfo{Name: name, Unit: "ms", Better: telemetry.BetterLower, Parent: parent}
}

// traceColumns says where a trace's figures go in a row.
type traceColumns struct {
	// scopes has each scope's own slot and that of its sum. Either may be -1.
	scopes   map[statKey][2]int
	counters map[uint32]int
	// timed lists the slots of scopes, which are 0 in a frame that lacks them.
	timed []int
	// width is the stats' size, in units of statBytes.
	width int
}

func (f *framedTrace) columns(stats []scopeStat, out *rows) *traceColumns {
	c := &traceColumns{scopes: map[statKey][2]int{}, counters: map[uint32]int{}}
	place := func(info telemetry.StatInfo) int {
		if c.width*statBytes > statRoom {
			out.note(0, "%s left out for lack of room in a batch", "counter", info.Name)
			return -1
		}
		known := len(out.stats)
		slot := out.slot(info)
		if len(out.stats) > known {
			const overhead = 32
			c.width += 1 + (len(info.Name)+len(info.Unit)+len(info.Parent)+overhead)/statBytes
		}
		return slot
	}
	sums := map[string]telemetry.StatInfo{scopedStat: workStat(scopedStat, telemetry.FrameStat), workerStat: workStat(workerStat, ""), gpuStat: workStat(gpuStat, "")}
	for _, stat := range stats {
		slots := [2]int{-1, -1}
		if sum, isWork := sums[stat.info.Parent]; isWork {
			slots[1] = place(sum)
		}
		if stat.isDear {
			slots[0] = place(stat.info)
		}
		c.scopes[stat.key] = slots
	}
	for slot := range out.stats {
		c.timed = append(c.timed, slot)
	}
	declared := map[string]telemetry.StatInfo{}
	if f.export != nil {
		for _, info := range f.export.Stats {
			declared[info.Name] = info
		}
	}
	for _, name := range f.counters {
		info := declared[f.names.texts[name]]
		info.Name, info.Unit = f.names.texts[name], cleanName(info.Unit)
		if info.Better != telemetry.BetterLower && info.Better != telemetry.BetterHigher {
			info.Better = ""
		}
		c.counters[name] = place(info)
	}
	return c
}

// read emits the trace's frames, with their scopes, stats and events.
func (f *framedTrace) read(ctx context.Context, stats []scopeStat, out *rows) error {
	columns := f.columns(stats, out)
	if len(stats) > f.statCount() {
		out.warn(fmt.Sprintf("of its %d scopes, the dearest %d have a stat each; the rest count toward sums such as %s", len(stats), f.statCount(), scopedStat))
	}
	out.hasPlace = f.export != nil
	return f.walk(ctx, &out.problems, func(c *frameContent) error {
		if !out.usable(0, c.ms, nil) {
			return nil
		}
		out.atMS = min(inMS(c.start-f.frames[0].start), maxElapsedMS)
		for _, instant := range c.instants {
			if name := f.names.texts[instant.name]; f.export != nil {
				addExportedEvent(out, name, f.subjects.texts[instant.subject])
			} else {
				out.event(0, telemetry.EventMarker, name, nil)
			}
		}
		for _, name := range f.counters {
			if v, isKnown := c.counters[name]; isKnown && columns.counters[name] >= 0 {
				out.mix(float64(v))
				out.values[columns.counters[name]] = v
			}
		}
		f.addScopes(c, columns, out)
		return out.emit(c.ms, columns.width)
	})
}

func (f *framedTrace) addScopes(c *frameContent, columns *traceColumns, out *rows) {
	for _, slot := range columns.timed {
		out.values[slot] = 0
	}
	for _, p := range c.pieces {
		if slots, hasStat := columns.scopes[f.statKey(p)]; hasStat {
			for _, slot := range slots {
				if slot >= 0 {
					out.values[slot] += p.selfMS
				}
			}
		}
		// Under a cap, two captures may differ in nothing but their scopes.
		out.mix(float64(p.ms))
	}
	for _, p := range f.fitting(c.pieces, batchBytes-columns.width*(statBytes+4)-out.eventCost, &out.problems) {
		out.scopes = append(out.scopes, f.scope(p))
	}
}
