package view

import (
	"fmt"
	"strconv"

	"github.com/telemd/telemd/internal/model"
)

// PairCharts draws an A/B test: each pair's two runs, and then its change with the belief so far.
func PairCharts(e model.Experiment) []*Scatter {
	e, title := asJudged(e)
	pairs, tolerance := e.AB.Pairs, e.AB.TolerancePct
	if len(pairs) == 0 {
		return nil
	}
	var values []float64
	var numbers []string
	// Early bounds are too wide to show whole, so only the last ones set the scale.
	changes := []float64{0, tolerance}
	if last := pairs[len(pairs)-1].Change; last != nil {
		changes = append(changes, max(last.LowPct, -100), min(last.HighPct, last.Pct+100))
	}
	for i, pair := range pairs {
		values, numbers = append(values, pair.A.Value, pair.B.Value), append(numbers, strconv.Itoa(i+1))
		if percent, ok := rise(pair); ok {
			changes = append(changes, percent)
		}
	}
	runs := newScatter(title, "pair", axisOfPlaces(len(pairs)), axisOver(values...))
	belief := newScatter("B against A in %, with the 95% bounds so far", "pair", axisOfPlaces(len(pairs)), axisOver(changes...))
	runs.tickPlaces(numbers)
	belief.tickPlaces(numbers)
	belief.line(belief.x.low, 0, belief.x.high, 0, "stroke c7")
	belief.line(belief.x.low, tolerance, belief.x.high, tolerance, "budget")
	belief.label(belief.x.low, tolerance, aboveLine, "tolerance")
	for i, pair := range pairs {
		x := float64(i)
		runs.line(x, pair.A.Value, x, pair.B.Value, "stroke c7")
		runs.dot(x, pair.A.Value, "c0", "A: "+amount(pair.A.Value, e.Unit), runLink(pair.A))
		runs.dot(x, pair.B.Value, "c1", "B: "+amount(pair.B.Value, e.Unit), runLink(pair.B))
		if c := pair.Change; c != nil {
			belief.column(x-0.5, c.LowPct, x+0.5, c.HighPct, "band c0", fmt.Sprintf("After pair %d: %s", i+1, changeText(*c)), "")
			belief.line(x-0.5, c.Pct, x+0.5, c.Pct, "stroke c0")
		}
		if percent, ok := rise(pair); ok {
			belief.dot(x, percent, "c1", fmt.Sprintf("Pair %d: %s", i+1, change(pair.A.Value, pair.B.Value)), runLink(pair.B))
		}
	}
	return []*Scatter{runs, belief}
}

func rise(pair model.Pair) (percent float64, ok bool) {
	return 100 * (pair.B.Value/pair.A.Value - 1), pair.A.Value > 0
}
