package main

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis/changepoint"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// With -v, this prints the figures of docs/changes.md.
func TestChangesOnSeriesLeftOutOfTuning(t *testing.T) {
	all, err := readLabelled(testenv.Shared(t, "changepoints/series"))
	if err != nil {
		t.Fatal(err)
	}
	report := func(name string, score changesScore) {
		t.Logf("%s: F1 %.3f, %.2f false alarms per 1,000 builds, %d series", name, score.f1(), score.falseAlarms(), score.series)
		if score.f1() < 0.72 {
			t.Errorf("%s: F1 is under 0.72", name)
		}
	}
	var halves [2]changesScore
	for i, series := range all {
		halves[i%2].add(series, changepoint.Options{})
	}
	report("tuning half", halves[0])
	report("held-out half", halves[1])

	// Each series is scored with the penalty that does best on all the others.
	factors, scores := []float64{4, 5, 6, 7}, map[float64][]changesScore{}
	penalty := func(factor float64, series labelledSeries) changepoint.Options {
		return changepoint.Options{Penalty: factor * math.Log(float64(len(series.values)))}
	}
	totals := map[float64]float64{}
	for _, factor := range factors {
		scores[factor] = make([]changesScore, len(all))
		for i, series := range all {
			scores[factor][i].add(series, penalty(factor, series))
			totals[factor] += scores[factor][i].f1()
		}
	}
	var leftOut changesScore
	for i, series := range all {
		best := slices.MaxFunc(factors, func(a, b float64) int {
			return cmp.Compare(totals[a]-scores[a][i].f1(), totals[b]-scores[b][i].f1())
		})
		leftOut.add(series, penalty(best, series))
	}
	report("leave one out", leftOut)
}
