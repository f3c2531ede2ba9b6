package gate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/telemetry"
)

type (
	game  = madeup.Game
	added = map[string]float64
)

// history builds up a series night by night.
type history struct {
	random *rand.Rand
	builds []gate.Build
}

func newHistory(seed int) *history { return &history{random: rand.New(rand.NewPCG(uint64(seed), 6))} }

func (h *history) add(nights, runs int, g game) *history {
	for range nights {
		h.builds = append(h.builds, g.Build(h.random, runs))
	}
	return h
}

// rerun adds a run to the last build.
func (h *history) rerun(g game) *history {
	last := len(h.builds) - 1
	h.builds[last] = append(h.builds[last], g.Run(h.random))
	return h
}

func (h *history) judge() gate.Result { return gate.Judge(h.builds, gate.Options{}) }

// tell puts shifts in a few words each, such as "worse@20 frame_ms gpu/Water in crypt".
func tell(result gate.Result) string {
	var told []string
	for _, s := range result.Shifts {
		text := map[bool]string{true: "worse", false: "better"}[s.Worse]
		if !s.Confirmed {
			text = "maybe"
		}
		if s.Reached > s.First {
			text += "@drift"
		} else {
			text += fmt.Sprintf("@%d", s.First)
		}
		text += " " + s.Metric
		if causes := s.Explanation.Causes; s.Worse && len(causes) > 0 {
			text += " " + causes[0].Name + map[string]string{analysis.CauseCount: " count"}[causes[0].Kind]
		}
		if len(s.Zones) > 0 {
			text += " in " + strings.Join(slices.Sorted(slices.Values(s.Zones)), ",")
		}
		if s.Undone > 0 {
			text += fmt.Sprintf(" undone@%d", s.Undone)
		}
		told = append(told, text)
	}
	return strings.Join(told, "; ")
}

// usually wants a story told the same way for nearly every seed.
func usually(t *testing.T, want string, story func(*history) gate.Result) {
	t.Helper()
	const seeds, misses = 20, 1
	var others []string
	for seed := range seeds {
		if got := tell(story(newHistory(seed))); got != want {
			others = append(others, got)
		}
	}
	if len(others) > misses {
		t.Errorf("want %q, but %d of %d seeds gave %q", want, len(others), seeds, others)
	}
}

var (
	shadows = game{Add: added{"gpu/ShadowDepths": 1.5}}
	water   = game{Add: added{"gpu/Water": 2}}
	both    = game{Add: added{"gpu/ShadowDepths": 1.5, "gpu/Water": 2}}
	outlier = game{Slower: 0.2}
)

func TestFirstNight(t *testing.T) {
	check := func(want string, g game) {
		t.Helper()
		usually(t, want, func(h *history) gate.Result { return h.add(20, 3, game{CapMS: g.CapMS}).add(1, 3, g).judge() })
	}
	check("", game{})
	check("", game{Slower: 0.01})
	check("worse@20 frame_ms gpu/ShadowDepths", shadows)
	check("worse@20 frame_ms gpu/BasePass", game{Slower: 0.05})
	check("worse@20 frame_ms gpu/ShadowDepths in crypt", game{Add: shadows.Add, Only: "crypt"})
	check("worse@20 gpu_ms gpu/ShadowDepths", game{Add: shadows.Add, CapMS: 33.3})
	check("worse@20 game_ms tier_ms/enemy/full", game{Add: added{"tier_ms/enemy/full": 2}})
	check("worse@20 game_ms tier_ms/enemy/full count", game{Add: added{"tier_ms/enemy/full": 2, "tier/enemy/full": 2}})
	check("worse@20 frame_ms tier_ms/enemy/full", game{Add: added{"gpu/Water": 1, "tier_ms/enemy/full": 4}, BurstMS: 2})
	check("worse@20 frame_ms gpu/Water", game{Add: added{"gpu/Water": 1, "tier_ms/enemy/full": 4}})
	check("worse@20 frame_ms gpu/NewPass", game{Add: added{"gpu/NewPass": 2}})
	check("worse@20 mem/heap", game{Add: added{"mem/heap": 300}})
	check("worse@20 pool/shark/misses in arena", game{Add: added{"pool/shark/misses": 0.02}, Only: "arena"})
	check("worse@20 hitches_per_minute", game{Add: added{"hitches": 8}})
	check("better@20 frame_ms", game{Add: added{"gpu/Water": -2}})
	check("", game{Add: added{"tier/enemy/low": 20}})                                 // A count has no direction.
	check("", game{Add: added{"tier_ms/enemy/full": -1.5, "tier_ms/enemy/low": 1.5}}) // The time only moved.
}

