package rules

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
)

// around gives frames whose times vary by a share of their mean. Its stats are
// fixed, but for thread times and waits, which are shares of the frame.
func around(meanMS, spread float64, with stats) func(int) stats {
	random := rand.New(rand.NewPCG(1, 2))
	return func(int) stats {
		frame := stats{"frame_ms": meanMS * (1 + spread*random.NormFloat64())}
		for name, v := range with {
			if name == "gpu_ms" || name == "game_ms" || name == "MsCPUBusy" || strings.HasPrefix(name, "wait/") {
				v *= frame["frame_ms"]
			}
			frame[name] = v
		}
		return frame
	}
}

// unnamedTarget starts a run that names no device or target, so 60 fps is assumed.
func unnamedTarget() *script {
	s := newScript()
	s.run.Device, s.run.TargetFPS = "", 0
	return s
}

func TestAnOverrunNamesItsBound(t *testing.T) {
	for name, c := range map[string]struct {
		spread       float64
		with         stats
		says, causes string
	}{
		"CPUBusy waits for the GPU": {0.1, stats{"MsCPUBusy": 0.995, "gpu_ms": 0.98}, "GPU-bound", "gpu_ms"},
		"the same, as game_ms":      {0.1, stats{"game_ms": 0.995, "gpu_ms": 0.98, "SyncInterval": 0}, "GPU-bound", "gpu_ms"},
		"a GPU with no passes":      {0.1, stats{"gpu_ms": 0.98}, "Lower the resolution scale", "gpu_ms"},
		"the GPU idles":             {0.1, stats{"MsCPUBusy": 0.99, "gpu_ms": 0.3}, "CPU-bound", "MsCPUBusy"},
		"a full load":               {0.1, stats{"GPU0Util(%)": 3, "GPU1Util(%)": 98}, "GPU-bound. The GPU is 98% loaded", ""},
		"a still scene":             {0.002, stats{"gpu_load": 99}, "GPU-bound", ""},
		"a low load":                {0.1, stats{"gpu_load": 40}, "the GPU is 40% busy, so that is not the bound", ""},
		"a load near full":          {0.1, stats{"gpu_load": 84}, "at a lower resolution", ""},
		"a wait in Present":         {0.1, stats{"wait/present": 0.7, "gpu_ms": 0.3}, "Present-bound", "wait/present"},
		"a limiter":                 {0.002, stats{"MsCPUBusy": 0.99, "gpu_ms": 0.3}, "steady at 25 fps, as under a frame cap", ""},
		"vsync":                     {0.002, stats{"MsCPUBusy": 0.2, "wait/game": 0.8, "gpu_ms": 0.5, "SyncInterval": 2}, "Vsync is on", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newScript().vary(10, around(40, c.spread, c.with)).want(t, "frame-overrun @crypt")[0]
			says(t, f, c.says)
			top, _, _ := strings.Cut(causes(f), " ")
			equal(t, "top cause", strings.TrimPrefix(top, "rest"), c.causes)
			if strings.Contains(c.says, "GPU-bound") && strings.Contains(f.Advice, "cap") {
				t.Errorf("a full GPU gets the advice %q", f.Advice)
			}
		})
	}
}

func TestAFreezeDoesNotDecideAnOverrunsBound(t *testing.T) {
	gpuBound := around(40, 0.1, stats{"MsCPUBusy": 0.99, "gpu_ms": 0.97})
	s := newScript().vary(5, gpuBound).frame(stats{"frame_ms": 4000, "MsCPUBusy": 4000, "gpu_ms": 39}).vary(5, gpuBound)
	says(t, s.want(t, "frame-overrun @crypt", "hitch MsCPUBusy@crypt")[0], "GPU-bound")
}

