package main

import (
	"slices"
	"testing"
)

// The full tables take minutes. This holds a few plays of the hardest rows to what they show.
func TestHardCasesStayQuietAndPlantedOnesAreNamed(t *testing.T) {
	trials := slices.Concat(fleetTrials(), compareTrials())
	f := func(name string, plays int, outcome string, least, most int) {
		t.Helper()
		got := trials[slices.IndexFunc(trials, func(t trial) bool { return t.name == name })].tally(1, plays)
		if got[outcome] < least || got[outcome] > most {
			t.Errorf("%s: %v; want %s from %d to %d times", name, got, outcome, least, most)
		}
	}
	f("none: 1 to 30 runs a machine, a fifth of them slow", 50, wrong, 0, 1)
	f("none: one machine plays half the runs", 50, wrong, 0, 1)
	f("none: slow runs and settings come in streaks", 50, wrong, 0, 1)
	f("one GPU: 28 of 200 machines, 93% slow against 2%", 10, right, 10, 10)
	f("one driver on one GPU: 14 of 200, 90% against 10%", 5, right, 4, 5)
	f("one setting: a quarter of 6 machines' runs, 70% against 5%", 10, right, 9, 10)
	f("no change: other GPUs and zones", 5, pass, 5, 5)
	f("no change: slower CPUs too", 5, wrong, 0, 0)
	f("no change: a slow driver spreads", 5, wrong, 0, 0)
	f("no change: 1 machine, 4 runs, other zones", 5, wrong, 0, 0)
	f("20% on one GPU", 5, right, 4, 5)
	f("20% in one zone", 3, right, 3, 3)
	f("10% on all, capped at 60 fps", 3, right, 3, 3)
}
