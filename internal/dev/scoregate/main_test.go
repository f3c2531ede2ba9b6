package main

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// TestSomeTrials runs a little of the scoring, on runs that reach two zones.
func TestSomeTrials(t *testing.T) {
	const trials, seconds = 10, 18
	l := newLab(t.Context(), 1, trials, seconds)
	chosen := []string{"5% from dearer shadows", "5% in one zone", "10%, two runs a night", "Unchanged"}
	ran := 0
	for _, e := range experiments(nil) {
		if !slices.Contains(chosen, e.name) {
			continue
		}
		ran++
		for _, s := range e.run(l) {
			if l.err != nil || !s.met() {
				t.Errorf("%s: %s %d of %d, want %s (%v)", e.name, s.measure, s.count, s.of, s.target(), l.err)
			}
		}
	}
	if ran != len(chosen) {
		t.Errorf("found %d of the experiments %q", ran, chosen)
	}
}

func TestChangesOnLabelledSeries(t *testing.T) {
	f1, falseAlarms, err := scoreChanges(testenv.Shared(t, "changepoints/series"))
	if err != nil || f1 < 0.76 || falseAlarms > 0.5 {
		t.Errorf("F1 %.3f, with %.2f false alarms per 1,000 builds (%v)", f1, falseAlarms, err)
	}
}
