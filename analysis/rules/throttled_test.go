package rules

import (
	"maps"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/hw"
)

// chip is a frame whose GPU work takes workMS at 1,600 MHz.
func chip(workMS, mhz float64, more ...stats) stats {
	s := stats{"gpu_ms": workMS * 1600 / mhz, "game_ms": 8, hw.GPUClock: mhz, hw.GPUTemp: 72, hw.HeatLimit: 0, hw.PowerLimit: 0, hw.PowerCap: 15}
	for _, m := range more {
		maps.Copy(s, m)
	}
	return s
}

func TestThrottled(t *testing.T) {
	hot, atCap, lowCap := stats{hw.HeatLimit: 1, hw.GPUTemp: 96}, stats{hw.PowerLimit: 1}, stats{hw.PowerLimit: 1, hw.PowerCap: 7}
	// f plays 10 s of one frame and then of another. With no words, no finding is wanted.
	f := func(name string, before, after stats, excused bool, words ...string) {
		t.Run(name, func(t *testing.T) {
			var found, overrun analysis.Finding
			for _, finding := range newScript().play(10, before).play(10, after).findings() {
				switch finding.Rule {
				case ruleThrottled:
					found = finding
				case ruleFrameOverrun:
					overrun = finding
				}
				for _, cause := range finding.Causes {
					equal(t, cause.Name+" is a cause", hw.Is(cause.Name), false)
				}
			}
			equal(t, "found: "+found.Title, found.ID != "", len(words) > 0)
			says(t, found, words...)
			equal(t, "the overrun is its symptom", overrun.CausedBy != "", excused)
			equal(t, "it is a warning", found.Severity == analysis.SeverityWarning, excused)
		})
	}
	f("heat", chip(20, 1600), chip(20, 1000, hot), true, "throttled by heat for", "GPU at 1000 of 1600 MHz", "96 °C")
	f("a lowered cap", chip(20, 1600), chip(20, 1000, lowCap), true, "held to 7 W", "15 W is usual")
	f("at the cap, holding the frame rate", chip(15, 1600), chip(18, 1300, atCap), false)
	f("hot, holding the frame rate", chip(12, 1600), chip(12, 1000, hot), false)
	f("a slow build", chip(20, 1600), chip(32, 1600), false)
	f("a slow build at the cap", chip(20, 1600), chip(32, 1400, atCap), false)
	f("heavier work at the cap", chip(20, 1600), chip(24, 1300, atCap), false, "cannot tell", "usual power cap")
	f("a slow build that runs hot", chip(20, 1600), chip(30, 1100, hot), false, "the build is over budget without that")
	f("heavier work that runs hot", chip(18, 1600), chip(25, 1100, hot), false, "cannot tell", "more work")
	f("hot from the start", chip(20, 1000, hot), chip(20, 1000, hot), false, "cannot tell", "nothing holds it back")
	f("a heat flag that leaves the clock alone", chip(20, 1600), chip(32, 1600, hot), false)
	f("a heat flag on a cool chip", chip(20, 1600), chip(20, 1000, stats{hw.HeatLimit: 1, hw.GPUTemp: 55}), false)
	f("a GPU that idles behind slow game code", chip(20, 1600), chip(10, 800, hot, stats{"game_ms": 34, hw.CPUClock: 3500}), false, "cannot tell")
	f("a hot GPU beside slow game code", chip(20, 1600), chip(20, 900, hot, stats{"game_ms": 30}), false, "without that")

	logged := func(ms, mhz, celsius, load float64) stats {
		return stats{"frame_ms": ms, "gpu_core_clock": mhz, "gpu_temp": celsius, "gpu_load": load}
	}
	f("a capture's columns", logged(20, 1600, 80, 99), logged(32, 1000, 92, 99), true, "heat is inferred")
	f("a capture whose GPU idles", logged(20, 1600, 88, 99), logged(32, 1000, 88, 50), false)
	f("a capture that logs zeros", logged(20, 1600, 80, 99), logged(32, 0, 92, 99), false)
}

func TestASamplersGPULoadShowsWhatBoundsTheFrames(t *testing.T) {
	found := newScript().play(10, stats{"frame_ms": 50, hw.GPULoad: 99}).want(t, "frame-overrun @crypt")
	says(t, found[0], "GPU-bound")
}

func TestThrottledNeedsSomeSecondsAndCanBeOff(t *testing.T) {
	cool, hot := chip(20, 1600), chip(20, 1000, stats{hw.HeatLimit: 1, hw.GPUTemp: 96})
	newScript().play(10, cool).play(3, hot).play(20, cool).play(3, hot).want(t, "frame-overrun @crypt", "frame-overrun @crypt")
	found := newScript().with(t, "throttled: {off: true}").play(10, cool).play(10, hot).want(t, "frame-overrun @crypt")
	equal(t, "the cause", found[0].CausedBy, "")
}
