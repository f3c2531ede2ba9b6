package main

import (
	"context"
	"fmt"

	"github.com/telemd/telemd/internal/experiment/ab"
	"github.com/telemd/telemd/internal/experiment/paired"
	"github.com/telemd/telemd/internal/lib/lists"
)

// tolerance is the commands' default.
var tolerance = paired.RiseOf(100, 105)

func (s *scorer) scoreAB() {
	for i, c := range []struct {
		name    string
		machine source
		rise    float64
	}{
		{"equal", usual, 0}, {"+8%", usual, 0.08}, {"+3%", usual, 0.03}, {"+5%", usual, 0.05},
		{"equal, 6% noise", noisier, 0}, {"+8%, 6% noise", noisier, 0.08},
		{"equal, noise correlated at 0.7", sticky, 0}, {"equal, 15% slow runs", spiky, 0}, {"+8%, 15% slow runs", spiky, 0.08},
		{"equal, a hog starts", hogged, 0}, {"equal, 30% noise, four systems", gauged, 0}, {"+8%, 30% noise, four systems", gauged, 0.08},
		{"equal, recorded noise", s.recorded, 0}, {"+8%, recorded noise", s.recorded, 0.08},
	} {
		if !s.wants("ab: "+c.name, c.machine) {
			continue
		}
		outcomes := map[paired.Outcome]int{}
		var pairs []float64
		for trial := range s.trials {
			costs := map[string]float64{"a": 1, "b": 1 + c.rise}
			series := paired.Series{MaxRuns: ab.DefaultMaxRuns, Player: c.machine(s.seedOf(trial)).Player(func(build string) (float64, error) { return costs[build], nil })}
			test, _ := series.Compare(context.Background(), "a", "b", tolerance, func(paired.Test) {})
			outcomes[test.Outcome]++
			pairs = append(pairs, float64(len(test.Pairs)))
		}
		worse, within, median := outcomes[paired.Worse], outcomes[paired.Within], lists.Median(pairs)
		s.row(c.name, share(worse, s.trials), share(within, s.trials), share(outcomes[paired.Undecided], s.trials), fmt.Sprint(median))
		switch i {
		case 0:
			s.require(percent(worse, s.trials) <= 3 && percent(within, s.trials) >= 85, "equals fail in at most 3% and pass in 85%")
		case 1:
			s.require(percent(worse, s.trials) >= 90 && median <= 12, "a rise of 8% is found in 90%, within 12 pairs at the median")
		}
	}
}
