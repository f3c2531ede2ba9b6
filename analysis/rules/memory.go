package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

const ruleMemoryGrowth = "memory-growth"

var memoryGrowthRule = rule{
	id:    ruleMemoryGrowth,
	order: orderState,
	defaults: func(s *Settings) {
		s.MemoryGrowth = memoryGrowthSettings{MinMBPerMin: new(10.0), WindowS: new(120.0)}
	},
	stats: []string{"mem/*"},
	start: func() watcher { return &memoryGrowth{} },
}

type memoryGrowthSettings struct {
	Switch      `yaml:",inline"`
	MinMBPerMin *float64 `yaml:"min_mb_per_min,omitempty" range:"0.01 1000000"`
	WindowS     *float64 `yaml:"window_s,omitempty" range:"12 86400"`
}

const (
	memorySteps = 9
	// Growth is steady if nearly every step rises, and the slowest third of the
	// window grows by this share of the fastest. A cache levels off; a level's
	// assets arrive in a jump.
	fewestMemoryRises = memorySteps - 1
	leastSteadiness   = 0.5
)

// memoryGrowth finds memory that keeps growing. A leak shows in a total and in
// its parts alike, so all stats share one finding.
type memoryGrowth struct{ gauges []*memoryGauge }

type memoryGauge struct {
	key    string
	column *column
	floors trend
	// growing and fromMB are set once the stat is part of the finding.
	growing bool
	fromMB  float64
}

func (r *memoryGrowth) onStat(_ *Evaluator, stat watchedStat) {
	key, col := stat.key, stat.column
	isHeadroom := strings.Contains(key, "free") || strings.Contains(key, "avail") || strings.Contains(key, "budget")
	if isHeadroom || col.info.Better == telemetry.BetterHigher || col.info.Unit != "MB" {
		return
	}
	at, _ := slices.BinarySearchFunc(r.gauges, key, func(g *memoryGauge, key string) int { return strings.Compare(g.key, key) })
	r.gauges = slices.Insert(r.gauges, at, &memoryGauge{key: key, column: col})
}

// reset keeps the trends: a leak outlasts menus and loading screens, and few
// games go minutes without one.
func (*memoryGrowth) reset() {}

func (r *memoryGrowth) onGap() {
	for _, g := range r.gauges {
		g.floors.reset()
	}
}

func (r *memoryGrowth) onBlock(e *Evaluator) {
	var fastest *memoryGauge
	perMinute := 0.0
	for _, g := range r.gauges {
		if rate := g.steadyRate(e); rate > perMinute {
			fastest, perMinute = g, rate
		}
	}
	if fastest == nil {
		return
	}
	name, fromMB, toMB := fastest.column.info.Name, fastest.fromMB, fastest.floors.latest()
	ep, worse := e.raise(&detection{
		rule: ruleMemoryGrowth, subject: name, scope: wholeRun, anySubject: true, recurs: true, excess: fastest.floors.span(e, toMB-fromMB),
	})
	if !worse {
		return
	}
	ep.describe = func(f *analysis.Finding) {
		f.Title = fmt.Sprintf("%s grows by %s MB a minute", name, plaintext.Rounded(perMinute))
		f.Detail = fmt.Sprintf("It rose steadily from %s to %s MB over %s, which is %s MB an hour.",
			plaintext.Rounded(fromMB), plaintext.Rounded(toMB), lasting(f), plaintext.Rounded(60*perMinute))
		for _, g := range r.gauges {
			if g.growing {
				f.Evidence = append(f.Evidence, g.column.info.Name)
			}
		}
		f.Advice = "Take two memory snapshots some minutes apart in the same place, and compare them."
	}
}

// steadyRate returns the MB a minute if a step has just ended and growth is steady, and otherwise 0.
func (g *memoryGauge) steadyRate(e *Evaluator) float64 {
	limits, mb := &e.settings.MemoryGrowth, g.column.block.all.mean()
	if !present(mb) || !g.floors.add(e, mb, *limits.WindowS, memorySteps) {
		return 0
	}
	growth, rises, _ := g.floors.shape(0)
	var thirds [3]float64
	for i := range thirds {
		thirds[i] = g.floors.steps[(i+1)*memorySteps/3].floor - g.floors.steps[i*memorySteps/3].floor
	}
	rate := g.floors.perMinute(growth)
	if rate < *limits.MinMBPerMin || rises < fewestMemoryRises || slices.Min(thirds[:]) < leastSteadiness*slices.Max(thirds[:]) {
		return 0
	}
	if !g.growing {
		g.growing, g.fromMB = true, g.floors.steps[0].floor
	}
	return rate
}
