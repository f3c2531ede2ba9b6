package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Tuning is the candidates of a search for the cheapest settings.
type Tuning struct {
	// Keys are the settings that vary, in the order given.
	Keys   []string     `json:"keys"`
	Limits []TuneLimit  `json:"limits"`
	Tried  []TuneResult `json:"tried"`
	// Best is nil until a winner is confirmed.
	Best map[string]string `json:"best,omitempty"`
}

// TuneLimit is a bound that the game must keep.
type TuneLimit struct {
	// Metric is written as for --metric, and Operator is <=, <, >= or >.
	Metric   string  `json:"metric"`
	Operator string  `json:"operator"`
	Bound    float64 `json:"bound"`
}

// The standings of a TuneResult.
const (
	StandingUntried = "untried"
	// StandingRacing may still win.
	StandingRacing = "racing"
	StandingBest   = "best"
	// StandingTied keeps the limits, and could not be told from the best.
	StandingTied   = "tied"
	StandingDearer = "dearer"
	// StandingBreaks breaks a limit, and StandingBorderline is too near one to say.
	StandingBreaks     = "breaks-limit"
	StandingBorderline = "borderline"
	// StandingFailed crashed, hung or was skipped.
	StandingFailed = "failed"
)

// TuneResult is one combination of settings. Its runs have Name as their Subject.
type TuneResult struct {
	Name     string            `json:"name"`
	Settings map[string]string `json:"settings"`
	// Runs counts those that gave figures; with none, Value and Limits mean nothing.
	Runs  int     `json:"runs"`
	Value float64 `json:"value"`
	// Margin is half the width of Value's 95% interval, or 0 if the noise is not known yet.
	Margin float64 `json:"margin"`
	Kept   bool    `json:"kept"`
	// Limits holds the figure of each of the Tuning's limits.
	Limits   []float64 `json:"limits"`
	Standing string    `json:"standing"`
}

// CheapestFirst orders candidates, with those that have no figures last.
func CheapestFirst(a, b TuneResult) int {
	return cmp.Or(cmp.Compare(min(b.Runs, 1), min(a.Runs, 1)), cmp.Compare(a.Value, b.Value))
}

// Text writes the limit as --keep takes it.
func (l TuneLimit) Text() string {
	return l.Metric + l.Operator + strconv.FormatFloat(l.Bound, 'g', -1, 64)
}

// IsFloor reports whether the figure must stay above the bound.
func (l TuneLimit) IsFloor() bool { return strings.HasPrefix(l.Operator, ">") }

// Holds reports whether a figure keeps the limit.
func (l TuneLimit) Holds(figure float64) bool {
	// Stats travel as float32, in which 0.1 is a little more than 0.1.
	value, bound := float32(figure), float32(l.Bound)
	switch l.Operator {
	case "<":
		return value < bound
	case ">":
		return value > bound
	case ">=":
		return value >= bound
	}
	return value <= bound
}

// Frontier is the trade-off between the metric and the limit at an index: of the
// candidates that keep the other limits, each that is cheaper than all that do
// better on this one. The one that does best on it comes first.
func (t Tuning) Frontier(limit int) (frontier []TuneResult) {
	worse := 1.0
	if t.Limits[limit].IsFloor() {
		worse = -1
	}
	able := slices.DeleteFunc(slices.Clone(t.Tried), func(result TuneResult) bool {
		out := result.Runs == 0 || result.Standing == StandingFailed
		for i, other := range t.Limits {
			out = out || i != limit && !other.Holds(result.Limits[i])
		}
		return out
	})
	slices.SortStableFunc(able, func(a, b TuneResult) int {
		return cmp.Or(cmp.Compare(worse*a.Limits[limit], worse*b.Limits[limit]), cmp.Compare(a.Value, b.Value))
	})
	for _, result := range able {
		if len(frontier) == 0 || result.Value < frontier[len(frontier)-1].Value {
			frontier = append(frontier, result)
		}
	}
	return frontier
}
