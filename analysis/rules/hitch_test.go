package rules

import (
	"fmt"
	"testing"
)

var (
	idle      = stats{"game_ms": 20, "cpu/gc": 0, "spawn/ms": 0}
	collected = stats{"game_ms": 80, "cpu/gc": 60, "spawn/ms": 0}
	spawned   = stats{"game_ms": 70, "cpu/gc": 0, "spawn/ms": 45}
)

func TestHitchesGroupByCauseAndZone(t *testing.T) {
	s := newScript().vary(9, every(100, collected, idle)).play(60, idle).frame(stats{"game_ms": 120, "cpu/gc": 100, "spawn/ms": 0})
	s.play(1, idle).frame(spawned).in("stairs").play(1, idle).frame(collected)
	found := s.want(t, "hitch cpu/gc@crypt", "hitch spawn/ms@crypt", "hitch cpu/gc@stairs")
	equal(t, "title", found[0].Title, "5 hitches in crypt, the worst 120 ms, from cpu/gc")
	equal(t, "first frame", found[0].FirstFrame, 99)
	equal(t, "worst frame", found[0].WorstFrame, found[0].LastFrame)
	equal(t, "causes", causes(found[1]), "spawn/ms cost 45.0, rest 5.0")
}

func TestAHitchsSharesAddUpToTheFramesChange(t *testing.T) {
	s := newScript().play(2, stats{"game_ms": 20, "cpu/gc": 0, "cpu/ai": 15}).frame(stats{"game_ms": 90, "cpu/gc": 80, "cpu/ai": 5})
	f := s.want(t, "hitch cpu/gc@crypt")[0]
	sum := f.UnexplainedMS + f.WaitingMS
	for _, share := range append(f.Causes, f.Savings...) {
		sum += share.MS
	}
	equal(t, "in all", fmt.Sprintf("%.1f", sum), "70.0")
}

func TestHitchThatNoStatExplains(t *testing.T) {
	f := newScript().play(2, idle).frame(stats{"frame_ms": 600, "game_ms": 40, "cpu/gc": 20}).want(t, "hitch @crypt")[0]
	says(t, f, "Hitch of 600 ms in crypt", "560.0 ms unexplained", "shader compilation")
	equal(t, "severity", f.Severity, "critical")
}

func TestHitchWhoseTimersCameARowEarly(t *testing.T) {
	s := newScript().play(2, idle).frame(stats{"frame_ms": 20, "game_ms": 20, "cpu/gc": 60, "spawn/ms": 0})
	s.frame(stats{"game_ms": 80, "cpu/gc": 0, "spawn/ms": 0}).want(t, "hitch cpu/gc@crypt")
}

func TestNoFreezeHidesBehindASmallerHitch(t *testing.T) {
	after := func(times ...float64) *script {
		s := newScript().play(2, nil)
		for _, ms := range times {
			s.frame(stats{"frame_ms": ms})
		}
		return s.play(2, nil)
	}
	for _, c := range []struct {
		times []float64
		want  string
	}{
		{[]float64{70, 20, 20, 900}, "critical 103 Hitch of 900 ms in crypt"},
		{[]float64{70, 20, 300}, "warning 102 Hitch of 300 ms in crypt"},
		{[]float64{450, 600}, "critical 101 Hitch of 600 ms in crypt"},
		{[]float64{28, 40, 58, 85, 125, 180, 260, 380, 550}, "critical 108 Hitch of 550 ms in crypt"},
		{[]float64{90, 20, 70}, "warning 100 Hitch of 90 ms in crypt"},
	} {
		f := after(c.times...).want(t, "hitch @crypt")[0]
		equal(t, fmt.Sprint(c.times), fmt.Sprint(f.Severity, " ", f.WorstFrame, " ", f.Title), c.want)
	}
	s := newScript().play(2, idle).frame(collected).frame(idle).frame(stats{"game_ms": 920, "cpu/gc": 0, "spawn/ms": 900})
	equal(t, "a freeze with a cause of its own", s.want(t, "hitch cpu/gc@crypt", "hitch spawn/ms@crypt")[1].Severity, "critical")
}

func TestNoHitchWithoutAFrameBefore(t *testing.T) {
	newScript().frame(collected).play(1, idle).lose(1).frame(collected).want(t)
}

func TestAFreezeWithoutAFrameBefore(t *testing.T) {
	freeze := func(ms float64) stats { return stats{"frame_ms": ms} }
	found := newScript().frame(freeze(900)).play(2, nil).lose(1).frame(freeze(600)).want(t, "hitch (first frame)@crypt", "hitch @crypt")
	equal(t, "the run's first", found[0].Severity+" "+found[0].Title, "info The first frame took 900 ms in crypt")
	equal(t, "after a gap", found[1].Severity+" "+found[1].Title, "critical Hitch of 600 ms in crypt")
}

func TestRunLost(t *testing.T) {
	e := newScript().play(3, idle).during("loading").frame(idle).feed(func(*Evaluator) {})
	for range 2 {
		found := e.Finish(true)
		equal(t, "findings", len(found), 1)
		says(t, found[0], "Run fell silent in crypt after 3 s", "was 150, in phase loading")
	}
	equal(t, "findings of a run with no frames", len(New(newScript().run, nil).Finish(true)), 1)
	hidden := newScript().play(3, idle).during("hidden").frame(idle).feed(func(*Evaluator) {})
	equal(t, "findings of a game that was put in the background", len(hidden.Finish(true)), 0)
}
