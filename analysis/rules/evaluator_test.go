package rules

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

// faultyPlay returns stretches of play that between them set off every rule.
func faultyPlay() []func(s *script, i int) stats {
	varying := func(at func(int) stats) func(*script, int) stats {
		return func(_ *script, i int) stats { return at(i) }
	}
	extremes := []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat32, -math.MaxFloat32, -1, 0, 1e-44, 12}
	return []func(*script, int) stats{
		varying(every(1, light, nil)), varying(every(1, heavy, nil)), varying(every(7, heavy, light)), varying(every(40, collected, idle)),
		varying(every(12, sleeping(4, 40), sleeping(0, 20))), varying(every(90, sleeping(30, 70), sleeping(0, 20))),
		varying(every(60, spawning(5, 50), spawning(0, 0))), varying(every(30, pooled(19, 1, 45), pooled(16, 0, 0))),
		varying(every(5, updating(120), updating(0))), varying(every(6, stats{"game_ms": 33}, idle)),
		varying(every(4, stats{"despawn/forced": 1, "spawn/count": 1, "spawn/ms": 2}, stats{"despawn/forced": 0, "spawn/filter_ms": 0.9})),
		varying(every(50, stats{"wakes/wolf": 30, "game_ms": 50}, stats{"sleep_due/wolf": 9, "tier/wolf/low": 12, "tier_ms/wolf/low": 4})),
		varying(every(25, stats{"frame_ms": 20, "cpu/gc": 70, "game_ms": 10}, stats{"spawn/environment_alive": 40, "cpu/gc": 0})),
		func(s *script, i int) stats {
			return stats{"mem/heap": s.clockMS / 100, "pool/fish/active": float64(i / 20), "pool/fish/in_use": 0, "perception/max_wait_ms": float64(20 * i)}
		},
		func(s *script, i int) stats {
			tiers := [...]string{"full", "hibernated"}
			s.move(uint64(1+i%10), tiers[i/10%2], tiers[1-i/10%2], "state", [...]string{"idle", "engaged"}[i%97/96])
			return nil
		},
		func(s *script, i int) stats {
			s.event("setting", "gpu_index", 0, "value", fmt.Sprint(200+i/100%2*400))
			return stats{"frame_ms": float64(i % 3 * 20)}
		},
		func(_ *script, i int) stats {
			return chip(20, max(1600-4*float64(max(i-160, 0)), 900), stats{"hw/throttle_heat": float64(min(i/160, 1)), "gpu_core_clock": 1500})
		},
		varying(contended(1, 4, batchMean, nil)), varying(contended(2, 6, unsent, sleepEvery(40, 12, 3))),
		func(_ *script, i int) stats {
			values := stats{"frame_ms": float64(10 + i%13*7)}
			for j, name := range strings.Fields(`game_ms gpu_ms cpu/a tier/wolf/low tier_ms/wolf/low sleeps/Wolf wakes/wolf sleep_due/wolf ticks/wolf
				spawn/count spawn/ms spawn/filter_ms spawn/environment_alive despawn/forced pool/fish/misses pool/fish/active pool/fish/free mem/heap pos/x cpu/ai cpu/audio sched/run_queue
				hw/gpu_clock_mhz hw/cpu_clock_mhz hw/gpu_temp_c hw/throttle_heat hw/power_w hw/power_cap_w`) {
				values[name] = extremes[(i*(j+1)+i/len(extremes)+j)%len(extremes)]
			}
			return values
		},
	}
}

func drawScript(t *rapid.T, config *Config) *script {
	s := newScript("spawn.environment_cap", "30", "scalability_level", "medium", "wolf.min_awake_s", "2")
	s.config, s.run.Sampled = config, rapid.IntRange(0, 9).Draw(t, "sampled") == 9
	// Rapid favours small draws, and every kind of trouble should be as likely as any other.
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	all := faultyPlay()
	for range rapid.IntRange(2, 8).Draw(t, "stretches") {
		switch r.IntN(8) {
		case 0:
			s.lose(1 + r.IntN(12))
		case 1:
			s.during("loading").play(r.Float64(), heavy).during("")
		case 2, 3, 4:
			s.in([]string{"", "crypt", "arena"}[r.IntN(3)])
		}
		trouble := all[r.IntN(len(all))]
		s.vary(0.1+14*r.Float64(), func(i int) stats {
			values := stats{}
			for name, v := range trouble(s, i) {
				// Uneven values show any sum whose rounding depends on the cuts.
				values[name] = v * (1 - float64(i%7)/1000*min(math.Abs(v), 1))
			}
			return values
		})
	}
	return s
}

