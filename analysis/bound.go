package analysis

import (
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis/internal/display"
	"github.com/telemd/telemd/analysis/internal/hitch"
	"github.com/telemd/telemd/analysis/internal/signal"
	"github.com/telemd/telemd/analysis/internal/steady"
	"github.com/telemd/telemd/telemetry"
)

// What can bound a frame besides a thread, which goes by its stat.
const (
	// BoundCPU is work or a wait outside Present, on a thread that is not recorded.
	BoundCPU = "cpu"
	// BoundPresent is a wait in the Present call.
	BoundPresent = "present"
	// BoundDisplay is a frame that was ready in time and shown late.
	BoundDisplay = "display"
	BoundVsync   = "vsync"
	BoundCap     = "cap"

	boundGPU = "gpu_ms"
)

// These are shares of the frame.
const (
	// mostOfFrame is what a thread must fill to be the bound.
	mostOfFrame = 2.0 / 3
	// Where no CPU thread is recorded, the GPU alone must decide. It is the
	// bound from gpuFull, and is cleared below gpuIdle.
	gpuFull, gpuIdle = 0.88, 0.80
	// gpuSaturated is more than a GPU does under a cap.
	gpuSaturated = 0.95
	// A wait in Present shows vsync from vsyncWait, and is the bound from presentWait.
	vsyncWait, presentWait = 0.2, 0.5
)

// Bound says what bounds the zone's frames, and splits all of that time.
func (z ZoneSummary) Bound() Explanation {
	m := z.Means()
	// Freezes that weigh on the mean have causes of their own, so go by the usual frame.
	if z.FrameMS.Max >= hitch.FreezeMS && z.FrameMS.Mean > (1+BudgetMargin)*z.FrameMS.P50 {
		m.FrameMS = z.FrameMS.P50
		for i, stat := range z.Stats {
			m.Stats[i].Mean = stat.P50
		}
	}
	if z.TargetFPS > 0 {
		m.BudgetMS = 1000 / z.TargetFPS
	}
	// Presents that come in bursts pass for a cap only where the display can vouch for them.
	if z.FrameMS.P95 <= steady.EvenRatio*z.Metrics.SteadyMS || z.Metrics.DisplayStat != "" {
		m.SteadyMS = z.Metrics.SteadyMS
	}
	return Explain(Means{}, m, ExplainOptions{})
}

// bound is what limits the frame rate.
type bound struct {
	// kind is a thread's stat, one of the Bound constants, or empty if there is no telling.
	kind string
	ms   float64
	// node is the stat that holds the time, if there is one.
	node *costNode
}

func (b bound) isLimiter() bool { return b.kind == BoundCap || b.kind == BoundVsync }

// clues are what one side of a comparison says about its bound.
type clues struct {
	frameMS, budgetMS, steadyMS float64
	// spike marks one long frame, which a sensor is too slow to show and no cap accounts for.
	spike bool
	// gpuSpike says that the GPU's time rose by most of the spike.
	gpuSpike bool
	// busiest is the busiest thread or GPU. A GPU known by its load alone has no node.
	busiest bound
	// byLoad says that busiest comes from the GPU's load.
	byLoad bool
	// outside says that a tool watched the game from outside, and so saw no CPU thread.
	outside bool
	vsync   bool
	// These stats are absent if their node is nil.
	gpu, present, cpuBusy, display bound
}

func (t *costTree) clues(side int) clues {
	means := t.sides[side]
	c := clues{frameMS: means.FrameMS, budgetMS: means.BudgetMS, steadyMS: means.SteadyMS, spike: t.spike && side == afterSide}
	first := func(kind string, keys ...string) bound { return t.first(side, kind, keys) }
	c.gpu, c.cpuBusy, c.display = first(boundGPU, boundGPU), first(BoundCPU, signal.CPUBusy), first(BoundDisplay, signal.DisplayTimes()...)
	c.present = first(BoundPresent, signal.PresentTimes()...)
	if c.present.node == nil && c.cpuBusy.node != nil {
		c.present = first(BoundPresent, signal.CPUWait)
	}
	// A wait that outlasts the frame belongs to the next one.
	if c.present.ms > (1+BudgetMargin)*c.frameMS {
		c.present = bound{}
	}
	c.gpuSpike = c.spike && c.gpu.node != nil && c.gpu.node.change() >= t.node(telemetry.FrameStat).change()/2
	c.vsync = first("", signal.SyncInterval).ms >= 0.5

	hasCPUThread, loadMS := false, 0.0
	for _, thread := range t.threads {
		hasCPUThread = hasCPUThread || thread.present[side] && thread.key != boundGPU
		if thread.ms[side] > c.busiest.ms {
			c.busiest = bound{thread.key, thread.ms[side], thread}
		}
	}
	for _, key := range signal.GPULoads() {
		if percent := first("", key).ms; percent <= 100 && !c.spike {
			loadMS = max(loadMS, percent/100*c.frameMS)
		}
	}
	// The game's own GPU time leaves out other processes and a driver's generated frames.
	if loadMS > c.busiest.ms && (c.busiest.node == nil || c.share(c.busiest.ms) < gpuFull && c.share(loadMS) >= gpuSaturated) {
		c.busiest, c.byLoad = bound{kind: boundGPU, ms: loadMS}, true
	}
	c.outside = !hasCPUThread && (c.byLoad || c.present.node != nil || c.cpuBusy.node != nil)
	return c
}

