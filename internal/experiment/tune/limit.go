package tune

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// Limit is a bound on a figure of each run.
type Limit struct {
	model.TuneLimit
	metric command.Metric
}

// The last operator counts, since a stat may be named cpu/TArray<FName>::Sort.
var limitForm = regexp.MustCompile(`^(.*[^=]|)([<>]=?)\s*([^<>=\s]+)\s*$`)

// ParseLimit reads STAT<=X, with any of <=, <, >= and >.
func ParseLimit(text, zone string) (Limit, error) {
	parts := limitForm.FindStringSubmatch(text)
	if parts == nil {
		return Limit{}, fmt.Errorf("cannot keep %.80q; write it as 'STAT<=X' or 'STAT>=X', in quotes so that the shell leaves it alone", text)
	}
	bound, err := strconv.ParseFloat(parts[3], 64)
	if err != nil || math.IsNaN(bound) || math.IsInf(bound, 0) {
		return Limit{}, fmt.Errorf("cannot keep %.80q: %.40q is no number; write one such as 0.5, with no unit", text, parts[3])
	}
	metric, err := command.ParseMetric(parts[1], zone)
	if err != nil {
		return Limit{}, fmt.Errorf("cannot keep %.80q: %w", text, err)
	}
	return Limit{model.TuneLimit{Metric: metric.String(), Operator: parts[2], Bound: bound}, metric}, nil
}

func limitValues(samples []sample, limit int) []float64 {
	return lists.Map(samples, func(one sample) float64 { return one.limits[limit] })
}

// figuresOf sums up each limit over some runs. A time takes their median, as one
// slow run is the machine's doing. A count takes their mean, as one bad run is the game's.
func (s *search) figuresOf(samples []sample) []float64 {
	figures := make([]float64, len(s.Limits))
	for i := range figures {
		if s.timedLimits[i] {
			figures[i] = lists.Median(limitValues(samples, i))
		} else {
			figures[i] = stat.Mean(limitValues(samples, i), nil)
		}
	}
	return figures
}

func (s *search) keeps(figures []float64) bool {
	for i, limit := range s.Limits {
		if !limit.Holds(figures[i]) {
			return false
		}
	}
	return true
}

// limitNoises measures each limit's spread between runs, as a share of its figure, over all the candidates.
func (s *search) limitNoises() []noise {
	const assumedCountNoise = 0.15
	noises := make([]noise, len(s.Limits))
	for i := range noises {
		var squares, freedom float64
		for _, e := range s.entrants {
			if len(e.samples) < 2 {
				continue
			}
			values := limitValues(e.samples, i)
			mean, variance := stat.MeanVariance(values, nil)
			if mean != 0 {
				repeats := float64(len(values) - 1)
				squares, freedom = squares+repeats*variance/(mean*mean), freedom+repeats
			}
		}
		if s.timedLimits[i] {
			noises[i] = newNoise(squares, freedom, assumedNoise)
		} else {
			noises[i] = newNoise(squares, freedom, assumedCountNoise)
		}
	}
	return noises
}

// chanceOfKeeping is how likely a candidate's true figures are to keep every limit.
func (s *search) chanceOfKeeping(e *entrant, noises []noise) float64 {
	all, runs := 1.0, float64(len(e.samples))
	for i, limit := range s.Limits {
		figure := e.figures[i]
		spread := noises[i].sigma * math.Abs(figure)
		if !s.timedLimits[i] && runs > 1 {
			spread = max(spread, stat.StdDev(limitValues(e.samples, i), nil))
		}
		// Where the figure does not vary, or nothing but 0 will do, there is no doubt.
		chanceAt := func(figure float64) float64 {
			sure := 1.0
			if spread > exact*math.Abs(figure) && limit.Bound != 0 {
				sure = noises[i].chanceBelow(math.Abs(figure-limit.Bound) * math.Sqrt(runs) / spread)
			}
			if limit.Holds(figure) {
				return sure
			}
			return 1 - sure
		}
		chance := chanceAt(figure)
		// The median of two runs is halfway to a slow one, so it takes three to rule that out.
		if s.timedLimits[i] && runs < 3 {
			chance += slowChance * max(chanceAt(figure*math.Exp(-slowdown/runs))-chance, 0)
		}
		all *= chance
	}
	return all
}
