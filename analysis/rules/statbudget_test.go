package rules

import (
	"testing"

	"github.com/telemd/telemd/analysis"
)

func TestDefaultSpawnBudgets(t *testing.T) {
	filtering := func(ms float64) stats { return stats{"spawn/filter_ms": ms} }
	s := newScript().play(6, filtering(0.1)).play(8, filtering(0.75)).in("stairs").play(8, filtering(0.75))
	f := s.want(t, "stat-budget spawn/filter_ms@crypt")[0]
	says(t, f, "spawn/filter_ms over its budget of 0.25 ms in crypt for 16 s (mean 0.75 ms)", "Also seen in stairs", "Cache each")
	equal(t, "causes", causes(f), "spawn/filter_ms cost 0.5, rest 0.0")
	equal(t, "first frame", f.FirstFrame, 300)

	s.with(t, "budgets: [{stat: spawn/filter_ms, max: 1}]").want(t)
	s.with(t, `budgets: [{stat: "spawn/*", off: true}]`).want(t)
	s.with(t, "stat-budget: {off: true}").want(t)
	newScript().vary(20, every(25, filtering(2), filtering(0))).want(t)
}

func TestUserRules(t *testing.T) {
	const config = `
budgets:
  - {name: too-many-draws, stat: "RHI/Draw*", of: p95, max: 3000, severity: critical, advice: Merge meshes.}
  - {name: starved-audio, stat: audio/buffers, of: min, min: 2}
  - {name: long-frame, stat: frame_ms, of: max, max: 40}
  - {stat: ratio, max: 0.1}
`
	draws := func(n float64) stats { return stats{"rhi/drawcalls": n} }
	f := newScript().with(t, config).vary(9, every(10, draws(4000), draws(900))).want(t, "too-many-draws rhi/drawcalls@crypt")[0]
	says(t, f, "over its budget of 3000", "10% of frames", "Merge meshes.")
	equal(t, "severity", f.Severity, "critical")
	newScript().with(t, config).vary(9, every(25, draws(4000), draws(900))).want(t)

	f = newScript().with(t, config).frame(stats{"audio/buffers": 4}).frame(stats{"audio/buffers": 1}).want(t, "starved-audio audio/buffers@crypt")[0]
	says(t, f, "under its budget of 2", "worst 1")
	newScript().with(t, config).frame(nil).frame(stats{"frame_ms": 41}).want(t, "long-frame frame_ms@crypt")
	newScript().with(t, config).play(9, stats{"ratio": 0.1}).want(t)
}

func TestBudgetsByZone(t *testing.T) {
	s := newScript().with(t, `
budgets: [{stat: gpu_ms, max: 25}]
overrides:
  - {zone: "arena*", budgets: [{stat: gpu_ms, max: 15}]}
`)
	f := s.play(8, light).in("arena-2").play(8, light).in("crypt").play(8, light).want(t, "stat-budget gpu_ms@arena-2")[0]
	says(t, f, "for 8 s", "Its largest part is gpu/BasePass, at 9.0 ms.")
}

func TestBudgetsOnSummaries(t *testing.T) {
	config := mustConfig(t, `
budgets: [{stat: "gpu/*", max: 4}, {stat: gpu/Water, of: p95, max: 6}, {name: floor, stat: gpu/Water, min: 1}]
`)
	run, figures := newScript().run, analysis.Distribution{Count: 9, Mean: 5, P95: 5.5}
	for stat, want := range map[string][]bool{"gpu/Fog": {true}, "GPU/water": {false, false}, "cpu/ai": nil} {
		budgets := config.BudgetsFor(run, "", stat)
		equal(t, "budgets of "+stat, len(budgets), len(want))
		for i, budget := range budgets {
			_, broken := budget.Check(figures)
			equal(t, stat+" breaks "+budget.Name, broken, want[i])
		}
	}
	_, broken := config.BudgetsFor(run, "", "gpu/Water")[1].Check(analysis.Distribution{})
	equal(t, "an absent stat breaks a minimum", broken, false)
}