// first returns the first of the stats that the side has, preferring one that both sides have.
func (t *costTree) first(side int, kind string, keys []string) (found bound) {
	for _, key := range keys {
		if n := t.node(key); n != nil && n.present[side] && (found.node == nil || !t.comparable(found.node) && t.comparable(n)) {
			found = bound{kind, n.ms[side], n}
		}
	}
	return found
}

func (c clues) share(ms float64) float64 { return ms / c.frameMS }

// bound is the one place that says what bounds a frame.
func (c clues) bound() bound {
	busy, needed := c.share(c.busiest.ms), mostOfFrame
	if c.outside && !c.gpuSpike {
		needed = gpuFull
	}
	gpuCleared := c.outside && c.busiest.ms > 0 && busy < gpuIdle
	switch {
	case c.shownLate() && c.gpu.ms >= mostOfFrame*c.display.ms:
		return c.gpu
	case c.shownLate():
		return c.display
	case (!c.byLoad || busy >= gpuFull) && c.missesRefresh(c.busiest.ms):
		return c.busiest
	case gpuCleared && c.missesRefresh(c.cpuBusy.ms):
		return c.cpuBusy
	case c.limited() && c.vsync:
		return bound{kind: BoundVsync, ms: c.frameMS}
	case c.limited():
		return bound{kind: BoundCap, ms: c.steadyMS}
	case c.busiest.ms > 0 && busy >= needed:
		return c.busiest
	case c.share(c.present.ms) >= presentWait:
		return c.present
	case !gpuCleared:
		return bound{}
	case c.share(c.cpuBusy.ms) >= mostOfFrame:
		return c.cpuBusy
	case c.cpuBusy.node == nil && c.present.node != nil && 1-c.share(c.present.ms) >= mostOfFrame:
		return bound{kind: BoundCPU, ms: c.frameMS - c.present.ms}
	}
	return bound{}
}

// shownLate reports whether the screen, and not the game, held the frames up.
func (c clues) shownLate() bool {
	// Vsync can keep a frame that is a little late on screen for twice its time.
	const beyondVsync = 2.5
	slowMS := (1 + BudgetMargin) * c.budgetMS
	return c.budgetMS > 0 && c.display.ms > max(slowMS, display.Tolerance*c.frameMS) &&
		(c.frameMS <= slowMS || c.display.ms >= beyondVsync*c.frameMS)
}

// missesRefresh reports whether work that is over budget made uneven frames wait for a later refresh.
func (c clues) missesRefresh(workMS float64) bool {
	return c.vsync && c.steadyMS == 0 && c.budgetMS > 0 && workMS > c.budgetMS && c.share(workMS) >= 0.5
}

// limited reports whether a cap or vsync holds back a game that could go faster.
func (c clues) limited() bool {
	busy, saturated := c.share(c.busiest.ms), gpuFull
	if c.outside {
		saturated = gpuSaturated
	}
	switch {
	case c.spike || busy >= saturated:
		return false
	case c.vsync:
		return c.steadyMS > 0 || c.share(c.present.ms) >= vsyncWait
	case c.steadyMS == 0:
		return false
	case c.busiest.ms > 0 && busy < gpuIdle:
		return true
	}
	// A still scene is steady too, so without clear headroom the rate must look chosen.
	return steady.IsCommonCap(c.steadyMS) || busy < gpuFull && isWholeRate(c.steadyMS)
}

// isWholeRate reports whether a frame time is a whole number of fps or of ms.
func isWholeRate(ms float64) bool {
	return math.Abs(math.Remainder(1000/ms, 1)) <= 0.06 || math.Abs(math.Remainder(ms, 1)) <= 0.02
}

// storedAsGameThread reports whether game_ms is PresentMon's CPUBusy, as in
// runs that were imported before that had a name of its own.
func storedAsGameThread(m Means) bool {
	fromPresentMon := false
	for _, stat := range m.Stats {
		switch key := strings.ToLower(stat.Name); {
		case key == signal.CPUBusy, key == "render_ms", key == "wait/present", telemetry.Describe(key).Parent == "game_ms":
			return false
		case key == signal.SyncInterval, slices.Contains(signal.PresentTimes(), key), slices.Contains(signal.DisplayTimes(), key):
			fromPresentMon = true
		}
	}
	return fromPresentMon
}
