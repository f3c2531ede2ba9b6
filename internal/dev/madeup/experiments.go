package madeup

import (
	"fmt"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

// Bisect is a finished search of four revisions, whose third is the culprit. Each was played once, as run.
func Bisect(id, run string) model.Experiment {
	e := experiment(id, model.ExperimentBisect)
	e.Verdict, e.Culprit, e.Headline = model.VerdictFound, "rev-2", "rev-2 made frame_ms 10% slower."
	e.Causes = []analysis.Cause{{Name: "cpu/ai", MS: 1, Kind: analysis.CauseCost}}
	e.Bisect = &model.Bisection{Change: &model.Change{Pct: 10, LowPct: 8, HighPct: 12}}
	for i, probability := range []float64{0, 0.01, 0.98, 0.01} {
		name := fmt.Sprint("rev-", i)
		e.Bisect.Revisions = append(e.Bisect.Revisions, model.Revision{Revision: name, Title: "Change " + name, Probability: probability, Culprit: name == e.Culprit})
		e.Runs = append(e.Runs, model.ExperimentRun{ID: run, Subject: name, Value: float64(10 + i/2)})
	}
	return e
}

// AB is a finished test of four pairs, in which B is a tenth slower.
func AB(id, run string) model.Experiment {
	e := experiment(id, model.ExperimentAB)
	e.Verdict, e.Headline, e.AB = "regressed", "B is 10% slower than A.", &model.PairedTest{TolerancePct: 5}
	for i := range 4 {
		pair := model.Pair{A: model.ExperimentRun{ID: run, Subject: "a", Value: 10}, B: model.ExperimentRun{ID: run, Subject: "b", Value: 11}, BFirst: i%2 == 1}
		e.Runs, e.AB.Pairs = append(e.Runs, pair.A, pair.B), append(e.AB.Pairs, pair)
	}
	e.AB.Pairs[3].Change = &model.Change{Pct: 10, LowPct: 8, HighPct: 12}
	return e
}

// Tune is a finished search of three distances, of which the least breaks its limit.
func Tune(id, run string) model.Experiment {
	e := experiment(id, model.ExperimentTune)
	e.Verdict, e.Headline = model.VerdictFound, "distance=20 is the cheapest."
	e.Tune = &model.Tuning{Keys: []string{"distance"}, Limits: []model.TuneLimit{{Metric: "ai/asleep_in_view", Operator: "<=", Bound: 0.5}}}
	for i, standing := range []string{model.StandingBreaks, model.StandingBest, model.StandingDearer} {
		distance := fmt.Sprint(10 * (i + 1))
		tried := model.TuneResult{
			Name: "distance=" + distance, Settings: map[string]string{"distance": distance},
			Runs: 1, Value: float64(10 + i), Margin: 0.2, Kept: i > 0, Limits: []float64{float64(max(0, 3-3*i))}, Standing: standing,
		}
		e.Tune.Tried, e.Runs = append(e.Tune.Tried, tried), append(e.Runs, model.ExperimentRun{ID: run, Subject: tried.Name, Value: tried.Value})
	}
	e.Tune.Best = e.Tune.Tried[1].Settings
	return e
}

func experiment(id, kind string) model.Experiment {
	return model.Experiment{Commands: []string{"./play"}, ExperimentSummary: model.ExperimentSummary{
		ID: id, Kind: kind, Game: "keep", Title: "A made-up " + kind, Metric: "frame_ms", Unit: "ms", State: model.ExperimentDone,
		Started: time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC),
	}}
}
