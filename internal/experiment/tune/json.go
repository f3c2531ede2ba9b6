package tune

import (
	"slices"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// Answer is what tune --json prints.
type Answer struct {
	Verdict  string `json:"verdict"`
	Headline string `json:"headline"`
	// Best is null unless a winner is confirmed.
	Best map[string]string `json:"best"`
	// Runs counts all that were played, the warm-up and failures too.
	Runs   int               `json:"runs"`
	Metric string            `json:"metric"`
	Unit   string            `json:"unit"`
	Zone   string            `json:"zone"`
	Limits []model.TuneLimit `json:"limits"`
	Tried  []Tried           `json:"tried"`
	Notes  []string          `json:"notes"`
	ID     string            `json:"id"`
	URL    string            `json:"url,omitempty"`
}

// Tried is a candidate in an Answer.
type Tried struct {
	model.TuneResult
	// Value is null if it gave no figures, so that no script takes it for the cheapest.
	Value *float64 `json:"value"`
}

// JSON is the outcome of the experiment that has this id and page.
func (o Outcome) JSON(id, url string) Answer {
	return Answer{
		Verdict: o.Verdict, Headline: o.Headline, Best: o.Best, Runs: len(o.Runs), Metric: o.Metric.String(), Unit: o.Unit, Zone: o.Metric.Zone,
		Limits: o.Limits, Notes: append([]string{}, slices.Concat(o.tradeOffs(), o.Notes)...), ID: id, URL: url,
		Tried: lists.Map(o.Tried, func(result model.TuneResult) Tried {
			if result.Runs == 0 {
				return Tried{TuneResult: result}
			}
			return Tried{result, &result.Value}
		}),
	}
}