func TestShiftStandsUntilUndone(t *testing.T) {
	start := func(h *history) *history { return h.add(12, 3, game{}).add(6, 3, shadows) }
	usually(t, "worse@12 frame_ms gpu/ShadowDepths", func(h *history) gate.Result { return start(h).add(30, 3, shadows).judge() })
	usually(t, "worse@12 frame_ms gpu/ShadowDepths undone@18", func(h *history) gate.Result { return start(h).add(1, 3, game{}).judge() })
	usually(t, "worse@12 frame_ms gpu/ShadowDepths undone@18", func(h *history) gate.Result { return start(h).add(1, 1, game{}).judge() })
	usually(t, "worse@12 frame_ms gpu/ShadowDepths undone@18; worse@22 frame_ms gpu/ShadowDepths", func(h *history) gate.Result {
		return start(h).add(4, 3, game{}).add(1, 3, shadows).judge()
	})
	usually(t, "worse@12 frame_ms gpu/ShadowDepths undone@21; worse@18 frame_ms gpu/Water", func(h *history) gate.Result {
		return start(h).add(3, 3, both).add(2, 3, water).judge()
	})
	usually(t, "worse@12 frame_ms gpu/ShadowDepths; worse@13 frame_ms gpu/Water", func(h *history) gate.Result {
		return h.add(12, 3, game{}).add(1, 3, shadows).add(3, 3, both).judge()
	})
	usually(t, "worse@12 frame_ms gpu/Water", func(h *history) gate.Result { // Half a fix is not one.
		return h.add(12, 3, game{}).add(4, 3, game{Add: added{"gpu/Water": 5}}).add(3, 3, water).judge()
	})
}

func TestImprovementBecomesTheLevel(t *testing.T) {
	usually(t, "better@10 frame_ms; worse@15 frame_ms gpu/Water", func(h *history) gate.Result {
		return h.add(10, 3, water).add(5, 3, game{}).add(1, 3, water).judge()
	})
	usually(t, "", func(h *history) gate.Result { return h.add(10, 3, water).add(1, 3, game{}).add(1, 3, water).judge() })
}

func TestOutlierRuns(t *testing.T) {
	usually(t, "", func(h *history) gate.Result { return h.add(20, 3, game{}).add(1, 2, outlier).rerun(game{}).judge() })
	usually(t, "maybe@20 frame_ms gpu/BasePass", func(h *history) gate.Result { return h.add(20, 1, game{}).add(1, 1, outlier).judge() })
	usually(t, "", func(h *history) gate.Result { return h.add(20, 1, game{}).add(1, 1, outlier).add(1, 1, game{}).judge() })
	usually(t, "worse@20 frame_ms gpu/Water", func(h *history) gate.Result { return h.add(20, 1, game{}).add(2, 1, water).judge() })
	usually(t, "worse@20 frame_ms gpu/Water", func(h *history) gate.Result {
		return h.add(20, 2, game{}).add(1, 1, water).rerun(game{Add: water.Add, Slower: 0.2}).judge()
	})
	result := newHistory(1).add(5, 3, game{}).rerun(outlier).add(1, 1, outlier).judge()
	if want := []gate.RunIndex{{Build: 4, Run: 3}}; !slices.Equal(result.Wild, want) || result.Shifts[0].MoreRuns != 1 {
		t.Errorf("outlier = %v, shifts = %+v; want %v and one more run", result.Wild, result.Shifts, want)
	}
}

