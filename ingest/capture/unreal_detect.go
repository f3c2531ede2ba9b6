package capture

import (
	"context"
	"regexp"
	"slices"

	"github.com/telemd/telemd/internal/lib/text"
)

// engineStat matches the folded names that are the engine's own.
var engineStat = regexp.MustCompile(`^((game|render|rhi)threadtime|(physical|virtual)usedmb$|memoryfreemb$|maxframetime$|` +
	`(exclusive|gpu\d?|gpumem|rhi|view|ticks|actorcount|drawcall|llm|pso|fileio|texturestreaming|basic)/|[^/]+/(game|render)thread/)`)

func mayBeUnreal(h *header) bool {
	return h.has("frametime") || h.find("events") == 0 && len(h.names) > 1
}

// isUnreal asks for more than a FrameTime column, which many logs have. A file
// that was saved again may keep only the engine's names, or only its last lines.
func isUnreal(ctx context.Context, p *probe) bool {
	if !p.findHeader(mayBeUnreal) {
		return false
	}
	h := p.header
	if h.names[0] == "EVENTS" {
		return true
	}
	if h.keys[0] == "events" || hasEngineNames(h) {
		// A game's own log may borrow the names, but the engine writes every frame.
		_ = h.learnDecimal(p.in)
		_, sampled := findClock(p.in, h, h.find("frametime"), frameUnits["ms"])
		return !sampled
	}
	before, last, _ := p.in.lastLines(ctx)
	cells := text.Trim(h.Split(last, nil))
	isEndHeader := h.startsHeader(cells) && len(cells) > len(h.names)
	return isEndHeader || new(unreal).isMetadata(cells, h.startsHeader(h.Split(before, nil)))
}

func hasEngineNames(h *header) bool {
	if slices.ContainsFunc(h.keys, engineStat.MatchString) {
		return true
	}
	// GPUTime is a common name, so it counts only with nothing else beside it.
	for i, key := range h.keys {
		if key != "frametime" && key != "gputime" && key != "events" && !h.isRowIndex(i) {
			return false
		}
	}
	return h.has("gputime")
}
