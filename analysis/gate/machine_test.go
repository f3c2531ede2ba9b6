package gate_test

import (
	"math"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/dev/madeup"
)

type crawler = madeup.Crawler

// crawl adds nights of three runs, each night on a machine slowed by the next of some loads.
func (h *history) crawl(nights int, c crawler, loads ...float64) *history {
	for night := range nights {
		if len(loads) > 0 {
			c.Load = loads[night%len(loads)]
		}
		h.builds = append(h.builds, c.Build(h.random, 3))
	}
	return h
}

// frames adds a night of three runs for each frame time, with no other stat.
func (h *history) frames(nights int, ms float64) *history {
	for range nights {
		h.builds = append(h.builds, madeup.Frames(h.random, ms, 3))
	}
	return h
}

// busy is the loads of a machine that is never the same two nights running.
var busy = []float64{0.6, 1.2, 0.1, 3, 0.8, 0.4}

func TestSystemsOnABusyMachine(t *testing.T) {
	for _, waits := range []bool{true, false} {
		check := func(want string, last crawler, load float64) {
			t.Helper()
			last.ReportsWait = waits
			usually(t, want, func(h *history) gate.Result {
				return h.crawl(12, crawler{ReportsWait: waits}, busy...).crawl(1, last, load).judge()
			})
		}
		check("", crawler{}, 6)
		check("", crawler{}, 0)
		check("worse@12 cpu/ai tier_ms/enemy/high", crawler{Dearer: added{"tier_ms/enemy/high": 0.4}}, 0)
		check("worse@12 cpu/ai tier_ms/enemy/high count", crawler{MoreEnemies: 0.4}, 6)
		check("better@12 cpu/ai", crawler{Dearer: added{"tier_ms/enemy/high": -0.6}}, 1)
		for _, system := range []string{"cpu/particles", "cpu/audio", "cpu/spawn"} {
			check("worse@12 "+system+" "+system, crawler{Dearer: added{system: 0.5}}, 3)
		}
	}
}

func TestAFixDoesNotHideTheNextRegression(t *testing.T) {
	usually(t, "worse@10 cpu/ai tier_ms/enemy/high undone@12; worse@12 cpu/audio cpu/audio", func(h *history) gate.Result {
		h.crawl(10, crawler{}, busy...).crawl(2, crawler{Dearer: added{"tier_ms/enemy/high": 0.5}}, busy...)
		return h.crawl(1, crawler{Dearer: added{"cpu/audio": 0.6}}, 1).judge()
	})
}

func TestEverythingSlowerAlike(t *testing.T) {
	quiet := func(c crawler) *history { return newHistory(1).crawl(12, c) }
	result := quiet(crawler{}).crawl(1, crawler{AllDearer: 0.2}).judge()
	if got := tell(result); !strings.HasPrefix(got, "worse@12 frame_ms") || len(result.Shifts) != 1 || !result.Shifts[0].Alike {
		t.Errorf("on a quiet rig: %q, %+v", got, result.Shifts)
	}
	for name, c := range map[string]crawler{"the wait for a CPU": {ReportsWait: true}, "a calibration": {Calibrates: true}} {
		result = quiet(c).crawl(1, c, 0.5).judge()
		if m := result.Machine; tell(result) != "" || !m.Disturbed || math.Abs(m.SlowerPct-50) > 5 || result.DetectablePct < 10 {
			t.Errorf("with %s to blame the machine: %q, %+v, %.1f%% would show", name, tell(result), m, result.DetectablePct)
		}
		c.AllDearer = 0.2
		if got := tell(quiet(crawler{ReportsWait: c.ReportsWait, Calibrates: c.Calibrates}).crawl(1, c).judge()); !strings.HasPrefix(got, "worse@12 frame_ms") {
			t.Errorf("with %s to clear the machine: %q", name, got)
		}
	}
	result = newHistory(1).crawl(12, crawler{}, 0, 0, 0, 0.3, 0, 0).crawl(1, crawler{}, 0.4).judge()
	if got := tell(result); strings.Contains(got, "@12") || !result.Machine.Disturbed {
		t.Errorf("where it has come and gone twice: %q, %+v", got, result.Machine)
	}
}

func TestACalibrationLetsABusyMachineJudgeTheFrame(t *testing.T) {
	c := crawler{Calibrates: true}
	with, without := newHistory(1).crawl(19, c, busy...).judge(), newHistory(1).crawl(19, crawler{}, busy...).judge()
	if with.DetectablePct > 10 || without.DetectablePct < 100 || without.SystemPct == 0 || without.SystemPct > 10 {
		t.Errorf("%.1f%% would show with one; %.1f%% without, or %.1f%% in a system", with.DetectablePct, without.DetectablePct, without.SystemPct)
	}
	usually(t, "worse@12 frame_ms tier_ms/enemy/high", func(h *history) gate.Result {
		return h.crawl(12, c, busy...).crawl(1, crawler{Calibrates: true, AllDearer: 0.3}, 0.2).judge()
	})
}

func TestOthersGettingCheaperIsNoRegression(t *testing.T) {
	cheaper := crawler{Dearer: added{"tier_ms/enemy/high": -0.3, "tier_ms/enemy/low": -0.3, "cpu/particles": -0.3, "cpu/spawn": -0.3}}
	usually(t, "better@12 frame_ms", func(h *history) gate.Result { return h.crawl(12, crawler{}).crawl(1, cheaper).judge() })
}

