package judge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// nightly builds up one series, and judges its last build.
type nightly struct {
	GateContext
	t      *testing.T
	random *rand.Rand
	runs   []Run
	builds int
}

func newNightly(t *testing.T) *nightly { return &nightly{t: t, random: rand.New(rand.NewPCG(1, 2))} }

func (n *nightly) add(summaries []analysis.Summary, fired ...model.FiredRule) *nightly {
	for _, summary := range summaries {
		n.runs = append(n.runs, Run{Summary: summary, Fired: fired, Record: model.Run{State: model.RunEnded, Run: telemetry.Run{
			ID: fmt.Sprint("r", len(n.runs)), Game: "keep", Device: "pc", Build: fmt.Sprint("n", n.builds), BuildTime: time.Unix(1.8e9, 0).AddDate(0, 0, n.builds),
		}}})
	}
	n.builds++
	return n
}

func (n *nightly) frames(nights int, ms float64, fired ...model.FiredRule) *nightly {
	for range nights {
		n.add(madeup.Frames(n.random, ms, 3), fired...)
	}
	return n
}

func (n *nightly) crawl(c madeup.Crawler, loads ...float64) *nightly {
	for _, c.Load = range loads {
		n.add(c.Build(n.random, 3))
	}
	return n
}

// want checks the verdict, and that its headline, gaps or notes hold some words.
func (n *nightly) want(verdict string, words ...string) api.Verdict {
	n.t.Helper()
	v := n.judge()
	wantVerdict(n.t, v, verdict, words...)
	return v
}

func (n *nightly) judge() api.Verdict {
	histories := Arrange(n.runs)
	check := NewBuildCheck(n.GateContext, histories, histories[0].Last().Ref)
	check.JudgeSeries(histories[0])
	return check.Finish()
}

func wantVerdict(t *testing.T, v api.Verdict, verdict string, words ...string) {
	t.Helper()
	text := fmt.Sprint(v.Headline, v.Gaps, v.Notes)
	for _, word := range append(words, "") {
		if v.Verdict != verdict || !strings.Contains(text, word) {
			t.Fatalf("want %s with %q, got %s: %s", verdict, word, v.Verdict, text)
		}
	}
}

func TestNeverPassesBlind(t *testing.T) {
	game := madeup.Crawler{ReportsWait: true}
	n := newNightly(t).crawl(game, 0.6, 1.2, 0.1, 3, 0.8, 0.4, 0.5, 1, 0.2, 2)
	v := n.want(api.VerdictInconclusive, "everything slowed alike", "67% of each frame", "Rerun", "in any one system", "gate.pass_on_systems")
	if s := v.Series[0]; v.Gaps[0].Kind != api.GapBlind || !s.Blind || s.SystemPct <= 0 || s.SystemPct > 10 {
		t.Errorf("gaps %+v, with %.1f%% in a system", v.Gaps, s.SystemPct)
	}
	n.Config.PassOnSystems = true
	n.want(api.VerdictPass, "a rise in one system of")
	game.Dearer = map[string]float64{"cpu/audio": 0.6}
	n.crawl(game, 1).want(api.VerdictRegressed, "cpu/audio rose")
}

