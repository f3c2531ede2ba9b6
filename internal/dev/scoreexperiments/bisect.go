package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/telemd/telemd/internal/dev/desk"
	"github.com/telemd/telemd/internal/experiment/bisect"
	"github.com/telemd/telemd/internal/experiment/paired"
)

const commits = 64

// history is a trial's truth. Revision 0 is the good end.
type history struct {
	// culprits are in order, and each costs its step.
	culprits []int
	steps    []float64
	broken   []bool
}

func newHistory(seed uint64, steps []float64, brokenShare float64) history {
	random := rand.New(rand.NewPCG(seed, 2))
	h := history{steps: steps, culprits: random.Perm(commits)[:len(steps)], broken: make([]bool, commits+1)}
	for i := range h.culprits {
		h.culprits[i]++
	}
	for revision := 1; revision < commits; revision++ {
		h.broken[revision] = random.Float64() < brokenShare
	}
	return h
}

func (h history) cost(revision int) float64 {
	cost := 1.0
	for i, culprit := range h.culprits {
		if revision >= culprit {
			cost *= 1 + h.steps[i]
		}
	}
	return cost
}

// answer holds, for each step that a method found, the revisions that it may be.
type answer struct {
	named [][]int
	runs  int
}

// grade says whether an answer is the whole truth, and whether it blames only the innocent for some step.
func (h history) grade(a answer) (right, wrong bool) {
	missing := slices.Clone(h.culprits)
	for _, suspects := range a.named {
		before := len(missing)
		missing = slices.DeleteFunc(missing, func(culprit int) bool { return slices.Contains(suspects, culprit) })
		wrong = wrong || len(missing) == before
	}
	return len(missing) == 0 && !wrong, wrong
}

type method struct {
	name   string
	search func(history, desk.Play) answer
}

func ours(h history, play desk.Play) (a answer) {
	names := make([]string, commits+1)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	series := &paired.Series{MaxRuns: bisect.DefaultMaxRuns, Player: play.Player(func(build string) (float64, error) {
		revision := slices.Index(names, build)
		if h.broken[revision] {
			return 0, &bisect.Unplayable{Reason: "broken", Err: errors.New("broken"), Unbuilt: true}
		}
		return h.cost(revision), nil
	})}
	state, _ := bisect.Search(context.Background(), series, bisect.Options{Revisions: bisect.Line(names), Tolerance: tolerance})
	for _, find := range state.Finds {
		a.named = append(a.named, find.Suspects)
	}
	a.runs = series.Spent
	return a
}

func (s *scorer) scoreBisect() {
	// The first cases are quick to play. A search of the others can take twenty times as long.
	const quick = 3
	ten, still := []float64{0.1}, usualWith(func(m *desk.Machine) { m.Drift = 0 })
	for i, c := range []struct {
		name    string
		machine source
		steps   []float64
		broken  float64
		rivals  bool
	}{
		{"+10%", usual, ten, 0, true}, {"no change", usual, nil, 0, true}, {"+10%, no drift", still, ten, 0, true},
		{"+25%, as large as a slow run", usual, []float64{0.25}, 0, false}, {"+5%", usual, []float64{0.05}, 0, false},
		{"+10%, 6% noise", noisier, ten, 0, false}, {"+10%, noise correlated at 0.7", sticky, ten, 0, false},
		{"+10%, 15% slow runs", spiky, ten, 0, false}, {"+10%, a hog starts", hogged, ten, 0, false},
		{"+10%, 30% noise, four systems", gauged, ten, 0, false}, {"+10%, a fifth do not build", usual, ten, 0.2, false},
		{"two of +10%", usual, []float64{0.1, 0.1}, 0, true}, {"+20% and +6%", usual, []float64{0.2, 0.06}, 0, false},
		{"+10%, recorded noise", s.recorded, ten, 0, true}, {"no change, recorded noise", s.recorded, nil, 0, false},
	} {
		if !s.wants("bisect: "+c.name, c.machine) {
			continue
		}
		trials := s.trials
		if i >= quick {
			trials = max(trials/10, 1)
		}
		methods := []method{{"telemd", ours}}
		if c.rivals && s.rivals {
			methods = append(methods, method{"halving, 1 run a commit", halving(1)}, method{"halving, 5 runs a commit", halving(5)}, method{"Pinpoint's rule", pinpoint})
		}
		for m, method := range methods {
			var rights, wrongs, runs int
			for trial := range trials {
				h := newHistory(s.seedOf(trial), c.steps, c.broken)
				a := method.search(h, c.machine(s.seedOf(trial)))
				if right, wrong := h.grade(a); right {
					rights++
				} else if wrong {
					wrongs++
				}
				runs += a.runs
			}
			mean := float64(runs) / float64(trials)
			s.row(c.name, strconv.Itoa(trials), method.name, share(rights, trials), share(wrongs, trials), share(trials-rights-wrongs, trials), fmt.Sprintf("%.1f", mean))
			s.require(i != 0 || m != 0 || percent(rights, trials) >= 95 && mean <= 40, "a step of 10% is found in 95%, in 40 runs on average")
			s.require(i != 1 || m != 0 || percent(rights, trials) >= 97, "with no change, nobody is named in 97%")
		}
	}
}