func TestTwoOutliersAmongManySeries(t *testing.T) {
	check := func(want string, series, runs int, last game) {
		t.Helper()
		usually(t, want, func(h *history) gate.Result {
			return gate.Judge(h.add(10, 2, game{}).rerun(outlier).add(10, 2, game{}).add(1, runs, last).builds, gate.Options{Series: series})
		})
	}
	check("maybe@20 frame_ms gpu/BasePass", 8, 2, outlier)
	check("worse@20 frame_ms gpu/BasePass", 8, 3, outlier)
	check("worse@20 frame_ms gpu/BasePass", 1, 2, outlier)
	check("worse@20 frame_ms gpu/BasePass", 8, 2, game{Slower: 0.1})
	check("worse@20 frame_ms gpu/Water", 8, 2, game{Add: added{"gpu/Water": 4}})
}

func TestDrift(t *testing.T) {
	creep := func(h *history, runs int, step func(night int) float64) *history {
		for night := range 20 {
			h.add(1, runs, game{Add: added{"gpu/BasePass": 0.06 * float64(night+1), "gpu/Water": step(night)}})
		}
		return h
	}
	none := func(int) float64 { return 0 }
	usually(t, "worse@drift frame_ms gpu/BasePass", func(h *history) gate.Result { return creep(h.add(20, 3, game{}), 3, none).judge() })
	usually(t, "worse@drift frame_ms gpu/BasePass", func(h *history) gate.Result { return creep(h, 3, none).judge() })
	for seed := range 10 {
		h := creep(newHistory(seed).add(10, 3, game{}), 3, func(night int) float64 { return 2 * float64(min(night/12, 1)) })
		if got := tell(h.judge()); !strings.Contains(got, "worse@22 frame_ms gpu/Water") || !strings.Contains(got, "gpu/BasePass") || strings.Count(got, "@") != 2 {
			t.Errorf("seed %d: a step within a drift gave %q", seed, got)
		}
	}
}

func TestShortHistory(t *testing.T) {
	usually(t, "", func(h *history) gate.Result { return h.add(2, 2, game{}).judge() })
	usually(t, "worse@1 frame_ms gpu/BasePass", func(h *history) gate.Result { return h.add(1, 2, game{}).add(1, 2, game{Slower: 0.2}).judge() })
	usually(t, "worse@1 frame_ms gpu/BasePass", func(h *history) gate.Result { return h.add(1, 2, game{}).add(2, 2, game{Slower: 0.2}).judge() })
	short, long := newHistory(1).add(2, 2, game{}).judge(), newHistory(1).add(21, 3, game{}).judge()
	if short.DetectablePct < 7 || long.DetectablePct > 5 || long.DetectablePct < 2 {
		t.Errorf("detectable: %.1f%% with one earlier build and %.1f%% with twenty", short.DetectablePct, long.DetectablePct)
	}
	if got := gate.Judge(newHistory(1).add(1, 3, game{}).builds, gate.Options{}); len(got.Zones) > 0 {
		t.Errorf("one build was compared with something: %+v", got)
	}
}

func TestBaselines(t *testing.T) {
	against := func(baseline gate.Baseline, want string, last game) {
		t.Helper()
		usually(t, want, func(h *history) gate.Result {
			return gate.Judge(h.add(10, 3, game{}).add(5, 3, shadows).add(1, 3, last).builds, gate.Options{Baseline: baseline})
		})
	}
	for _, baseline := range []gate.Baseline{gate.Level, gate.Previous} {
		against(baseline, "", shadows)
		against(baseline, "worse@15 frame_ms gpu/Water", both)
	}
	usually(t, "maybe@1 frame_ms gpu/Water", func(h *history) gate.Result {
		return gate.Judge(h.add(1, 1, game{}).add(1, 1, water).builds, gate.Options{Baseline: gate.Previous, Lenient: true})
	})
}

func TestRoutes(t *testing.T) {
	tour := func(h *history, nights int, g game) *history {
		for range nights {
			var build gate.Build
			for _, room := range []string{"hall", "crypt", "vault"} {
				g.Zones = []string{room}
				build = append(build, g.Build(h.random, 2)...)
			}
			h.builds = append(h.builds, build)
		}
		return h
	}
	usually(t, "worse@15 frame_ms gpu/Water in vault", func(h *history) gate.Result {
		return tour(tour(h, 15, game{}), 1, game{Add: water.Add, Only: "vault"}).judge()
	})
	usually(t, "", func(h *history) gate.Result { // A dear new zone makes no old one slower.
		return h.add(15, 3, game{}).add(1, 3, game{Zones: []string{"forest", "crypt", "arena", "lava"}, Slower: 0.6, Only: "lava"}).judge()
	})
}

