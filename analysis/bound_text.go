package analysis

import (
	"fmt"
	"strings"
)

// BoundLabel names a bound, as in GPU-bound. It is empty for no bound.
func BoundLabel(bound string) string {
	return map[string]string{
		"game_ms": "game-thread-bound", "render_ms": "render-thread-bound", "rhi_ms": "RHI-thread-bound", boundGPU: "GPU-bound",
		BoundCPU: "CPU-bound", BoundPresent: "Present-bound", BoundDisplay: "display-bound", BoundVsync: "vsync-limited", BoundCap: "capped",
	}[bound]
}

// BoundText says in a sentence or two what bounds the frame, or why there is no telling.
func (x Explanation) BoundText() string {
	if x.Bound == "" || (bound{kind: x.Bound}).isLimiter() {
		return x.BoundBasis
	}
	label := BoundLabel(x.Bound)
	label = strings.ToUpper(label[:1]) + label[1:]
	if x.BoundBasis != "" {
		return label + ". " + x.BoundBasis
	}
	return fmt.Sprintf("%s, at %.1f ms.", label, x.BoundMS)
}

// describe returns the evidence for a bound and the next step. Both are empty
// for a recorded thread, whose own stats say more.
func (c clues) describe(b bound) (basis, advice string) {
	switch b.kind {
	case "":
		return c.describeUnknown()
	case BoundCap:
		return fmt.Sprintf("Frames are steady at %.0f fps, as under a frame cap.", 1000/b.ms) + c.headroom(),
			"Lift the cap to see how fast the game can go."
	case BoundVsync:
		return "Vsync is on, and frames wait for the display." + c.headroom(),
			"Turn vsync off to see how fast the game can go, or check the refresh rate and the sync interval."
	case BoundDisplay:
		return fmt.Sprintf("The game took %.1f ms, but the picture stood still for %.1f ms.", c.frameMS, b.ms),
			"Check the refresh rate, frame pacing and overlays, and whether the window was composed or hidden."
	case BoundPresent:
		return fmt.Sprintf("The game waits in Present for %.1f of %.1f ms.", min(b.ms, c.frameMS), c.frameMS),
			"The wait is in the driver, the compositor or the GPU's queue: check the driver's vsync and cap, overlays and video memory, or trace it with GPUView."
	case BoundCPU:
		return fmt.Sprintf("The time is spent outside Present, and %s. A wait in the game's own code would look the same.", c.busy()),
			"Profile the CPU, and record game_ms and render_ms to see which thread it is."
	}
	if c.byLoad && b.node == nil {
		return fmt.Sprintf("The GPU is %.0f%% loaded.", 100*c.share(b.ms)),
			"Lower the resolution scale or the graphics settings, and record the GPU's passes to see which costs most."
	}
	return "", ""
}

func (c clues) describeUnknown() (basis, advice string) {
	switch busy := c.share(c.busiest.ms); {
	case c.busiest.ms == 0 && c.spike:
		return "The capture has no thread or GPU time for this frame.", "Record game_ms, render_ms and gpu_ms, or capture with PresentMon 2."
	case c.busiest.ms == 0:
		return "The capture has no thread time and no GPU time or load, so it cannot tell what bounds the frame.",
			"Record game_ms, render_ms and gpu_ms, or capture with PresentMon 2, or with MangoHud's gpu_load."
	case !c.outside:
		return "No recorded thread fills the frame.",
			"Check for a frame cap, vsync or a wait, and record game_ms, render_ms and gpu_ms to see which thread is the bound."
	case busy >= gpuIdle:
		return fmt.Sprintf("The capture cannot tell what bounds the frame: %s, which is near its limit.", c.busy()),
			"Record it again at a lower resolution: if the frames get no faster, the CPU is the bound."
	}
	return fmt.Sprintf("The capture cannot tell CPU work from a wait, but %s, so that is not the bound.", c.busy()),
		"Check for a frame cap or a wait, and record game_ms and render_ms to see which thread is the bound."
}

// busy says how much of the frame the busiest thread fills.
func (c clues) busy() string {
	if c.busiest.kind == boundGPU {
		return fmt.Sprintf("the GPU is %.0f%% busy", 100*c.share(c.busiest.ms))
	}
	return fmt.Sprintf("%s fills %.0f%% of the frame", c.busiest.kind, 100*c.share(c.busiest.ms))
}

// headroom says how much a limiter leaves unused, if that is known.
func (c clues) headroom() string {
	switch {
	case c.busiest.ms == 0:
		return ""
	case c.budgetMS > 0 && c.busiest.ms > c.budgetMS && !c.byLoad:
		return fmt.Sprintf(" Meanwhile %s, and its %.1f ms are over budget too.", c.busy(), c.busiest.ms)
	}
	return fmt.Sprintf(" Meanwhile %s.", c.busy())
}