func TestASteadyCapIsAChoiceUnlessATargetIsNamed(t *testing.T) {
	severity := func(s *script, frames func(int) stats) string {
		t.Helper()
		return s.vary(10, frames).want(t, "frame-overrun @crypt")[0].Severity
	}
	idleGPU := stats{"gpu_load": 40}
	for _, fps := range []float64{20, 24, 30, 37.5} {
		equal(t, "a cap", severity(unnamedTarget(), around(1000/fps, 0.005, idleGPU)), "info")
	}
	capped := around(1000.0/30, 0.005, idleGPU)
	says(t, unnamedTarget().vary(3, capped).want(t, "frame-overrun @crypt")[0], "Frames capped at 30 fps in crypt for 3 s", "--target-fps 30")
	equal(t, "frame times alone", severity(unnamedTarget(), around(1000.0/30, 0.005, nil)), "info")
	equal(t, "a rough limiter", severity(unnamedTarget(), around(1000.0/30, 0.03, idleGPU)), "info")
	says(t, unnamedTarget().vary(1, capped).want(t, "frame-overrun @crypt")[0], "capped at 30 fps")

	onPC := unnamedTarget()
	onPC.run.Device = "pc"
	equal(t, "on a named device", severity(onPC, capped), "warning")
	equal(t, "under a named target", severity(unnamedTarget().with(t, "target_fps: 60"), capped), "critical")
	equal(t, "uneven frames", severity(unnamedTarget(), around(1000.0/30, 0.08, idleGPU)), "critical")
	equal(t, "alternating frames", severity(unnamedTarget(), every(2, stats{"frame_ms": 25}, stats{"frame_ms": 41.667})), "critical")
	equal(t, "a full GPU", severity(unnamedTarget(), around(1000.0/30, 0.005, stats{"gpu_load": 99})), "critical")
}

func shown(frameMS, displayMS float64) stats {
	return stats{"frame_ms": frameMS, "MsBetweenDisplayChange": displayMS}
}

func TestOverrunsGoByWhatThePlayerSaw(t *testing.T) {
	newScript().vary(10, every(2, shown(2, 20), shown(38, 20))).want(t)
	// Waiting for the next refresh moves a frame a little either way.
	newScript().vary(10, every(2, shown(24, 21), shown(24, 28))).want(t)

	judder := every(2, shown(20, 5), shown(20, 35))
	says(t, newScript().vary(10, judder).want(t, "frame-overrun @crypt")[0], "over budget on screen", "p95 35.0", "Display-bound")
	s := newScript().play(6, shown(20, 20)).event("setting", "present_mode", 0, "value", "Composed: Flip")
	s.vary(2, judder).play(6, shown(20, 20)).want(t)
}

func TestHitchesGoByWhatThePlayerSaw(t *testing.T) {
	even := shown(20, 20)
	even["wait/present"] = 0
	play := func(frames ...stats) *script {
		s := newScript().play(2, even)
		for _, frame := range frames {
			merged := maps.Clone(even)
			maps.Copy(merged, frame)
			s.frame(merged)
		}
		return s
	}
	blocked := stats{"frame_ms": 180, "wait/present": 160}
	play(blocked).play(1, even).want(t)
	says(t, play(shown(20, 200)).want(t, "hitch MsBetweenDisplayChange@crypt")[0], "Hitch of 200 ms on screen", "took 20.0 ms")

	for frame, s := range map[uint64]*script{102: play(shown(20, 185), nil, blocked), 100: play(blocked, shown(20, 185))} {
		f := s.play(1, even).want(t, "hitch wait/present@crypt")[0]
		equal(t, "title", f.Title, "Hitch of 180 ms in crypt, from wait/present")
		equal(t, "worst frame", f.WorstFrame, frame)
		says(t, f, "Present-bound: wait/present +160.0 ms", "GPUView")
	}

	play().event("setting", "present_mode", 0, "value", "Composed: Flip").frame(shown(20, 97)).want(t)
	play().event("setting", "present_mode", 0, "value", "Composed: Flip").frame(shown(20, 900)).want(t, "hitch MsBetweenDisplayChange@crypt")
}

func TestAHitchInACaptureFromOutside(t *testing.T) {
	usual := stats{"frame_ms": 20, "MsCPUBusy": 19.8, "wait/game": 0.2, "gpu_ms": 10, "gpu_load": 99}
	long := func(cpuMS, waitMS, gpuMS float64) stats {
		return stats{"frame_ms": cpuMS + waitMS, "MsCPUBusy": cpuMS, "wait/game": waitMS, "gpu_ms": gpuMS, "gpu_load": 99}
	}
	newScript().play(2, usual).frame(long(119.8, 0.2, 10)).want(t, "hitch MsCPUBusy@crypt")
	newScript().play(2, usual).frame(long(27, 67, 36)).want(t, "hitch wait/game@crypt")
	newScript().play(2, usual).frame(long(119.8, 0.2, 100)).want(t, "hitch gpu_ms@crypt")
	newScript().play(2, usual).frame(long(19.8, 0.2, 110)).frame(long(20, 100, 10)).want(t, "hitch gpu_ms@crypt")

	// A stored run may have only PresentMon's own column, which is a row early.
	early := func(frameMS, presentMS float64) stats { return stats{"frame_ms": frameMS, "MsInPresentAPI": presentMS} }
	newScript().play(2, early(10, 0.2)).frame(early(10, 170)).frame(early(180, 0.2)).want(t, "hitch MsInPresentAPI@crypt")
}