// overwrite clears a batch, as a decoder that reuses its memory would.
func overwrite(b *telemetry.Batch) {
	clear(b.FrameMS)
	for _, stat := range b.Stats {
		clear(stat.Values)
	}
	clear(b.Stats)
	clear(b.Events)
}

func TestFindingsDependOnFramesAlone(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	config := mustConfig(t, `
memory-growth: {window_s: 12}
pool-leak: {window_s: 6}
budgets: [{name: dear, stat: "gpu/*", of: p95, max: 10, min: 3}]
overrides: [{zone: arena, target_fps: 30, budgets: [{stat: frame_ms, max: 24}]}]
`)
	fired := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		s := drawScript(t, config)
		want := s.findings()
		if _, err := json.Marshal(want); err != nil {
			t.Fatal(err)
		}
		got, live := feedUnevenly(t, s)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("the cuts changed the findings:\n%s", diff)
		}
		final := map[string]analysis.Finding{}
		for _, f := range got {
			if _, taken := final[f.ID]; taken || f.FirstFrame > f.WorstFrame || f.WorstFrame > f.LastFrame || f.StartMS > f.EndMS {
				t.Fatalf("a repeated id, or frames out of order: %+v", f)
			}
			if text := f.Title + f.Detail + f.Advice; strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || strings.Contains(text, "%!") {
				t.Fatalf("broken text: %s", text)
			}
			final[f.ID], fired[f.Rule] = f, true
		}
		for _, f := range live {
			end, kept := final[f.ID]
			if _, linked := final[f.CausedBy]; !kept || f.CausedBy != "" && !linked || f.State == analysis.StateClosed && !cmp.Equal(f, end) {
				t.Fatalf("a live finding did not last:\n live %+v\nfinal %+v", f, end)
			}
		}
	})
	// Every rule but run-lost and pool-oversized, and one of the user's.
	if len(fired) < len(builtInRules)-1 && !t.Failed() && !testing.Short() {
		t.Errorf("only these rules were put to the test: %v", sortedKeys(fired))
	}
}

// feedUnevenly cuts the run anywhere, with repeats, overlaps, shuffled stats,
// and restarts that replay it from the beginning.
func feedUnevenly(t *rapid.T, s *script) (final, live []analysis.Finding) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "cuts"), 0))
	longest, restartAt := rapid.SampledFrom([]int{3, 40, 900}).Draw(t, "longest batch"), r.IntN(2*len(s.frames))
	e := New(s.run, s.config)
	for sent := 0; sent < len(s.frames); {
		if sent > restartAt {
			e, sent, restartAt = New(s.run, s.config), 0, len(s.frames)
		}
		from := sent
		if r.IntN(5) == 0 {
			from = max(0, sent-r.IntN(2*longest))
		}
		b := s.batch(from, 1+r.IntN(longest))
		r.Shuffle(len(b.Stats), func(i, j int) { b.Stats[i], b.Stats[j] = b.Stats[j], b.Stats[i] })
		e.Observe(b)
		sent = max(sent, from+len(b.FrameMS))
		overwrite(b)
		live = append(live, e.Changed()...)
	}
	return e.Finish(false), live
}

func TestFindingsAreBounded(t *testing.T) {
	s := newScript().with(t, "tick-alignment: {off: true}")
	for i := range 300 {
		s.in(fmt.Sprint("room-", i)).play(0.3, idle).frame(collected)
	}
	found, hitches := s.findings(), 0
	for _, f := range found {
		hitches += f.Count
	}
	equal(t, "findings", len(found), maxPerRule+1)
	equal(t, "hitches", hitches, 300)
	says(t, found[maxPerRule], "268 hitches", "gathers the rest")

	s = newScript()
	for range 20 {
		s.play(3, heavy).play(15, light)
	}
	s.want(t, slices.Repeat([]string{"frame-overrun @crypt"}, maxPerProblem)...)
}

func TestEverNewStatNamesAreBounded(t *testing.T) {
	e := New(newScript().run, nil)
	for i := range uint64(2 * maxColumns) {
		e.Observe(&telemetry.Batch{FirstFrame: i, FrameMS: []float32{20}, Stats: []telemetry.Stat{{Name: fmt.Sprint("cpu/actor-", i), Values: []float32{1}}}})
	}
	equal(t, "columns", len(e.columns.all), maxColumns)
}
