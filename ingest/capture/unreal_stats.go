package capture

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

var unrealNames = map[string]string{
	"gamethreadtime":      "game_ms",
	"rhithreadtime":       "rhi_ms",
	"gputime":             "gpu_ms",
	"view/posx":           "pos/x",
	"view/posy":           "pos/y",
	"view/posz":           "pos/z",
	"physicalusedmb":      "mem/physical",
	"virtualusedmb":       "mem/virtual",
	"gpumem/localusedmb":  "mem/gpu_local",
	"gpumem/systemusedmb": "mem/gpu_system",
}

// unrealStats maps a capture's columns onto the vocabulary.
type unrealStats struct {
	columns []column
	// These are slots, or -1: the engine's figure for the render thread, its waits, and ours.
	renderTime, renderWait, renderBusy int
}

func newUnrealStats(h *header, out *rows) *unrealStats {
	s := &unrealStats{renderTime: -1, renderWait: -1, renderBusy: -1}
	// With its catch-all timer, the render thread's timers add up to its busy time.
	renderIsTimed := h.has("exclusive/renderthread/renderthreadother") || !h.has("renderthreadtime")
	hasGameTime := h.has("gamethreadtime")
	for i, name := range h.names {
		key := h.keys[i]
		if key == "events" || key == "frametime" || h.isRowIndex(i) {
			s.columns = append(s.columns, column{ignored: true})
			continue
		}
		info := unrealStat(cmp.Or(name, unnamed(i)))
		c := newColumn(name, out.slot(info))
		switch {
		case strings.HasPrefix(info.Parent, "wait/"):
			c.total = out.slot(named(info.Parent))
		case strings.HasPrefix(key, "exclusive/renderthread/") && strings.HasPrefix(info.Name, "render/") && renderIsTimed:
			c.total = out.slot(named("render_ms"))
		case strings.HasPrefix(key, "exclusive/gamethread/") && strings.HasPrefix(info.Name, "cpu/") && !hasGameTime:
			c.total = out.slot(named("game_ms"))
		case key == "gpu/total" && !h.has("gputime"):
			c.total = out.slot(named("gpu_ms"))
		case key == "renderthreadtime" && !renderIsTimed:
			s.renderTime, s.renderBusy = c.slot, out.slot(named("render_ms"))
		case strings.HasPrefix(key, "pso/") && strings.HasSuffix(key, "onhitch"):
			c.sentinel = -1
		case strings.HasPrefix(key, "dynamic"):
			c.sentinel = -100
		}
		s.columns = append(s.columns, c)
	}
	if slot, ok := out.slots["wait/render"]; ok {
		s.renderWait = slot
	}
	return s
}

// widen adds the columns that no header names. While the file grows they are
// left out, since their names will come.
func (s *unrealStats) widen(width int, live bool, line int, out *rows) {
	for i := len(s.columns); i < width; i++ {
		slot := -1
		if !live {
			out.note(line, "%s kept as unnamed/N, since the header that names late stats is missing", "column", "")
			slot = out.slot(named(unnamed(i)))
		}
		s.columns = append(s.columns, newColumn(unnamed(i), slot))
	}
}

// derive takes the waits out of the render thread's time. Older engines have
// done so already, which shows in the two fitting within the frame.
func (s *unrealStats) derive(frameMS float64, out *rows) {
	if s.renderTime < 0 {
		return
	}
	busy, waits := float64(out.values[s.renderTime]), math.NaN()
	if s.renderWait >= 0 {
		waits = float64(out.values[s.renderWait])
	}
	if waits <= busy && busy+waits > 1.1*frameMS {
		busy -= waits
	}
	out.add(s.renderBusy, busy)
}

func unrealStat(name string) telemetry.StatInfo {
	key := strings.ToLower(name)
	if ours, ok := unrealNames[fold(name)]; ok {
		return named(ours)
	}
	parts := strings.SplitN(name, "/", 3)
	category := strings.ToLower(parts[0])
	switch {
	case key == "gpu/total":
		// A sum of the passes must not pass for one of them.
		return timer("GPUTotal")
	case category == "gpu" && len(parts) > 1:
		return named("gpu/" + strings.Join(parts[1:], "/"))
	case category == "exclusive" && len(parts) == 3:
		return exclusiveStat(parts[1], parts[2])
	case telemetry.Describe(name).Unit != "":
		return named(name)
	case strings.HasSuffix(key, "mb"), category == "llm":
		return telemetry.StatInfo{Name: name, Unit: "MB"}
	case slices.Contains([]string{"ticks", "actorcount", "drawcall", "rhi"}, category):
		return telemetry.StatInfo{Name: name, Unit: "count"}
	case strings.HasSuffix(key, "time"), category == "gpu2", category == "exclusive", len(parts) == 3 && isThread(parts[1]):
		return timer(name)
	}
	return named(name)
}

func exclusiveStat(thread, name string) telemetry.StatInfo {
	work, wait := "worker/"+thread+"/", "wait/"+thread
	switch strings.ToLower(thread) {
	case "gamethread":
		work, wait = "cpu/", "wait/game"
	case "renderthread":
		work, wait = "render/", "wait/render"
	case "allworkers":
		work, wait = "worker/", "wait/workers"
	}
	const waiting = "eventwait"
	switch {
	case strings.EqualFold(name, waiting):
		return named(wait)
	case len(name) > len(waiting) && strings.EqualFold(name[:len(waiting)], waiting):
		return telemetry.StatInfo{Name: wait + "/" + strings.TrimPrefix(name[len(waiting):], "/"), Parent: wait}
	}
	return named(work + name)
}

func isThread(name string) bool {
	return strings.HasSuffix(strings.ToLower(name), "thread") || strings.EqualFold(name, "allworkers")
}
