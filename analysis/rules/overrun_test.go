package rules

import (
	"fmt"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
)

var (
	light = stats{"gpu_ms": 20, "gpu/ShadowDepths": 5, "gpu/Water": 2, "gpu/BasePass": 9, "game_ms": 8}
	heavy = stats{"gpu_ms": 30, "gpu/ShadowDepths": 11, "gpu/Water": 5, "gpu/BasePass": 9, "game_ms": 12, "pos/x": 0.1, "pos/y": -7}
)

func TestOverrunSaysWhatWhereAndWhy(t *testing.T) {
	f := newScript().play(10, light).play(15, heavy).play(20, light).want(t, "frame-overrun @crypt")[0]
	equal(t, "title", f.Title, "PC over budget in crypt for 15 s (p95 30.0 of 25.0 ms)")
	says(t, f, "GPU-bound: gpu/ShadowDepths +6.0 ms, gpu/Water +3.0 ms; 1.0 ms unexplained.", "settings behind gpu/ShadowDepths")
	equal(t, "causes", causes(f), "gpu/ShadowDepths cost 6.0, gpu/Water cost 3.0, rest 1.0")
	equal(t, "extent", fmt.Sprint(f.FirstFrame, f.LastFrame, f.StartMS, f.EndMS, f.Count), "500 999 10000 25000 500")
	equal(t, "position", fmt.Sprint(f.Position), "[0.1 -7 0]")
	equal(t, "run", f.Run+f.Game+f.Build+f.Device+f.Severity+f.State, "r1keepb1pcwarningclosed")
}

func TestOverrunFromTheFirstFrameSharesOutTheExcess(t *testing.T) {
	f := newScript().play(10, heavy).want(t, "frame-overrun @crypt")[0]
	equal(t, "first frame", f.FirstFrame, 0)
	equal(t, "causes", causes(f), "gpu/ShadowDepths cost 1.8, gpu/BasePass cost 1.5, gpu/Water cost 0.8, rest 0.8")
	says(t, f, "GPU-bound, at 30.0 ms", "too few frames within budget", "gpu/ShadowDepths 11.0 ms")
}

func TestOverrunWithFrameTimesAlone(t *testing.T) {
	f := unnamedTarget().vary(10, around(50, 0.1, nil)).want(t, "frame-overrun @crypt")[0]
	equal(t, "causes", len(f.Causes), 0)
	equal(t, "severity", f.Severity, "critical")
	says(t, f, "cannot tell what bounds the frame", "capture with PresentMon 2", "60 fps was assumed")
}

func TestOverrunThresholds(t *testing.T) {
	newScript().play(20, stats{"frame_ms": 26.2}).want(t)
	newScript().play(20, stats{"frame_ms": 26.3}).want(t, "frame-overrun @crypt")
	newScript().vary(20, every(11, heavy, light)).want(t)
	newScript().vary(20, every(8, heavy, light)).want(t, "frame-overrun @crypt")
	newScript().play(9, light).frame(stats{"frame_ms": 6000}).play(9, light).want(t, "hitch @crypt")
}

func TestPlayShorterThanAWindow(t *testing.T) {
	const overrun = "frame-overrun @crypt"
	says(t, newScript().play(4, heavy).want(t, overrun)[0], "for 4 s")
	newScript().play(1, heavy).want(t, overrun)
	newScript().play(2, heavy).during("menu").play(9, light).want(t, overrun)
	newScript().play(2, heavy).lose(1).play(2, heavy).want(t, overrun)
	// These would not have made a tenth of a whole window.
	newScript().play(0.4, heavy).want(t)
	newScript().vary(2, every(8, heavy, light)).want(t)
}

func TestAnOverrunsTitleHasTheSummarysP95(t *testing.T) {
	s := newScript().vary(10, around(30, 0.1, nil))
	p95 := analysis.Distribute(s.batch(0, len(s.frames)).FrameMS).P95
	says(t, s.want(t, "frame-overrun @crypt")[0], fmt.Sprintf("p95 %.1f of", p95))
}

func TestOnlyPlayRaisesFindings(t *testing.T) {
	for _, phase := range []string{"loading", "warmup", "menu"} {
		s := newScript().play(6, light).during(phase).play(20, heavy)
		s.event("tier", "enemy", 1, "from", "full", "to", "hibernated", "state", "engaged")
		s.frame(stats{"frame_ms": 900, "sleeps/enemy": 99, "pool/fish/misses": 9}).during("").play(6, light).want(t)
	}
}

func TestOverrunEpisodes(t *testing.T) {
	const overrun = "frame-overrun @crypt"
	newScript().play(8, heavy).play(6, light).play(8, heavy).want(t, overrun)
	two := newScript().play(8, heavy).play(30, light).play(8, heavy).want(t, overrun, overrun)
	if two[0].ID == two[1].ID || two[0].Problem != two[1].Problem {
		t.Errorf("two episodes must have two ids and one problem: %+v", two)
	}
	newScript().play(8, heavy).in("stairs").play(8, light).want(t, overrun)
	newScript().play(8, heavy).in("stairs").play(3, heavy).in("crypt").play(3, heavy).want(t, overrun, "frame-overrun @stairs")
}

func TestAnEpisodeOpensUpdatesAndCloses(t *testing.T) {
	var states []string
	var last analysis.Finding
	final := newScript().play(6, light).play(60, heavy).play(20, light).feed(func(e *Evaluator) {
		for _, last = range e.Changed() {
			states = append(states, last.State)
		}
		equal(t, "changes when asked again", len(e.Changed()), 0)
	}).Finish(false)
	if n := len(states); n < 5 || n > 20 || slices.Index(states, "closed") != n-1 {
		t.Errorf("states = %v, want a few updates and then one close", states)
	}
	equal(t, "the last update", fmt.Sprint(last), fmt.Sprint(final[0]))
}

func TestSampledRuns(t *testing.T) {
	sampled := func() *script {
		s := newScript()
		s.run.Sampled = true
		return s
	}
	// One sample in six is one frame in twenty, as samples favour long frames.
	sampled().vary(20, every(6, stats{"frame_ms": 80}, light)).want(t)
	says(t, sampled().play(20, heavy).want(t, "frame-overrun @crypt")[0], "for 20 s", "200 samples")
}

func TestOverrunLinksToItsCause(t *testing.T) {
	usual := stats{"game_ms": 20, "tier/npc/low": 20, "tier_ms/npc/low": 10, "sleep_due/npc": 0}
	stalled := stats{"game_ms": 35, "tier/npc/low": 50, "tier_ms/npc/low": 25, "sleep_due/npc": 30}
	found := newScript().play(6, usual).play(12, stalled).want(t, "frame-overrun @crypt", "hibernation-stalled npc@crypt")
	equal(t, "caused by", found[0].CausedBy, found[1].ID)
	says(t, found[0], "tier_ms/npc/low +15.0 ms (more agents)", "Start with the hibernation-stalled finding")

	stalled["gpu_ms"], usual["gpu_ms"] = 45, 20
	found = newScript().play(6, usual).play(12, stalled).want(t, "frame-overrun @crypt", "hibernation-stalled npc@crypt")
	equal(t, "the cause of a GPU-bound overrun", found[0].CausedBy, "")
}
