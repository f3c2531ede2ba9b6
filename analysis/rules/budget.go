package rules

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/telemetry"
)

const (
	ofMean               = "mean"
	defaultBudgetWindowS = 5
	spawnBudgetMS        = 0.25
)

// quantileOf places each figure other than the mean among a stat's values.
func quantileOf(figure string) (share float64, known bool) {
	i := slices.Index([]string{"min", "p50", "p95", "p99", "max"}, figure)
	if i < 0 {
		return 0, false
	}
	return [...]float64{0, 0.50, 0.95, 0.99, 1}[i], true
}

// Budget is a limit on any stat, frame_ms included. For one stat, a later
// budget replaces an earlier one of the same name.
type Budget struct {
	// Name makes it a rule of its own. The default is stat-budget.
	Name string `yaml:"name,omitempty"`
	// Stat may hold *, and each stat that fits is held to the limit by itself.
	Stat string `yaml:"stat"`
	// Of is the figure that is limited: mean (the default), min, p50, p95, p99 or max.
	Of  string   `yaml:"of,omitempty"`
	Max *float64 `yaml:"max,omitempty"`
	Min *float64 `yaml:"min,omitempty"`
	// WindowS is the seconds of play that the figure covers in a live run.
	WindowS *float64 `yaml:"window_s,omitempty" range:"1 120"`
	Advice  string   `yaml:"advice,omitempty"`
	Switch  `yaml:",inline"`
}

// BudgetsFor returns the budgets that hold for a stat in a zone, or in the
// whole run for "", with Name, Of and WindowS filled in.
func (c *Config) BudgetsFor(run telemetry.Run, zone, stat string) []Budget {
	return budgetsFor(c.layers(run, zone), stat)
}

// Check returns the figure that the budget limits, and whether it breaks the limit.
func (b Budget) Check(d analysis.Distribution) (figure float64, broken bool) {
	figure = map[string]float64{ofMean: d.Mean, "min": d.Min, "p50": d.P50, "p95": d.P95, "p99": d.P99, "max": d.Max}[cmp.Or(b.Of, ofMean)]
	return figure, d.Count > 0 && (b.Max != nil && figure > asStored(*b.Max) || b.Min != nil && figure < asStored(*b.Min))
}

// asStored rounds a limit as values are rounded, so that a stat that sits at 0.1 does not pass a limit of 0.1.
func asStored(limit float64) float64 { return float64(float32(limit)) }

func defaultBudgets() []Budget {
	return []Budget{
		{
			Stat: "spawn/conditions_ms", Max: new(spawnBudgetMS),
			Advice: "Check conditions once per collection of volumes, cache the result, and move the dearest ones to native code.",
		},
		{
			Stat: "spawn/filter_ms", Max: new(spawnBudgetMS),
			Advice: "Cache each collection's filtered points for about half a second, staggered, and stream out distant spawn volumes.",
		},
	}
}

func budgetsFor(layers []*Settings, stat string) []Budget {
	var held []Budget
	lay := func(budgets []Budget) {
		for _, b := range budgets {
			if !pattern.Glob(b.Stat, stat) {
				continue
			}
			b.Name, b.Of = cmp.Or(b.Name, ruleStatBudget), cmp.Or(b.Of, ofMean)
			if b.WindowS == nil {
				b.WindowS = new(float64(defaultBudgetWindowS))
			}
			held = slices.DeleteFunc(held, func(earlier Budget) bool { return earlier.Name == b.Name })
			if !b.isOff() {
				held = append(held, b)
			}
		}
	}
	lay(defaultBudgets())
	off := false
	for _, layer := range layers {
		lay(layer.Budgets)
		if layer.StatBudget.Off != nil {
			off = *layer.StatBudget.Off
		}
	}
	return slices.DeleteFunc(held, func(b Budget) bool { return off && b.Name == ruleStatBudget })
}

// mayBudget reports whether a stat has a budget in any zone of the run.
func (c *Config) mayBudget(run telemetry.Run, stat string) bool {
	names := func(budgets []Budget) bool {
		return slices.ContainsFunc(budgets, func(b Budget) bool { return pattern.Glob(b.Stat, stat) })
	}
	if names(defaultBudgets()) {
		return true
	}
	return c != nil && (names(c.Budgets) || slices.ContainsFunc(c.Overrides, func(o Override) bool {
		return o.matchesRun(run) && names(o.Budgets)
	}))
}