func TestTheBlindLimit(t *testing.T) {
	n := newNightly(t)
	for _, ms := range []float64{14, 14.5, 13.4, 14.2, 13.6, 14.6, 13.9, 13.3, 14.4, 14} {
		n.frames(1, ms)
	}
	n.Config.PassOnSystems = true // It has none to judge.
	n.want(api.VerdictInconclusive, "frame time varies by", "A pass must rule out 10%", "calibration/cpu")
	n.Config.MaxBlindPercent = 25
	n.want(api.VerdictPass, "would have shown")
	n.Config.MaxBlindPercent = 0
	n.frames(1, 28).want(api.VerdictRegressed, "frame_ms rose")

	for _, bad := range []Config{{MaxBlindPercent: -1}, {MaxBlindPercent: 1}, {MaxBlindPercent: 5, MinPercent: 8}} {
		if err := bad.Validate(); err == nil || !strings.Contains(err.Error(), "max_blind_percent") {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

func TestAQuietRigFailsWhenEverythingSlows(t *testing.T) {
	n := newNightly(t).crawl(madeup.Crawler{}, make([]float64, 10)...)
	n.want(api.VerdictPass)
	n.crawl(madeup.Crawler{AllDearer: 0.1}, 0).want(api.VerdictRegressed, "everything slowed alike")
}

func TestANewRuleIsNoPass(t *testing.T) {
	spike, hitch := model.FiredRule{Rule: "hibernate-spike", Subject: "enemy", Problem: "p-1"}, model.FiredRule{Rule: "hitch", Problem: "p-2"}
	n := newNightly(t).frames(8, 14, hitch).frames(1, 14, hitch, model.FiredRule{Rule: busyMachineRule})
	n.want(api.VerdictPass)
	n.frames(1, 14, hitch, spike).want(api.VerdictInconclusive, "hibernate-spike fires in every run from n9", "telemd triage p-1")
	n.frames(1, 14, spike).want(api.VerdictInconclusive, "from n9")
	n.Expected = map[string]bool{"p-1": true}
	n.want(api.VerdictPass)
	n.frames(1, 14, spike, model.FiredRule{Rule: spike.Rule, Subject: "fish", Problem: "p-3"}).want(api.VerdictInconclusive, "hibernate-spike for fish")
	n.runs[len(n.runs)-1].Fired = nil
	n.want(api.VerdictPass)
}

func TestTheFirstFewBuildsAreNoLastingBaseline(t *testing.T) {
	n := newNightly(t).frames(3, 14).frames(16, 15.5)
	n.want(api.VerdictRegressed, "at n3")
	n.frames(1, 15.5).want(api.VerdictPass, "No longer held against builds", "at n3")
	newNightly(t).frames(3, 14).frames(17, 16.5).want(api.VerdictInconclusive, "too few builds came before it")
	newNightly(t).frames(5, 14).frames(25, 15.5).want(api.VerdictRegressed, "at n5")
	// A system that grew against the others is not the machine.
	dearer := madeup.Crawler{Dearer: map[string]float64{"cpu/audio": 0.6}}
	newNightly(t).crawl(madeup.Crawler{}, 0, 0, 0).crawl(dearer, make([]float64, 20)...).want(api.VerdictRegressed, "at n3")
}

func TestCompareAdmitsScatteredRuns(t *testing.T) {
	n := newNightly(t)
	for _, side := range [][]float32{{2.76, 2.76, 3.80}, {1.63, 3.99, 2.36}} {
		var summaries []analysis.Summary
		for _, ms := range side {
			var r analysis.Recording
			r.Append(&telemetry.Batch{FrameMS: []float32{ms, ms, ms}})
			summaries = append(summaries, r.Summarize(analysis.SummaryOptions{}))
		}
		n.add(summaries)
	}
	a, b := Side{Name: "a", Runs: n.runs[:3]}, Side{Name: "b", Runs: n.runs[3:]}
	for _, v := range []api.Verdict{Compare(a, b, Config{}), Compare(b, a, Config{})} {
		wantVerdict(t, v, api.VerdictInconclusive, "More runs on each side")
		if len(v.Improvements)+len(v.Regressions) > 0 {
			t.Errorf("it found %+v and %+v", v.Improvements, v.Regressions)
		}
	}
}

func TestCompareNeedNotRuleOutARiseAfterAPlainFall(t *testing.T) {
	compare := func(afterMS float32) api.Verdict {
		n := newNightly(t)
		for _, ms := range []float32{40, afterMS} {
			var summaries []analysis.Summary
			for _, spread := range []float32{0.96, 1, 1.04} {
				var r analysis.Recording
				r.Append(&telemetry.Batch{FrameMS: slices.Repeat([]float32{ms * spread}, 3)})
				summaries = append(summaries, r.Summarize(analysis.SummaryOptions{}))
			}
			n.add(summaries)
		}
		return n.compare()
	}
	wantVerdict(t, compare(39), api.VerdictInconclusive, "A pass must rule out 10%")
	wantVerdict(t, compare(16), api.VerdictPass)
}

// night is a game of five systems on a quiet rig, with 0.5% of noise.
type night struct {
	// all and ai are the shares by which every system, and cpu/ai alone, is slower.
	all, ai float64
	// waitMS is reported as sched/run_queue if it is set.
	waitMS float64
	// machineNoise is a further deviation between runs, which calibration/cpu then shows.
	machineNoise float64
}

func (n *nightly) play(g night) *nightly {
	noise := func(sigma float64) float64 { return math.Exp(sigma * n.random.NormFloat64()) }
	var summaries []analysis.Summary
	for range 3 {
		machine := noise(g.machineNoise)
		speed, total := machine*(1+g.all)*noise(0.005), 0.0
		var batch telemetry.Batch
		frames := func(ms float64) []float32 { return slices.Repeat([]float32{float32(ms)}, 30) }
		report := func(name string, ms float64) {
			batch.Stats = append(batch.Stats, telemetry.Stat{Name: name, Values: frames(ms)})
		}
		for i, ms := range []float64{4 * (1 + g.ai), 3, 2, 1, 1} {
			ms *= speed * noise(0.005)
			report([]string{"cpu/ai", "cpu/physics", "cpu/anim", "cpu/ui", "cpu/audio"}[i], ms)
			total += ms
		}
		report("game_ms", total)
		if g.waitMS > 0 {
			report("sched/run_queue", g.waitMS)
		}
		if g.machineNoise > 0 {
			report("calibration/cpu", machine*noise(0.005))
		}
		batch.FrameMS = frames(total + 0.3*speed)
		var r analysis.Recording
		r.Append(&batch)
		summaries = append(summaries, r.Summarize(analysis.SummaryOptions{TargetFPS: func(string) float64 { return 10 }}))
	}
	return n.add(summaries)
}

// afterBlips plays 12 nights, of which two are slower.
func afterBlips(t *testing.T, usual, blip night) *nightly {
	n := newNightly(t)
	for _, g := range []night{usual, usual, usual, blip, usual, usual, usual, blip, usual, usual, usual, usual} {
		n.play(g)
	}
	return n
}

func TestALastingSlowdownNeverPasses(t *testing.T) {
	for name, c := range map[string]struct{ usual, blip, lasting night }{
		"far beyond two blips": {blip: night{all: 0.06}, lasting: night{all: 0.5}},
		"doubled":              {blip: night{all: 0.2}, lasting: night{all: 1}},
		"twice the blips":      {blip: night{all: 0.2}, lasting: night{all: 0.4}},
		"as large as they":     {blip: night{all: 0.2}, lasting: night{all: 0.2}},
		"with a longer wait":   {night{waitMS: 0.02}, night{waitMS: 0.02}, night{all: 0.3, waitMS: 3.4}},
	} {
		t.Run(name, func(t *testing.T) {
			n := afterBlips(t, c.usual, c.blip)
			for range 16 {
				v := n.play(c.lasting).judge()
				if v.Verdict == api.VerdictPass || slices.ContainsFunc(v.Regressions, func(s model.Shift) bool { return s.FirstBad.Build != "n12" }) {
					t.Fatalf("n%d: %s: %s", n.builds-1, v.Verdict, v.Headline)
				}
			}
			n.want(api.VerdictRegressed, "at n12", "everything slowed alike")
			n.play(c.usual).play(c.usual)
			if v := n.judge(); v.Verdict == api.VerdictRegressed {
				t.Errorf("after its fix: %s", v.Headline)
			}
		})
	}
}

func TestFixedRegressionsAreNotNoise(t *testing.T) {
	n := newNightly(t)
	for build := range 25 {
		if slices.Contains([]int{8, 9, 14, 15}, build) {
			n.play(night{ai: 0.25}).want(api.VerdictRegressed, "cpu/ai")
		} else if n.play(night{}); build > 8 {
			n.want(api.VerdictPass)
		}
	}
}

func TestTheMachineIsOnlyBlamedOnEvidence(t *testing.T) {
	const blame = "the machine was not at its usual speed"
	v := afterBlips(t, night{}, night{all: 0.2}).play(night{all: 1}).want(api.VerdictInconclusive, "the machine or the build", "everything slowed alike")
	if strings.Contains(v.Headline, blame) {
		t.Error(v.Headline)
	}
	idle := night{waitMS: 0.02}
	afterBlips(t, idle, idle).play(night{all: 0.3, waitMS: 3.4}).want(api.VerdictInconclusive, blame)
}

func TestACalibratedRiseInEverythingIsAlike(t *testing.T) {
	busy := night{machineNoise: 0.2}
	afterBlips(t, busy, busy).play(night{all: 0.15, machineNoise: 0.2}).want(api.VerdictRegressed, "at n12; everything slowed alike")
	afterBlips(t, busy, busy).play(night{ai: 0.4, machineNoise: 0.2}).want(api.VerdictRegressed, "at n12; cpu/ai +")
}