func TestHigherIsBetter(t *testing.T) {
	h := newHistory(3).add(11, 3, game{})
	for b, build := range h.builds {
		for _, run := range build {
			score := analysis.StatSummary{StatInfo: telemetry.StatInfo{Name: "res_scale", Better: telemetry.BetterHigher}}
			score.Count, score.Mean = 100, 90-20*float64(b/10)
			run.Zones[0].Stats = append(run.Zones[0].Stats, score)
		}
	}
	if got := tell(h.judge()); got != "worse@10 res_scale" {
		t.Errorf("got %q", got)
	}
}

func TestIntervalCoversTheTruth(t *testing.T) {
	covered := 0
	for seed := range 100 {
		s := newHistory(seed).add(12, 3, game{}).add(1, 3, water).judge().Shifts[0]
		if s.Low < 2 && 2 < s.High && s.High-s.Low < 1.25 {
			covered++
		}
	}
	if covered < 90 {
		t.Errorf("a tight interval held the true 2 ms %d times in 100", covered)
	}
}

func TestFalseAlarms(t *testing.T) {
	check := func(nights, runs int, g game, nightNoise float64) {
		t.Helper()
		const trials = 100
		failed := 0
		for seed := range trials {
			h := newHistory(seed)
			for range nights {
				g.Slower = nightNoise * h.random.NormFloat64()
				h.add(1, runs, g)
			}
			if slices.ContainsFunc(h.judge().Shifts, func(s gate.Shift) bool { return s.Worse && s.Confirmed && s.Undone == 0 }) {
				failed++
			}
		}
		if failed > trials/50 {
			t.Errorf("%d nights of %d runs, %+v, night noise %v: %d of %d failed", nights, runs, g, nightNoise, failed, trials)
		}
	}
	erratic := game{Zones: []string{"a"}, Erratic: 60}
	check(21, 3, game{}, 0.01)
	check(21, 3, game{}, 0.03)
	check(21, 3, game{Noise: 0.05}, 0)
	check(2, 2, game{}, 0.01)
	check(2, 2, game{Noise: 0.03}, 0)
	check(5, 3, game{}, 0.015)
	check(12, 3, erratic, 0)
	check(12, 2, erratic, 0)
	check(12, 1, erratic, 0)
	check(2, 2, erratic, 0)
}

func TestSteadyStatAmongErraticOnes(t *testing.T) {
	usually(t, "worse@20 mem/heap", func(h *history) gate.Result {
		g := game{Zones: []string{"a"}, Erratic: 20}
		h.add(20, 3, g)
		g.Add = added{"mem/heap": 300}
		return h.add(1, 3, g).judge()
	})
}

func TestFollow(t *testing.T) {
	h := newHistory(2).add(10, 3, game{}).rerun(outlier).add(5, 3, water).add(5, 3, game{})
	trend := gate.Follow(h.builds, "crypt", "GPU/water", gate.Options{})
	if len(trend.Points) != 20 || len(trend.Shifts) != 2 || trend.Metric != "gpu/Water" || trend.Unit != "ms" {
		t.Fatalf("trend = %+v", trend)
	}
	if up, down := trend.Shifts[0], trend.Shifts[1]; up.First != 10 || !up.Worse || down.First != 15 || down.Worse {
		t.Errorf("shifts = %+v", trend.Shifts)
	}
	for i, p := range trend.Points {
		want := 4.0
		if i >= 10 && i < 15 {
			want = 6
		}
		if math.Abs(p.Value-want) > 0.15 || math.Abs(p.Level-want) > 0.1 || p.Low >= p.Level || p.High <= p.Level {
			t.Errorf("point %d = %+v, want about %v", i, p, want)
		}
	}
	if got := gate.Follow(h.builds, "crypt", "nothing", gate.Options{}); len(got.Points) > 0 {
		t.Errorf("an unknown metric has points: %+v", got)
	}
}

func BenchmarkJudge(b *testing.B) {
	h := newHistory(1).add(60, 3, game{Erratic: 300})
	for b.Loop() {
		h.judge()
	}
}