func TestCountsArePriced(t *testing.T) {
	// These timers are too noisy to show anything themselves.
	rough := crawler{TimerNoise: 0.15}
	more := rough
	more.MoreEnemies = 0.12
	result := newHistory(1).crawl(12, rough, busy...).crawl(1, more, 1).judge()
	if len(result.Shifts) != 1 || result.Shifts[0].Metric != "tier/enemy/high" || !result.Shifts[0].Confirmed {
		t.Fatalf("12%% more enemies gave %q", tell(result))
	}
	// High ones cost 2 ms at no load, and the usual load is 0.6.
	if cause := result.Shifts[0].Explanation.Causes[0]; cause.Kind != "count" || math.Abs(cause.MS-0.12*2*1.6) > 0.1 {
		t.Errorf("the top cause is %+v", cause)
	}
	check := func(want string, last crawler) {
		t.Helper()
		usually(t, want, func(h *history) gate.Result { return h.crawl(12, crawler{}, busy...).crawl(1, last, 1).judge() })
	}
	check("worse@12 cpu/spawn cpu/spawn count", crawler{MoreSpawns: 1})
	check("", crawler{MoreEnemies: 0.01})
	check("", crawler{MoreEnemies: 1, Dearer: added{"tier_ms/enemy/high": -0.5, "tier_ms/enemy/low": -0.5}})
}

func TestFiguresBesideTheFramesAreAsTimed(t *testing.T) {
	h := newHistory(1).crawl(12, crawler{}).crawl(1, crawler{Dearer: added{"cpu/audio": 1}})
	timed := 0.0
	for _, run := range h.builds[12] {
		ms, _ := gate.Read(run.Zones[0], "cpu/audio")
		timed += ms / 3
	}
	s := h.judge().Shifts[0]
	if audio := s.Also[1]; s.Adjusted || audio.Metric != "cpu/audio" || math.Abs(audio.After-timed) > 1e-9 {
		t.Errorf("cpu/audio took %v ms, but the shift has %+v", timed, s.Also)
	}
}

func TestNestedTimersCountOnce(t *testing.T) {
	for _, undeclared := range []bool{false, true} {
		c := crawler{Undeclared: undeclared}
		h := newHistory(1).crawl(12, c, busy...)
		c.Dearer = added{"tier_ms/enemy/high": 0.5}
		s := h.crawl(1, c, 1).judge().Shifts[0]
		explained := 0.0
		for _, cause := range s.Explanation.Causes {
			explained += cause.MS
		}
		if math.Abs(explained/(s.After-s.Before)-1) > 0.15 || s.Explanation.Causes[0].Name != "tier_ms/enemy/high" {
			t.Errorf("undeclared %v: %+v is explained by %+v", undeclared, s.Figure, s.Explanation)
		}
	}
}

func TestLevelsThatComeAndGo(t *testing.T) {
	usually(t, "", func(h *history) gate.Result { return h.frames(12, 14).frames(3, 12).frames(1, 14).judge() })
	usually(t, "", func(h *history) gate.Result { return h.frames(12, 14).frames(3, 12).frames(6, 14).judge() })
	usually(t, "better@12 frame_ms; worse@18 frame_ms", func(h *history) gate.Result { return h.frames(12, 14).frames(6, 12).frames(1, 14).judge() })
	usually(t, "", func(h *history) gate.Result { return h.frames(15, 14).frames(15, 14.3).judge() })
	twoLevels := func(h *history) *history {
		return h.frames(6, 14).frames(4, 14.9).frames(5, 14).frames(5, 14.9).frames(4, 14)
	}
	usually(t, "", func(h *history) gate.Result { return twoLevels(h).frames(2, 14.9).judge() })
	usually(t, "worse@24 frame_ms", func(h *history) gate.Result { return twoLevels(h).frames(1, 18).judge() })
}

func TestAFastRunIsAnOutlierToo(t *testing.T) {
	usually(t, "worse@15 frame_ms", func(h *history) gate.Result {
		h.frames(15, 14).frames(1, 15).builds[15][0] = madeup.Frames(h.random, 12, 1)[0]
		return h.judge()
	})
}

func TestAFixStaysFixed(t *testing.T) {
	stands := func(r gate.Result) bool {
		for _, s := range r.Shifts {
			if s.Worse && s.Confirmed && s.Undone == 0 {
				return true
			}
		}
		return false
	}
	caught, cameBack := 0, 0
	for seed := range 100 {
		// The rise is barely large enough to show, and so is its fix.
		h := newHistory(seed).frames(15, 14).frames(3, 14.6)
		if !stands(h.judge()) {
			continue
		}
		caught++
		for fixed, night := false, 0; night < 5; night++ {
			failed := stands(h.frames(1, 14).judge())
			if fixed && failed || night > 0 && failed {
				cameBack++
			}
			fixed = fixed || !failed
		}
	}
	if caught < 50 || cameBack > 0 {
		t.Errorf("of %d regressions, %d failed a build after their fix", caught, cameBack)
	}
}
